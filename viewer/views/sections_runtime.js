// The sections on what a runtime did for a whole process: collecting, compiling and loading.
import { ACTIVITY } from '#viewer/data/activities.js';
import { groupBy, sumOf } from '#viewer/data/lists.js';
import { CODE_FLAG, TIER_NAMES } from '#viewer/data/profile.js';
import {
  addUp, chosenActivities, findHeapShots, measurePauses, tallyBy,
} from '#viewer/query/activities.js';
import { compilationTotals } from '#viewer/query/section_totals.js';
import { tierLabel } from '#viewer/views/panel_parts.js';
import {
  amountColumn, listCounts, peakOf, processColumn, tableOf, textColumn,
} from '#viewer/views/sections_columns.js';
import { formatCount, formatSize, formatTime } from '#viewer/widgets/format.js';

/**
 * @import { HeapShot } from '#viewer/query/activities.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Section } from '#viewer/views/sections_columns.js'
 */

const UNKNOWN = '[unknown]';
const SHOT = 'sections.shot';
/** @type {Section['ignores']} */
const OF_WHOLE_PROCESS = ['threads', 'labels', 'states', 'transforms'];

/** @type {Section} */
export const gcSection = {
  id: 'gc',
  title: 'GC',
  kinds: [ACTIVITY.gc],
  ignores: OF_WHOLE_PROCESS,
  make(view, activities) {
    const pauses = chosenActivities(view, activities, ACTIVITY.gc);
    const total = measurePauses(pauses);
    const kinds = groupBy(pauses, ({ process, name }) => `${process} ${name}`).map(measurePauses)
      .sort((a, b) => b.duration - a.duration);
    return {
      figures: [
        ['Pauses', formatCount(total.count)],
        ['Total', formatTime(total.duration)],
        ['Longest', (total.isExact ? '' : '≥ ') + formatTime(total.maximum)],
        ['Most heap in use', peakOf(view, 'heap used')],
        ['Largest heap', peakOf(view, 'heap size')],
      ],
      note: total.isExact ? '' : 'Some pauses were merged, and count with their mean: p99 is an ' +
        'estimate, and the maximum may be higher.',
      tables: [
        tableOf('By kind', kinds, [
          amountColumn('Pauses', '', ({ count }) => count),
          amountColumn('Total', 'ns', ({ duration }) => duration, total.duration),
          amountColumn('Mean', 'ns', ({ mean }) => mean),
          amountColumn('p99', 'ns', ({ p99 }) => p99),
          amountColumn('Maximum', 'ns', ({ maximum }) => maximum),
          textColumn('Kind', ({ name }) => name || UNKNOWN),
          processColumn(view.profile),
        ]),
        tableOf('Each pause', pauses, [
          amountColumn('At', 'ns', ({ time }) => time),
          amountColumn('Pause', 'ns', ({ duration }) => duration, total.maximum),
          !total.isExact &&
            amountColumn('Merged', '', ({ count }) => (count > 1 ? count : undefined)),
          amountColumn('Heap after', 'bytes', ({ bytes }) => bytes || undefined),
          textColumn('Kind', ({ name }) => name || UNKNOWN),
          textColumn('Cause', ({ detail }) => detail),
          processColumn(view.profile),
        ], {
          leadsTo: 'Stacks',
          open: ({ time, duration, count }) => (count === 1 && duration
            ? { view: 'flame', query: { times: [[time, time + duration]] } } : null),
        }),
      ],
    };
  },
};

/** @param {import('#viewer/data/profile.js').Code[]} pieces */
function listTiers(pieces) {
  const methods = pieces.filter(({ flags }) => !(flags & CODE_FLAG.piece));
  return listCounts(groupBy(methods, ({ tier }) => tier)
    .map((same) => [TIER_NAMES[same[0].tier], sumOf(same, ({ compilations }) => compilations)]));
}

/**
 * @param {View} view
 * @param {ReturnType<typeof compilationTotals>} totals
 */
function compilationTables({ profile }, { compilers, recompiled, bytes: whole }) {
  return [
    tableOf('By compiler', compilers, [
      amountColumn('Methods', '', ({ methods }) => methods),
      amountColumn('Code', 'bytes', ({ bytes }) => bytes, whole),
      { title: 'Tier', width: 140, sortBy: ({ pieces }) => pieces[0].tier,
        cell: ({ pieces: [{ tier }] }) => tierLabel(tier) },
      textColumn('Compiler', ({ pieces }) => pieces[0].compiler),
    ]),
    tableOf('Most recompiled', recompiled, [
      amountColumn('Times', '', ({ methods }) => methods),
      amountColumn('Code', 'bytes', ({ bytes }) => bytes),
      textColumn('Function', ({ pieces }) => profile.functions[pieces[0].function].shownName),
      textColumn('As', ({ pieces }) => listTiers(pieces), 260),
    ], { leadsTo: 'Code', open: ({ pieces }) => ({ view: 'code', chosen: pieces[0].function }) }),
  ];
}

