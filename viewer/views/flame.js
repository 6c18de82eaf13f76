// The selection as a flame graph, coloured by tier.

import { TIER_NAMES } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { searchRows } from '#viewer/query/pattern.js';
import { FLAME_KEYS, FlameGraph } from '#viewer/views/flame_graph.js';
import { withoutStartUp } from '#viewer/views/flame_start_up.js';
import {
  formatWeight, setOptions, tierLabel, whereOf, withSamples,
} from '#viewer/views/panel_parts.js';
import { nodeOfPath, pathOfNode } from '#viewer/views/paths.js';
import { rankTiers, tierSplit } from '#viewer/views/tier_split.js';
import { themeColour, tierColour } from '#viewer/widgets/colours.js';
import { createCheckBox, createSegments } from '#viewer/widgets/controls.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { formatCounted, formatPercent, printable } from '#viewer/widgets/format.js';
import { showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Context, Panel } from '#viewer/types.js'
 * @typedef {ReturnType<typeof sceneOf>} Scene
 */

const DIRECTION = 'flame.direction';
const START_UP = 'flame.start-up';
const ZOOM = 'flame.zoom';
/** A frame with less than this in other tiers is drawn as if it had one. */
const LEAST_MIXED_SHARE = 0.02;

/** @param {Context} context */
function isInverted({ state }) {
  return state.options[DIRECTION] === 'inverted';
}

/** @param {Context} context */
function sceneOf(context) {
  const { view, state } = context;
  const inverted = isInverted(context);
  const tree = inverted ? view.bottomUp : view.topDown;
  const folding = inverted || state.options[START_UP]
    ? null
    : cached(view, 'without start-up', '', () => withoutStartUp(view));
  /** @param {string} path */
  const nodeAt = (path) => {
    const node = nodeOfPath(tree, view.rows, path);
    return folding?.folded.has(node) ? 0 : node;
  };
  return {
    view,
    tree,
    inverted,
    drawn: folding ?? tree,
    foldedCount: folding?.folded.size ?? 0,
    nodeAt,
    rowOf: (/** @type {number} */ node) => view.rows[tree.row(node)],
    pathOf: (/** @type {number} */ node) => pathOfNode(tree, view.rows, node),
  };
}

/** @param {Scene} scene */
function rootName({ foldedCount }) {
  return foldedCount ? `all (${formatCounted(foldedCount, 'start-up frame')} folded)` : 'all';
}

/**
 * @param {Scene} scene
 * @param {import('#viewer/types.js').State} state
 * @returns {import('#viewer/views/flame_paint.js').FlameLook}
 */
function lookOf(scene, { chosen, query: { search } }) {
  const { view, tree, rowOf } = scene;
  const found = searchRows(view, search).rows;
  const colours = TIER_NAMES.map(tierColour);
  return {
    name: (node) => (node ? rowOf(node).name : rootName(scene)),
    colour: (node) => (node ? colours[tree.tier(node)] : themeColour('border')),
    hatched: (node) => node && tree.inlined(node) / tree.total(node),
    stripe(node) {
      const weights = node ? tree.tiers(node) : [];
      const total = tree.total(node);
      if (!node || Math.max(...weights) > (1 - LEAST_MIXED_SHARE) * total) return [];
      return rankTiers(weights).map(({ tier, weight }) => [colours[tier], weight / total]);
    },
    isMatch: search ? (node) => found[tree.row(node)] === 1 : undefined,
    isChosen: (node) => chosen > 0 && rowOf(node).function === chosen,
  };
}

/**
 * @param {Scene} scene
 * @param {{clientX: number, clientY: number}} point
 * @param {number} node
 */
