// The sections that any recording may have: threads, markers, counters and overhead.
import { sumOf } from '#viewer/data/lists.js';
import { STATE_NAMES } from '#viewer/data/profile.js';
import { counterRanges, markerKinds, threadTotals } from '#viewer/query/section_totals.js';
import { tierLabel } from '#viewer/views/panel_parts.js';
import {
  amountColumn, processColumn, tableOf, textColumn,
} from '#viewer/views/sections_columns.js';
import { capitalised, formatAmount, formatCount, formatPercent } from '#viewer/widgets/format.js';

/**
 * @import { Section } from '#viewer/views/sections_columns.js'
 * @import { Column } from '#viewer/widgets/table.js'
 * @typedef {ReturnType<typeof threadTotals>[number]} ThreadTotal
 */

const FRACTIONS = new Intl.NumberFormat('en-GB', { maximumFractionDigits: 2 });
const SAID_UNITS = ['ns', 'nanoseconds', 'bytes'];

/** @param {ThreadTotal} total */
function mainTier({ tiers }) {
  return tiers.indexOf(Math.max(...tiers));
}

/**
 * @param {string} title
 * @param {(total: ThreadTotal) => [part: number, whole: number]} shareOf
 * @returns {Column<ThreadTotal>}
 */
function shareColumn(title, shareOf) {
  const bar = (/** @type {ThreadTotal} */ total) => shareOf(total)[0] / shareOf(total)[1] || 0;
  return {
    title, width: 96, isNumeric: true, bar, sortBy: bar,
    cell: (total) => formatPercent(...shareOf(total)),
  };
}

/** @type {Section} */
export const threadSection = {
  id: 'thread',
  title: 'Threads',
  kinds: [],
  isOffered: ({ threads }) => threads.some(({ tid }) => tid > 0),
  ignores: [],
  make(view) {
    const { profile: { processes }, totals, isWall, unit } = view;
    const threads = threadTotals(view);
    const pids = new Set(threads.map(({ thread }) => processes[thread.process].pid));
    return {
      figures: [
        ['Threads', formatCount(threads.length)],
        ['Processes', formatCount(pids.size)],
        ['Samples', formatCount(totals.samples)],
      ],
      tables: [tableOf('Threads', threads, [
        shareColumn('Share', ({ weight }) => [weight, totals.weight]),
        unit !== 'samples' && amountColumn('Weight', unit, ({ weight }) => weight),
        amountColumn('Samples', '', ({ samples }) => samples),
        ...(isWall ? STATE_NAMES : []).map((name, state) =>
          shareColumn(capitalised(name), ({ states, samples }) => [states[state], samples])),
        { title: 'Mostly', width: 120, sortBy: mainTier,
          cell: (total) => (total.samples ? tierLabel(mainTier(total)) : '') },
        textColumn('Thread', ({ thread }) => thread.name),
        { title: 'TID', width: 80, isNumeric: true, sortBy: ({ thread }) => thread.tid,
          cell: ({ thread }) => `${thread.tid}` },
        textColumn('Process', ({ thread }) =>
          `${processes[thread.process].name} (${processes[thread.process].pid})`),
      ], {
        leadsTo: 'Stacks',
        open: ({ thread, weight }) => (weight && !thread.isWholeProcess
          ? { view: 'flame', query: { threads: [`${thread.tid}`] } } : null),
      })],
    };
  },
};

/** @type {Section} */
export const markerSection = {
  id: 'marker',
  title: 'Markers',
  kinds: [],
  isOffered: ({ markers }) => markers.count > 0,
  ignores: ['states', 'transforms'],
  make(view) {
    const kinds = markerKinds(view);
    const hasStacks = (/** @type {string} */ name) =>
      view.profile.events.some((event) => event.ofMarkers && event.name === name);
    return {
      figures: [['Markers', formatCount(sumOf(kinds, ({ count }) => count))]],
      tables: [tableOf('Markers', kinds, [
        amountColumn('Count', '', ({ count }) => count),
        amountColumn('Total', 'ns', ({ duration }) => duration || undefined, kinds[0]?.duration),
        amountColumn('Mean', 'ns', ({ mean }) => mean || undefined),
        amountColumn('Maximum', 'ns', ({ maximum }) => maximum || undefined),
        amountColumn('With stack', '', ({ withStack }) => withStack || undefined),
        textColumn('Category', ({ category }) => category, 130),
        textColumn('Marker', ({ name }) => name),
        textColumn('Texts', ({ texts }) => texts.join(', ')),
      ], {
        leadsTo: 'Stacks',
        open: ({ name, withStack }) => (withStack && hasStacks(name)
          ? { view: 'flame', query: { event: name, states: [] } } : null),
      })],
    };
  },
};

/**
 * For rows that each have a unit of their own.
 * @template {string} Field
 * @param {Field} field
 * @returns {Column<Record<Field, number> & {unit: string}>}
 */
function measureColumn(field) {
  return {
    title: capitalised(field), width: 110, isNumeric: true, sortBy: (row) => row[field],
    cell: (row) => (SAID_UNITS.includes(row.unit)
      ? formatAmount(row[field], row.unit) : FRACTIONS.format(row[field])),
  };
}

/** @param {{unit: string}} row */
function unsaidUnit({ unit }) {
  return SAID_UNITS.includes(unit) ? '' : unit;
}

/** @type {Section} */
export const counterSection = {
  id: 'counter',
  title: 'Counters',
  kinds: [],
  isOffered: ({ readings }) => readings.count > 0,
  ignores: ['threads', 'labels', 'states', 'transforms'],
  make: (view) => ({
    figures: [],
    note: 'A value holds until the next, and weighs in the mean by that time.',
    tables: [tableOf('Counters', counterRanges(view), [
      textColumn('Counter', ({ name }) => name, 260),
      .../** @type {const} */ (['first', 'last', 'minimum', 'mean', 'maximum']).map(measureColumn),
      textColumn('Unit', unsaidUnit),
      processColumn(view.profile),
    ])],
  }),
};

/** @type {Section} */
export const overheadSection = {
  id: 'overhead',
  title: 'Overhead',
  kinds: [],
  isOffered: (_, { overhead }) => overhead.measures.length > 0,
  ignores: ['processes', 'threads', 'times', 'labels', 'states', 'transforms'],
  make: (_, { overhead: { measures, slowdown } }) => ({
    figures: slowdown ? [['Estimated slowdown', formatPercent(slowdown.percent, 100)]] : [],
    note: slowdown && `The slowdown is a share of a running thread's time, ${slowdown.method}.`,
    // The slowdown's method follows its unit.
    tables: [tableOf('Overhead', measures.map((measure) =>
      (measure.unit.startsWith('nanoseconds') ? { ...measure, unit: 'ns' } : measure)), [
      textColumn('Measure', ({ title }) => title, 260),
      .../** @type {const} */ (['mean', 'minimum', 'maximum']).map(measureColumn),
      amountColumn('Count', '', ({ count }) => count),
      textColumn('Unit', unsaidUnit),
    ])],
  }),
};
