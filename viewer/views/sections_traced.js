// The sections on what was traced with its stacks: allocations, throws, locks, malloc and calls.
import { ACTIVITY } from '#viewer/data/activities.js';
import { findCallees, makeBreakdown, TYPE_LABEL } from '#viewer/query/breakdown.js';
import {
  amountColumn, listCounts, peakOf, refusalOf, tableOf, textColumn,
} from '#viewer/views/sections_columns.js';
import { formatAmount, formatCount, formatSize, formatTime } from '#viewer/widgets/format.js';

/**
 * @import { Breakdown, Share } from '#viewer/query/breakdown.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Destination, Section } from '#viewer/views/sections_columns.js'
 * @typedef {{type?: string, amount?: string, site: string}} Words  titles; a column without one
 *   is left out
 */

const NOTHING = { figures: [], tables: [], note: 'None was seen.' };

/**
 * @param {View} view  of the event
 * @param {string} type
 * @param {number} [chosen]  a function
 * @returns {Destination}
 */
function stacksOf({ event, query }, type, chosen = 0) {
  const labels = type
    ? [...query.labels.filter((label) => !label.startsWith(TYPE_LABEL)), TYPE_LABEL + type]
    : query.labels;
  return { view: 'flame', chosen, query: { event: event.name, labels, states: [], weight: '' } };
}

/**
 * @param {Breakdown} breakdown
 * @param {Words} words
 */
function tablesOf({ view, count, amount, types, sites }, words) {
  const amounts = [
    words.amount !== undefined &&
      amountColumn(words.amount, view.unit, (/** @type {Share} */ share) => share.amount, amount),
    amountColumn('Count', '', (/** @type {Share} */ share) => share.count,
      words.amount ? 0 : count),
    words.type !== undefined && textColumn(words.type, (/** @type {Share} */ { type }) => type),
  ];
  const bySite = tableOf(words.site, sites, [
    ...amounts,
    textColumn('Function', ({ rows }) => rows[0].name),
    textColumn('Called from', ({ rows }) => rows.slice(1).map(({ name }) => name).join(' ← ')),
  ], { leadsTo: 'Stacks', open: ({ type, rows }) => stacksOf(view, type, rows[0].function) });
  if (!words.type) return [bySite];
  const open = (/** @type {Share} */ { type }) => stacksOf(view, type);
  return [tableOf('By type', types, amounts, { leadsTo: 'Stacks', open }), bySite];
}

/**
 * Why it is empty, if a refusal is to blame.
 * @param {Breakdown} breakdown
 */
function noteOn({ view }) {
  const refusal = refusalOf(view);
  return refusal ? `Nothing is shown: ${refusal.cause}. ${refusal.fix}` : '';
}

/**
 * @param {string} id
 * @param {string} title
 * @param {number} kind
 * @param {Words} words
 * @returns {Section}
 */
function tracedSection(id, title, kind, words) {
  return {
    id, title, kinds: [kind], ignores: ['states'],
    make(view) {
      const breakdown = makeBreakdown(view, kind);
      if (!breakdown) return NOTHING;
      /** @type {[string, string][]} */
      const figures = [
        ['Count', formatCount(breakdown.count)], ['Types', formatCount(breakdown.types.length)],
      ];
      if (words.amount) {
        figures.unshift([words.amount, formatAmount(breakdown.amount, breakdown.view.unit)]);
      }
      return { figures, tables: tablesOf(breakdown, words), note: noteOn(breakdown) };
    },
  };
}

export const allocSection = tracedSection('alloc', 'Allocations', ACTIVITY.alloc,
  { type: 'Type', amount: 'Bytes', site: 'Allocated in' });
export const exceptionSection = tracedSection('exception', 'Exceptions', ACTIVITY.throw,
  { type: 'Exception', site: 'Thrown in' });
export const monitorSection = tracedSection('monitor', 'Locks', ACTIVITY.monitor,
  { type: 'Lock', amount: 'Waited', site: 'Waited in' });

/** @type {Section} */
export const mallocSection = {
  id: 'malloc',
  title: 'Malloc',
  kinds: [ACTIVITY.malloc],
  ignores: ['states'],
  make(view) {
    const [all, leaked] = [ACTIVITY.malloc, ACTIVITY.leak].map((kind) => makeBreakdown(view, kind));
    if (!all) return NOTHING;
    return {
      figures: [
        ['Bytes', formatSize(all.amount)],
        ['Count', formatCount(all.count)],
        ['Never freed while recorded', formatSize(leaked?.amount ?? 0)],
        ['Most in use', peakOf(view, 'malloc in use')],
      ],
      tables: [
        ...tablesOf(all, { amount: 'Bytes', site: 'Allocated in' }),
        ...(leaked ? tablesOf(leaked, { amount: 'Bytes', site: 'Never freed, from' }) : []),
      ],
      note: noteOn(all),
    };
  },
};

/** @type {Section} */
export const callSection = {
  id: 'call',
  title: 'Calls',
  kinds: [ACTIVITY.call],
  ignores: ['states'],
  make(view) {
    const breakdown = makeBreakdown(view, ACTIVITY.call);
    if (!breakdown) return NOTHING;
    const { count, amount } = breakdown;
    return {
      figures: [['Calls', formatCount(count)], ['Time', formatTime(amount)]],
      note: noteOn(breakdown) || 'Times include waits, and the cost of tracing.',
      tables: [tableOf('Functions called', findCallees(breakdown), [
        amountColumn('Self', 'ns', ({ row }) => row.self, amount),
        amountColumn('Total', 'ns', ({ row }) => row.total, amount),
        amountColumn('Calls', '', ({ calls }) => calls),
        amountColumn('Per call', 'ns', ({ row, calls }) => (calls ? row.total / calls : undefined)),
        textColumn('Function', ({ row }) => row.name),
        textColumn('Called from', ({ callers }) =>
          listCounts(callers.map(({ row, calls }) => [row.name, calls]))),
      ], { leadsTo: 'Stacks', open: ({ row }) => stacksOf(breakdown.view, '', row.function) })],
    };
  },
};