/** @type {Section} */
export const jitSection = {
  id: 'jit',
  title: 'JIT',
  kinds: [ACTIVITY.compile, ACTIVITY.deopt],
  isOffered: ({ code }) => code.some(({ compilations }) => compilations > 0),
  ignores: OF_WHOLE_PROCESS,
  make(view, activities) {
    const totals = compilationTotals(view);
    const [compiles, deopts] = [ACTIVITY.compile, ACTIVITY.deopt]
      .map((kind) => chosenActivities(view, activities, kind));
    const { duration: whole } = addUp(compiles);
    const watchesDeopts = activities.coverages.some(({ kind, process }) =>
      kind === ACTIVITY.deopt && view.choice.owners[process]);
    const optional = [
      tableOf('Slowest to compile', tallyBy(compiles, 'name').filter(({ name }) => name), [
        amountColumn('Time', 'ns', ({ duration }) => duration, whole),
        amountColumn('Times', '', ({ count }) => count),
        amountColumn('Code', 'bytes', ({ bytes }) => bytes || undefined),
        textColumn('Method', ({ name }) => name),
      ]),
      tableOf('Most deoptimised', tallyBy(deopts, 'name', 'detail'), [
        amountColumn('Times', '', ({ count }) => count),
        textColumn('Method', ({ name }) => name || UNKNOWN),
        textColumn('Reason', ({ detail }) => detail),
      ]),
    ];
    return {
      figures: [
        ['Methods compiled', formatCount(totals.methods)],
        ['Code', formatSize(totals.bytes)],
        ['Compiling took', whole ? formatTime(whole) : ''],
        ['Deoptimisations', watchesDeopts ? formatCount(addUp(deopts).count) : ''],
      ],
      tables: [...compilationTables(view, totals), ...optional.filter(({ rows }) => rows.length)],
    };
  },
};

/** @type {Section} */
export const loadSection = {
  id: 'metadata',
  title: 'Loaded',
  kinds: [ACTIVITY.load],
  ignores: OF_WHOLE_PROCESS,
  make(view, activities) {
    const loads = chosenActivities(view, activities, ACTIVITY.load);
    /** @type {(title: string, rows: ReturnType<typeof tallyBy>, isNamed: boolean) => any} */
    const table = (title, rows, isNamed) => tableOf(title, rows, [
      amountColumn('Times', '', ({ count }) => count),
      amountColumn('Took', 'ns', ({ duration }) => duration || undefined),
      amountColumn('Size', 'bytes', ({ bytes }) => bytes || undefined),
      textColumn('Kind', ({ detail }) => detail || 'other', isNamed ? 100 : undefined),
      isNamed && textColumn('Name', ({ name }) => name),
    ]);
    return {
      figures: [['Loaded', formatCount(addUp(loads).count)]],
      tables: [
        table('By kind', tallyBy(loads, 'detail'), false),
        table('By name', tallyBy(loads, 'name', 'detail').filter(({ name }) => name), true),
      ],
    };
  },
};

/** @param {HeapShot} shot */
function typesTable({ types, previous, bytes: whole, time }) {
  const largestFirst = [...types.values()].sort((a, b) => b.bytes - a.bytes);
  return tableOf(`Live at ${formatTime(time)}`, largestFirst, [
    amountColumn('Live', 'bytes', ({ bytes }) => bytes, whole),
    amountColumn('Objects', '', ({ count }) => count),
    previous !== undefined && amountColumn('Growth', 'bytes', ({ name, bytes }) =>
      bytes - (previous.types.get(name)?.bytes ?? 0)),
    textColumn('Type', ({ name }) => name),
    textColumn('Held by', ({ holders }) => listCounts([...holders])),
  ]);
}

/** @type {Section} */
export const heapSection = {
  id: 'heapshot',
  title: 'Heap',
  kinds: [ACTIVITY.heapShot],
  ignores: OF_WHOLE_PROCESS,
  make(view, activities, options) {
    const shots = findHeapShots(view, activities);
    const shown = shots.find(({ time }) => `${time}` === options[SHOT]) ?? shots.at(-1);
    if (!shown) return { figures: [], tables: [], note: 'No shot was taken in the selection.' };
    return {
      figures: [
        ['Shots', formatCount(shots.length)],
        ['Live', formatSize(shown.bytes)],
        ['Objects', formatCount(shown.count)],
      ],
      tables: [
        tableOf('Shots', shots, [
          amountColumn('At', 'ns', ({ time }) => time),
          amountColumn('Live', 'bytes', ({ bytes }) => bytes),
          amountColumn('Objects', '', ({ count }) => count),
          amountColumn('Growth', 'bytes', ({ bytes, previous }) =>
            previous && bytes - previous.bytes),
          textColumn('Shot', ({ reason }) => reason),
          processColumn(view.profile),
        ], {
          leadsTo: 'Types',
          open: (shot) =>
            (shot === shown ? null : { options: { ...options, [SHOT]: `${shot.time}` } }),
        }),
        typesTable(shown),
      ],
    };
  },
};
