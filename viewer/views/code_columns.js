// The columns that the listings of source and of machine code share.
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, formatPercent } from '#viewer/widgets/format.js';
import { ROW_HEIGHT } from '#viewer/widgets/table.js';

/** @import { Cost } from '#viewer/query/annotation.js' */


/** How much of its colour the hottest cell has, and the coolest. */
const [MOST_TINT, LEAST_TINT] = [0.6, 0.07];

/**
 * Each cell is tinted by how it compares with the hottest of its column.
 * @param {Cost[]} rows
 * @param {string} unit
 * @param {number} whole  the function's total
 * @param {string} selfHint
 * @returns {import('#viewer/widgets/table.js').Column<Cost>[]}
 */
export function costColumns(rows, unit, whole, selfHint) {
  /** @type {(title: string, field: 'self' | 'total', hint: string) => any} */
  const column = (title, field, hint) => {
    const most = rows.reduce((sofar, row) => Math.max(sofar, row[field]), whole * LEAST_TINT);
    const cell = (/** @type {Cost} */ { [field]: cost }) => {
      if (!cost) return '';
      const made = element('span.heat', { title: `${formatPercent(cost, whole)} of the function` },
        formatAmount(cost, unit));
      made.style.setProperty('--tint', `${100 * Math.max(LEAST_TINT, (MOST_TINT * cost) / most)}%`);
      return made;
    };
    return { title, hint, width: unit === 'samples' ? 62 : 80, isNumeric: true, cell };
  };
  return [column('Self', 'self', selfHint), column('Total', 'total', 'With all that it calls')];
}

/**
 * The rows that have a cost. A row's own counts for more than that of what it calls.
 * @template {Cost} Row
 * @param {Row[]} rows
 */
export function hottestFirst(rows) {
  return rows.filter(({ total }) => total).sort((a, b) => b.self + b.total - a.self - a.total);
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
    table.draw();
  }
}