function describe(scene, point, node) {
  const { view, tree, inverted } = scene;
  const total = tree.total(node);
  const amount = (/** @type {number} */ weight) => formatWeight(view, weight);
  if (!node) return showTooltip(point, rootName(scene), [['Total', amount(total)]]);
  const row = scene.rowOf(node);
  const isMixed = rankTiers(tree.tiers(node)).length > 1;
  /** @type {[string, string | Node | false][]} */
  const facts = [
    ['Total', amount(total)],
    ['Self', !inverted && amount(tree.self(node))],
    ['In all stacks', row.total !== total && `${amount(row.total)}, self ${amount(row.self)}`],
    ['Where', whereOf(row)],
    ['Inlined', tree.inlined(node) > 0 && `${formatPercent(tree.inlined(node), total)} of it`],
    ['Restored', tree.isRestored(node) && 'it had left by a tail call'],
    ['Tier', !isMixed && tierLabel(tree.tier(node))],
  ];
  return showTooltip(point, printable(row.name), facts.filter(([, value]) => value),
    isMixed && tierSplit(tree.tiers(node)));
}

/**
 * @param {Context} context
 * @param {boolean} namesTiers
 */
function createToolbar(context, namesTiers) {
  const direction = createSegments('Direction', [['', 'Upright'], ['inverted', 'Inverted']],
    (value) => setOptions(context, { [DIRECTION]: value, [ZOOM]: '' }));
  direction.element.title = 'Inverted: from the innermost frames, with their callers below them';
  const startUp = createCheckBox('Start-up frames', (isOn) =>
    setOptions(context, { [START_UP]: isOn ? 'shown' : '' }));
  const zoomOut = element('button', {
    title: 'Key: Escape', onclick: () => setOptions(context, { [ZOOM]: '' }),
  }, 'Reset zoom');
  const legend = element('div.legend.grow');
  return {
    element: element('div.toolbar', {}, direction.element, startUp.element, zoomOut, legend),
    /**
     * @param {Scene} scene
     * @param {number} zoom
     */
    draw({ view, inverted, foldedCount }, zoom) {
      const showsStartUp = Boolean(context.state.options[START_UP]);
      direction.set(inverted ? 'inverted' : '');
      startUp.set(showsStartUp);
      startUp.element.hidden = inverted || (!showsStartUp && foldedCount === 0);
      zoomOut.hidden = zoom === 0;
      const tiers = new Set(namesTiers ? view.ranked.map(({ tier }) => tier) : []);
      rankTiers(namesTiers ? view.totals.tiers : []).forEach(({ tier }) => tiers.add(tier));
      fill(legend, ...[...tiers].sort((a, b) => a - b).map(tierLabel),
        element('span', {}, element('span.swatch.hatched'), 'inlined'));
    },
  };
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 * @param {boolean} namesTiers  in a legend of its own
 */
export function createFlame(root, context, namesTiers) {
  let scene = /** @type {Scene | null} */ (null);
  let cursorPath = '';
  const toolbar = createToolbar(context, namesTiers);
  const graph = new FlameGraph('Flame graph', {
    onHover: (point, node) => scene && describe(scene, point, node),
    onChoose(node) {
      cursorPath = scene?.pathOf(node) ?? '';
      context.go({ chosen: scene?.rowOf(node).function ?? 0 }, true);
    },
    onZoom: (node) => setOptions(context, { [ZOOM]: scene?.pathOf(node) ?? '' }),
    onMenu: (event, node) => context.openMenu(event, scene?.rowOf(node).function ?? 0),
  });
  root.append(toolbar.element, graph.element);

  return () => {
    const { state } = context;
    scene = sceneOf(context);
    const zoom = scene.nodeAt(state.options[ZOOM] ?? '');
    const cursor = scene.nodeAt(cursorPath);
    toolbar.draw(scene, zoom);
    graph.show({
      tree: scene.drawn,
      look: lookOf(scene, state),
      zoom,
      cursor: scene.rowOf(cursor).function === state.chosen ? cursor : 0,
      hangs: scene.inverted,
    });
  };
}

/** @type {Panel} */
export const flamePanel = {
  id: 'flame',
  title: 'Flame graph',
  keys: FLAME_KEYS,
  command: (context) => ['report', isInverted(context) ? '--callers' : '--tree'],
  create: withSamples((root, context) => createFlame(root, context, true)),
};
