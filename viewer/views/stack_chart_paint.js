// The slices of a stack chart, drawn as the boxes of a flame graph are.

import { TIER_COUNT, TIER_NAMES } from '#viewer/data/profile.js';
import { searchRows } from '#viewer/query/pattern.js';
import { FlamePainter, LEVEL_HEIGHT } from '#viewer/views/flame_paint.js';
import { themeColour, tierColour } from '#viewer/widgets/colours.js';

/**
 * @import { Slice, Slices } from '#viewer/query/slices.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Range, TimeWindow } from '#viewer/views/time_window.js'
 */

/**
 * The parts of a slice that lie in a range, each with its share of them all.
 * @param {Slice} slice
 * @param {Range} range
 */
function phasesIn({ phases, start, end }, range) {
  const clip = (/** @type {number} */ time) => Math.max(range[0], Math.min(range[1], time));
  const length = clip(end) - clip(start);
  return phases.map(({ tier, isInlined, start: from }, i) =>
    ({ tier, isInlined, share: (clip(phases[i + 1]?.start ?? end) - clip(from)) / length }));
}

/**
 * By tier: its share of the slice's time in the range.
 * @param {Slice} slice
 * @param {Range} range
 */
export function tierShares(slice, range) {
  /** @type {number[]} */
  const shares = new Array(TIER_COUNT).fill(0);
  for (const { tier, share } of phasesIn(slice, range)) shares[tier] += share;
  return shares;
}

/**
 * A box has the colour of the tier that it mostly ran in, and its lower edge shows when it ran in
 * which.
 * @param {Context} context
 * @param {Slice[]} slices  a box's `node` is an index into these
 * @param {Range} range
 * @returns {import('#viewer/views/flame_paint.js').FlameLook}
 */
function lookOf({ view, state: { chosen, query: { search } } }, slices, range) {
  const found = searchRows(view, search).rows;
  const colours = TIER_NAMES.map(tierColour);
  const rowOf = (/** @type {number} */ box) => view.rows[slices[box].row];
  return {
    name: (box) => rowOf(box).name,
    colour(box) {
      const { phases } = slices[box];
      if (phases.length === 1) return colours[phases[0].tier];
      const shares = tierShares(slices[box], range);
      return colours[shares.indexOf(Math.max(...shares))];
    },
    hatched: (box) => Number(slices[box].phases.every(({ isInlined }) => isInlined)),
    stripe: (box) => (slices[box].phases.length === 1 ? []
      : phasesIn(slices[box], range).map(({ tier, share }) => [colours[tier], share])),
    isMatch: search ? (box) => found[rowOf(box).index] === 1 : undefined,
    isChosen: (box) => chosen > 0 && rowOf(box).function === chosen,
  };
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Context} context
 * @param {object} scene
 * @param {Slices} scene.slices
 * @param {TimeWindow} scene.timeWindow
 * @param {number} scene.top  how far it is scrolled
 * @param {number} scene.height
 * @param {Slice} [scene.cursor]
 */
export function paintSlices(pen, context, { slices, timeWindow, top, height, cursor }) {
  const { range } = timeWindow;
  const [from, to] = range;
  const shown = slices.levels
    .slice(Math.floor(top / LEVEL_HEIGHT), Math.ceil((top + height) / LEVEL_HEIGHT))
    .flatMap((level) => level.filter(({ start, end }) => end > from && start < to));
  const painter = new FlamePainter(pen, lookOf(context, shown, range), timeWindow.width);
  shown.forEach((slice, node) => {
    const left = (Math.max(from, slice.start) - from) / (to - from);
    const box = { node, left, width: (Math.min(to, slice.end) - from) / (to - from) - left };
    const y = slice.depth * LEVEL_HEIGHT - top + 1;
    painter.box(box, y, false);
    if (slice === cursor) painter.outline(box, y, themeColour('text'), 2);
  });
}
