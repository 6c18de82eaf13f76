// The rows of the selection as a table that follows the search and the chosen function.

import { searchRows } from '#viewer/query/pattern.js';
import { rowKey } from '#viewer/views/paths.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { nameElement } from '#viewer/widgets/names.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Column } from '#viewer/widgets/table.js'
 */

/**
 * Its name, after the colour of its tier.
 * @param {Row} row
 */
export function colouredName({ tier, name }) {
  return element('div.named', {}, tierSwatch(tier), nameElement(name));
}

/**
 * @param {Context} context
 * @param {object} how
 * @param {string} how.label
 * @param {(view: View) => Column<Row>[]} how.columnsOf
 * @param {boolean} [how.scrollsToChosen]
 * @param {() => void} [how.onChoose]  even if the function is the same, as that of two lines may be
 */
export function createFunctionTable(context, { label, columnsOf, scrollsToChosen, onChoose }) {
  /** @type {{view?: View, query?: string, chosen?: number}} */
  let shown = {};
  let pickedKey = '';

  /** @param {Row} row */
  function choose(row) {
    pickedKey = rowKey(row);
    context.go({ chosen: row.function }, true);
    onChoose?.();
  }

  /** The row that was picked here, unless another function has been chosen since. */
  function chosenRow() {
    const { view, state: { chosen } } = context;
    const picked = pickedKey &&
      view.ranked.find((row) => row.function === chosen && rowKey(row) === pickedKey);
    return picked || view.rowOfFunction(chosen);
  }

  /** @type {Table<Row>} */
  const table = new Table({
    label,
    columns: [],
    sort: { title: 'Self %', descending: true },
    keyOf: rowKey,
    empty: 'Nothing matches the search.',
    onChoose: ([row]) => choose(row),
    onActivate: (row) => context.showCode(row.function),
    onMenu: (event, row) => context.openMenu(event, row.function),
  });

  function update() {
    const { view, state: { chosen, query: { search } } } = context;
    const query = JSON.stringify(context.state.query);
    if (query !== shown.query) table.element.scrollTop = 0;
    if (view !== shown.view || query !== shown.query) {
      const found = searchRows(view, search).rows;
      table.setRows(search ? view.ranked.filter((row) => found[row.index]) : view.ranked,
        columnsOf(view));
    }
    const row = chosenRow();
    table.setChosen(row ? [rowKey(row)] : []);
    if (row && scrollsToChosen && chosen !== shown.chosen) table.scrollToRow(row);
    shown = { view, query, chosen };
  }

  return { element: table.element, update, choose, chosenRow };
}
