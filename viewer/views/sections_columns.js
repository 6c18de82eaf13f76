// What the sections are made of.
import { counterRanges } from '#viewer/query/section_totals.js';
import { formatAmount, formatCount, formatSize } from '#viewer/widgets/format.js';

/**
 * @import { Activities } from '#viewer/data/activities.js'
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Query, State } from '#viewer/types.js'
 * @import { Column } from '#viewer/widgets/table.js'
 * @typedef {Partial<Omit<State, 'query'>> & {query?: Partial<Query>}} Destination
 */

/**
 * @template Row
 * @typedef {object} SectionTable
 * @property {string} title
 * @property {Row[]} rows
 * @property {Column<Row>[]} columns
 * @property {string} [leadsTo]  the text of each row's button
 * @property {(row: Row) => Destination | null} [open]
 */

/**
 * @typedef {object} Section
 * @property {string} id  as for `report --sections`
 * @property {string} title
 * @property {number[]} kinds  the activities that it is about, if any
 * @property {(profile: Profile, activities: Activities) => boolean} [isOffered]  even though none
 *   of `kinds` was watched
 * @property {('processes' | 'threads' | 'times' | 'labels' | 'states' | 'transforms')[]} ignores
 * @property {(view: View, activities: Activities, options: State['options']) =>
 *   {figures: [string, string][], tables: SectionTable<any>[], note?: string}} make
 */

const MOST_LISTED = 8;

/**
 * Only so that the rows decide the type of the columns.
 * @template Row
 * @param {string} title
 * @param {Row[]} rows
 * @param {(Column<NoInfer<Row>> | false)[]} columns
 * @param {Pick<SectionTable<NoInfer<Row>>, 'leadsTo' | 'open'>} [more]
 * @returns {SectionTable<Row>}
 */
export function tableOf(title, rows, columns, more = {}) {
  return { title, rows, columns: columns.filter((column) => column !== false), ...more };
}

/**
 * @template Row
 * @param {string} title
 * @param {string} unit  '' for a count
 * @param {(row: Row) => number | undefined} amountOf  undefined leaves the cell empty
 * @param {number} [whole]  with it, the cell has a bar
 * @returns {Column<Row>}
 */
export function amountColumn(title, unit, amountOf, whole) {
  return {
    title,
    width: 96,
    isNumeric: true,
    sortBy: (row) => amountOf(row) ?? -Infinity,
    bar: whole ? (row) => (amountOf(row) ?? 0) / whole : undefined,
    cell(row) {
      const amount = amountOf(row);
      return amount === undefined ? '' : formatAmount(amount, unit);
    },
  };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} textOf
 * @param {number} [width]
 * @returns {Column<Row>}
 */
export function textColumn(title, textOf, width) {
  return { title, width, cell: textOf, sortBy: textOf };
}

/**
 * False where there is only one.
 * @template {{process: number}} Row
 * @param {Profile} profile
 * @returns {Column<Row> | false}
 */
export function processColumn({ processes }) {
  return processes.length > 2 && textColumn('Process', ({ process }) =>
    `${processes[process].name} (${processes[process].pid})`, 170);
}

/**
 * "parse (120), lex (3)", the most first.
 * @param {[string, number][]} counts
 */
export function listCounts(counts) {
  return counts.sort((a, b) => b[1] - a[1]).slice(0, MOST_LISTED)
    .map(([name, count]) => `${name} (${formatCount(count)})`).join(', ') +
    (counts.length > MOST_LISTED ? ', …' : '');
}

/**
 * The highest value of a counter of bytes, in any one process; or ''.
 * @param {View} view
 * @param {string} counter
 */
export function peakOf(view, counter) {
  const peaks = counterRanges(view, counter).map(({ maximum }) => maximum);
  return peaks.length > 0 ? formatSize(Math.max(...peaks)) : '';
}

/**
 * What is wrong with a view's query. That it has no samples is no harm to a section.
 * @param {View} view
 */
export function refusalOf({ choice, message }) {
  return choice.key ? null : message;
}
