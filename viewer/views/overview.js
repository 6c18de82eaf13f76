// The opening screen: the flame graph, the split by tier, the top functions and the quality line.

import { STATE_NAMES } from '#viewer/data/profile.js';
import { createFlame } from '#viewer/views/flame.js';
import { FLAME_KEYS } from '#viewer/views/flame_graph.js';
import { colouredName, createFunctionTable } from '#viewer/views/function_table.js';
import { rowTitle, weightColumns, withSamples } from '#viewer/views/panel_parts.js';
import { createQualityLine } from '#viewer/views/quality_line.js';
import { tierSplit } from '#viewer/views/tier_split.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { formatPercent } from '#viewer/widgets/format.js';

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @import { Context, Panel } from '#viewer/types.js'
 */

/**
 * @param {View} view
 * @returns {import('#viewer/widgets/table.js').Column<Row>[]}
 */
function columnsOf(view) {
  const how = { whole: view.totals.weight, unit: view.unit };
  const [self] = weightColumns('Self', (/** @type {Row} */ row) => row.self,
    { ...how, longestBar: view.ranked[0]?.self });
  const [total] = weightColumns('Total', (/** @type {Row} */ row) => row.total, how);
  return [self, total, { title: rowTitle(view), cell: colouredName, sortBy: (row) => row.name }];
}

/** @param {View} view */
function splitOf({ profile, groups, totals, isWall }) {
  const share = (/** @type {number} */ count) => formatPercent(count, totals.samples);
  const states = STATE_NAMES.map(() => 0);
  for (let i = 0; isWall && i < groups.count; i++) {
    states[profile.contexts[groups.context[i]].state] += groups.samples[i];
  }
  return [
    element('div.facts', {},
      element('h2.heading.grow', {}, 'Samples by tier'),
      element('span.muted', {}, `${share(totals.managed)} managed`)),
    tierSplit(totals.tiers),
    isWall && element('div.muted', {},
      STATE_NAMES.map((name, i) => `${share(states[i])} ${name}`).join(' · ')),
  ];
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function createOverview(root, context) {
  const graph = element('div.column');
  const split = element('div.side-block');
  const table = createFunctionTable(context, { label: 'Top functions', columnsOf });
  const quality = createQualityLine();
  root.append(
    element('div.row', {}, graph, element('aside.side', {}, split, table.element)),
    quality.element);
  const updateFlame = createFlame(graph, context, false);
  return () => {
    fill(split, ...splitOf(context.view));
    quality.show(context.view);
    table.update();
    updateFlame();
  };
}

/** @type {Panel} */
export const overviewPanel = {
  id: 'overview',
  title: 'Overview',
  keys: FLAME_KEYS,
  create: withSamples(createOverview),
};
