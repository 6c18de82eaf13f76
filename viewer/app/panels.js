// Every view, in the order of the tabs.

import { codePanel } from '#viewer/views/code.js';
import { differencesPanel } from '#viewer/views/differences.js';
import { flamePanel } from '#viewer/views/flame.js';
import { functionsPanel } from '#viewer/views/functions.js';
import { histogramPanel } from '#viewer/views/histogram.js';
import { overviewPanel } from '#viewer/views/overview.js';
import { sectionsPanel } from '#viewer/views/sections.js';
import { stackChartPanel } from '#viewer/views/stack_chart.js';
import { timelinePanel } from '#viewer/views/timeline.js';
import { treePanel } from '#viewer/views/tree.js';

/** @import { Panel } from '#viewer/types.js' */

/** @type {Panel[]} */
const PANELS = [
  differencesPanel,
  overviewPanel,
  flamePanel,
  stackChartPanel,
  treePanel,
  functionsPanel,
  codePanel,
  histogramPanel,
  sectionsPanel,
];

/** @type {Panel} above whichever is shown */
export const STRIP = timelinePanel;

/** @param {import('#viewer/data/profile.js').Profile} profile */
export function offeredPanels(profile) {
  return PANELS.filter((panel) => panel.isOffered?.(profile) ?? true);
}
