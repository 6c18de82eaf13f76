// The columns and words that the listings of source and of machine code share.
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, formatPercent, printable } from '#viewer/widgets/format.js';

/** @import { Cost } from '#viewer/query/annotation.js' */

/** As `--row-height` of base.css. */
const ROW_HEIGHT = 24;

/**
 * @param {string} unit
 * @param {number} whole  the function's total
 * @param {string} selfHint
 * @returns {import('#viewer/widgets/table.js').Column<Cost>[]}
 */
export function costColumns(unit, whole, selfHint) {
  /** @type {(title: string, field: 'self' | 'total', hint: string) => any} */
  const column = (title, field, hint) => ({
    title,
    hint,
    width: unit === 'samples' ? 58 : 78,
    isNumeric: true,
    bar: (/** @type {Cost} */ row) => row[field] / whole,
    cell: (/** @type {Cost} */ row) => (row[field] ? element('span',
      { title: `${formatPercent(row[field], whole)} of the function` },
      formatAmount(row[field], unit)) : ''),
  });
  return [column('Self', 'self', selfHint), column('Total', 'total', 'With all that it calls')];
}

/**
 * The row with most of its own, or else in total; undefined if none has any.
 * @template {Cost} Row
 * @param {Row[]} rows
 */
export function hottestOf(rows) {
  /** @type {Row | undefined} */
  let hottest;
  for (const row of rows) {
    if ((row.self - (hottest?.self ?? 0) || row.total - (hottest?.total ?? 0)) > 0) hottest = row;
  }
  return hottest;
}

/**
 * Scrolls a row to the middle, unless it is well in sight.
 * @template Row
 * @param {import('#viewer/widgets/table.js').Table<Row>} table
 * @param {Row | undefined} row
 */
export function bringIntoSight(table, row) {
  const top = row === undefined ? 0 : table.rows.indexOf(row) * ROW_HEIGHT;
  const { scrollTop, clientHeight } = table.element;
  if (top < scrollTop + ROW_HEIGHT || top > scrollTop + clientHeight - 4 * ROW_HEIGHT) {
    table.element.scrollTop = top - clientHeight / 2 + ROW_HEIGHT;
  }
  table.draw();
}

/**
 * A line above a table that says what is missing or doubtful, and what would mend it.
 * @param {string} text
 * @param {boolean} [isWarning]
 */
export function notice(text, isWarning = false) {
  return element(isWarning ? 'p.notice.warning' : 'p.notice', { role: 'note' }, printable(text));
}
