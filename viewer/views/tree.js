// The call tree, top-down and bottom-up.

import { setOptions, withSamples } from '#viewer/views/panel_parts.js';
import { TreeTable } from '#viewer/views/tree_table.js';
import { createSegments } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';

/** @import { Context, Panel } from '#viewer/types.js' */

const DIRECTION = 'tree.direction';

/** @param {Context} context */
function isBottomUp({ state }) {
  return state.options[DIRECTION] === 'bottom-up';
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function createTree(root, context) {
  /** @type {Map<boolean, TreeTable>} by whether it is bottom-up */
  const tables = new Map();
  const direction = createSegments('Direction', [['', 'Top-down'], ['bottom-up', 'Bottom-up']],
    (value) => setOptions(context, { [DIRECTION]: value }));
  const closeAll = () => tables.get(isBottomUp(context))?.closeAll();
  root.append(element('div.toolbar', {},
    direction.element, element('button.quiet', { onclick: closeAll }, 'Close all')));

  return () => {
    const bottomUp = isBottomUp(context);
    const table = tables.get(bottomUp) ?? new TreeTable(context, bottomUp);
    if (!tables.has(bottomUp)) root.append(table.element);
    tables.set(bottomUp, table);
    direction.set(bottomUp ? 'bottom-up' : '');
    for (const other of tables.values()) other.element.hidden = other !== table;
    table.update();
  };
}

/** @type {Panel} */
export const treePanel = {
  id: 'tree',
  title: 'Call tree',
  keys: [
    ['↑ ↓', 'Choose a row'],
    ['→', 'Open it, or go to its heaviest child'],
    ['←', 'Close it, or go to its parent'],
    ['*', 'Open all below it that has 1% of its weight'],
    ['n N', 'To the next or the previous match. A search opens the way to the heaviest.'],
  ],
  command: (context) => ['report', isBottomUp(context) ? '--callers' : '--tree'],
  create: withSamples(createTree),
};
