// Every function, and beside them who calls the chosen one and whom it calls.

import { TIER_NAMES } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { colouredName, createFunctionTable } from '#viewer/views/function_table.js';
import {
  formatWeight, rowTitle, tierLabel, weightColumns, whereOf, withSamples,
} from '#viewer/views/panel_parts.js';
import { rowKey } from '#viewer/views/paths.js';
import { tierSplit } from '#viewer/views/tier_split.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';
import { nameElement } from '#viewer/widgets/names.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @import { Context, Panel } from '#viewer/types.js'
 * @import { Column } from '#viewer/widgets/table.js'
 * @typedef {{row: Row, weight: number}} Neighbour
 */

/**
 * @param {View} view
 * @returns {Column<Row>[]}
 */
function columnsOf(view) {
  const how = { whole: view.totals.weight, unit: view.unit };
  return [
    ...weightColumns('Self', (/** @type {Row} */ row) => row.self,
      { ...how, longestBar: view.ranked[0]?.self }),
    ...weightColumns('Total', (/** @type {Row} */ row) => row.total, how),
    { title: rowTitle(view), cell: (row) => nameElement(row.name), sortBy: (row) => row.name },
    {
      title: 'Tier',
      hint: 'That with most of its own time',
      width: 96,
      cell: (row) => tierLabel(row.tier),
      sortBy: (row) => TIER_NAMES[row.tier],
    },
    {
      title: 'Where',
      width: 170,
      cell: (row) => element('span.muted', {}, whereOf(row)),
      sortBy: whereOf,
    },
  ];
}

/**
 * @param {Context} context
 * @param {'callers' | 'callees'} kind
 * @param {(row: Row) => void} choose
 */
function createNeighbours(context, kind, choose) {
  const title = kind === 'callers' ? 'Called by' : 'Calls';
  /** @type {Table<Neighbour>} */
  const table = new Table({
    label: title,
    columns: [],
    keyOf: ({ row }) => rowKey(row),
    empty: kind === 'callers' ? 'Nothing: its stacks start here.' : 'Nothing that was sampled.',
    onActivate: ({ row }) => choose(row),
    onMenu: (event, { row }) => context.openMenu(event, row.function),
  });
  table.element.title = 'Shares are of its total. A double click goes to that function.';
  return {
    element: table.element,
    /**
     * @param {View} view
     * @param {Row} chosen
     */
    show(view, chosen) {
      const { index } = chosen;
      const all = cached(view, 'neighbours', `${index}`, () => view.neighbours(index));
      table.setRows(all[kind].map(({ row, weight }) => ({ row: view.rows[row], weight })), [
        ...weightColumns('Total', (/** @type {Neighbour} */ { weight }) => weight,
          { whole: chosen.total, unit: view.unit }),
        { title, cell: ({ row }) => colouredName(row), sortBy: ({ row }) => row.name },
      ]);
    },
  };
}

/**
 * @param {Context} context
 * @param {Row} row
 */
function summaryOf(context, row) {
  const { view } = context;
  const amount = (/** @type {number} */ weight) => formatWeight(view, weight);
  const showCode = () => context.showCode(row.function);
  return [
    element('h2.heading', {}, printable(row.name)),
    element('div.facts', {},
      element('div.grow', {},
        element('div.muted.cut', { title: printable(row.file || row.module) }, whereOf(row)),
        element('div', {}, `Self ${amount(row.self)} · total ${amount(row.total)}`)),
      row.function > 0 && element('button', { onclick: showCode }, 'Show code')),
    row.self > 0 && tierSplit(view.tiersOfRow(row.index)),
  ];
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function createFunctions(root, context) {
  const table = createFunctionTable(context,
    { label: 'Functions', columnsOf, scrollsToChosen: true, onChoose: update });
  const summary = element('div.side-block');
  const lists = /** @type {const} */ (['callers', 'callees'])
    .map((kind) => createNeighbours(context, kind, table.choose));
  root.append(element('div.row', {}, table.element,
    element('aside.side.neighbours', {}, summary, ...lists.map((list) => list.element))));

  function update() {
    table.update();
    const row = table.chosenRow() ?? context.view.ranked[0];
    fill(summary, ...summaryOf(context, row));
    for (const list of lists) list.show(context.view, row);
  }
  return update;
}

/** @type {Panel} */
export const functionsPanel = {
  id: 'functions',
  title: 'Functions',
  keys: [
    ['↑ ↓', 'Choose a row'],
    ['Enter', 'Show its code; among callers and callees, go to it'],
  ],
  create: withSamples(createFunctions),
};
