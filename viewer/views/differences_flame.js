// Both profiles as one flame graph, coloured by what changed. A frame's width is its weight before
// and after together, so that what is gone still shows.

import { cached } from '#viewer/query/cache.js';
import { FlameGraph } from '#viewer/views/flame_graph.js';
import { setOptions } from '#viewer/views/panel_parts.js';
import { nodeOfPath, pathOfNode } from '#viewer/views/paths.js';
import { themeColour } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, printable } from '#viewer/widgets/format.js';
import { showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Change, Comparison } from '#viewer/query/comparison.js'
 * @import { Pair } from '#viewer/query/noise.js'
 * @import { Context } from '#viewer/types.js'
 */

const ZOOM = 'differences.zoom';

/** By the variables of differences.css. */
const SHADES = {
  more: 'more in itself',
  'more-within': 'more in its callees',
  same: 'no clear change',
  'less-within': 'less in its callees',
  less: 'less in itself',
};

/**
 * A verdict is a function's, so it colours only those of its frames that went the same way.
 * @param {Comparison} comparison
 * @param {number} node
 * @returns {keyof SHADES}
 */
function shadeOf({ changes, nodes, scale }, node) {
  const { row, self, total } = nodes[node];
  const way = (/** @type {Pair} */ [before, after]) => Math.sign(after * scale - before);
  const { self: { verdict: own }, total: { verdict: within } } = changes[row];
  if (own && own === way(self)) return own > 0 ? 'more' : 'less';
  if (within && within === way(total)) return within > 0 ? 'more-within' : 'less-within';
  return 'same';
}

/** @param {Comparison} comparison */
function treeOf({ nodes, scale }) {
  const total = (/** @type {number} */ node) => nodes[node].total[0] + nodes[node].total[1] * scale;
  for (const { children } of nodes) children.sort((a, b) => total(b) - total(a));
  return {
    children: (/** @type {number} */ node) => nodes[node].children,
    parent: (/** @type {number} */ node) => nodes[node].parent,
    row: (/** @type {number} */ node) => nodes[node].row,
    total,
  };
}

/**
 * @param {Comparison} comparison
 * @param {{clientX: number, clientY: number}} point
 * @param {number} node
 */
function describe(comparison, point, node) {
  const { changes, nodes, scale, view: { unit } } = comparison;
  const fromTo = (/** @type {Pair} */ [before, after]) =>
    `${formatAmount(before, unit)} → ${formatAmount(after * scale, unit)}`;
  showTooltip(point, node ? printable(changes[nodes[node].row].name) : 'all', [
    ['Total', fromTo(nodes[node].total)],
    ['Self', fromTo(nodes[node].self)],
    ['Verdict', SHADES[shadeOf(comparison, node)]],
  ]);
}

export function shadeLegend() {
  return element('div.legend', {}, ...Object.entries(SHADES).map(([shade, title]) => {
    const swatch = element('span.swatch');
    swatch.style.background = `var(--${shade})`;
    return element('span', {}, swatch, title);
  }));
}

/** @param {Context} context */
export function createDifferenceFlame(context) {
  /** @type {Comparison} */
  let shown;
  const tree = () => cached(shown, 'tree', '', () => treeOf(shown));
  const rows = () => cached(shown, 'rows', '', () => shown.changes.map(({ row }) => row));
  const changeOf = (/** @type {number} */ node) => shown.changes[shown.nodes[node].row];
  const graph = new FlameGraph('Flame graph of differences', {
    onHover: (point, node) => describe(shown, point, node),
    onChoose: (node) => context.go({ chosen: changeOf(node).function }, true),
    onZoom: (node) => setOptions(context, { [ZOOM]: pathOfNode(tree(), rows(), node) }),
    onMenu: (event, node) => context.openMenu(event, changeOf(node).function),
  });
  return {
    element: graph.element,
    /**
     * @param {Comparison} comparison
     * @param {(change: Change) => boolean} [isMatch]
     */
    show(comparison, isMatch) {
      shown = comparison;
      const { chosen, options } = context.state;
      graph.show({
        tree: tree(),
        zoom: nodeOfPath(tree(), rows(), options[ZOOM] ?? ''),
        look: {
          name: (node) => (node ? changeOf(node).name : 'all'),
          colour: (node) => themeColour(shadeOf(comparison, node)),
          isMatch: isMatch && ((node) => isMatch(changeOf(node))),
          isChosen: (node) => chosen > 0 && changeOf(node).function === chosen,
        },
      });
    },
  };
}
