// What the panels of samples share: their empty state, their options, and the columns of a row.

import { isServed } from '#viewer/data/embedded.js';
import { baseName, TIER_NAMES } from '#viewer/data/profile.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import { capitalised, formatAmount, formatPercent, printable } from '#viewer/widgets/format.js';

/**
 * @import { Message, Row, View } from '#viewer/query/view.js'
 * @import { Context, Panel } from '#viewer/types.js'
 */

/**
 * What stands in place of a view whose query has no answer.
 * @param {Message} message
 */
export function messageState({ cause, fix }) {
  return emptyState(capitalised(printable(cause)), printable(fix));
}

/**
 * A line above a table that says what is missing or doubtful, and what would mend it.
 * @param {string} text
 * @param {boolean} [isWarning]
 */
export function notice(text, isWarning = false) {
  return element(isWarning ? 'p.notice.warning' : 'p.notice', { role: 'note' }, printable(text));
}

/** @param {Context} context */
function whyEmpty({ profile, view: { message, totals } }) {
  if (profile.samples.count === 0 && isServed()) {
    return emptyState('No samples yet', 'They appear here as they are recorded.');
  }
  if (!message) {
    return totals.weight ? null : emptyState('These samples have no weight', 'Weigh by samples.');
  }
  return messageState(message);
}

/**
 * A panel's `create`, which says why there is nothing to show whenever that is so.
 * @param {(root: HTMLElement, context: Context) => () => void} create
 * @returns {Panel['create']}
 */
export function withSamples(create) {
  return (root, context) => {
    const [content, standIn] = [element('div.column'), element('div.column')];
    root.append(content, standIn);
    const update = create(content, context);
    return () => {
      const reason = whyEmpty(context);
      fill(standIn, reason);
      standIn.hidden = !reason;
      content.hidden = Boolean(reason);
      if (!reason) update();
    };
  };
}

/**
 * One step of the history.
 * @param {Context} context
 * @param {Record<string, string>} change  '' removes an option
 */
export function setOptions(context, change) {
  const all = Object.entries({ ...context.state.options, ...change });
  context.go({ options: Object.fromEntries(all.filter(([, value]) => value)) });
}

/**
 * For `annotate` and `histogram`, which have rows of their own, and count samples unless told.
 * @param {Context} context
 */
export function detailQuery({ view: { query, weighsByPeriod } }) {
  return { ...query, by: 'function', weight: weighsByPeriod ? 'period' : query.weight };
}

/**
 * Its source position, or failing that its module.
 * @param {Row} row
 */
export function whereOf({ name, file, line, module }) {
  const where = file ? `${baseName(file)}${line ? `:${line}` : ''}` : baseName(module);
  return printable(name === where ? '' : where);
}

/** @param {number} tier */
export function tierLabel(tier) {
  return element('span', {}, tierSwatch(tier), TIER_NAMES[tier]);
}

/**
 * What one row is, as the title of a column.
 * @param {View} view
 */
export function rowTitle({ query: { by } }) {
  return capitalised(by.split(':', 1)[0]);
}

/**
 * 120 (4.0%), of the selection.
 * @param {View} view
 * @param {number} weight
 */
export function formatWeight({ unit, totals }, weight) {
  return `${formatAmount(weight, unit)} (${formatPercent(weight, totals.weight)})`;
}

/**
 * A share with its bar, and then the amount.
 * @template Item
 * @param {string} title
 * @param {(item: Item) => number} weightOf
 * @param {object} how
 * @param {number} how.whole
 * @param {string} how.unit
 * @param {number} [how.longestBar]  the weight that fills the cell, by default the whole
 * @param {boolean} [how.sorts]
 * @returns {import('#viewer/widgets/table.js').Column<Item>[]}
 */
export function weightColumns(title, weightOf, { whole, unit, longestBar = whole, sorts = true }) {
  const common = { isNumeric: true, sortBy: sorts ? weightOf : undefined };
  return [{
    ...common,
    title: `${title} %`,
    width: 68,
    cell: (item) => (weightOf(item) ? formatPercent(weightOf(item), whole) : ''),
    bar: (item) => weightOf(item) / longestBar,
  }, {
    ...common,
    title,
    width: 76,
    cell: (item) => (weightOf(item) ? formatAmount(weightOf(item), unit) : ''),
  }];
}
