// The bins as bars, with addresses and the names of symbols under the axis.
import { briefName, formatAddress } from '#viewer/views/histogram_names.js';
import { fitText } from '#viewer/widgets/canvas.js';
import { themeColour, tierColour } from '#viewer/widgets/colours.js';
import { formatAmount } from '#viewer/widgets/format.js';

/**
 * @import { Bin, Histogram } from '#viewer/query/histogram.js'
 * @import { AddressSymbol } from '#viewer/query/hits.js'
 * @typedef {{bin: Bin, x: number, isAfterBreak: boolean}} Bar
 * @typedef {{bars: Bar[], barWidth: number, left: number, right: number, axis: number}} Layout
 * @typedef {CanvasRenderingContext2D} Pen
 */

const [LEFT, RIGHT, TOP] = [58, 14, 14];
const LINE_HEIGHT = 16;
const NAME_LINES = 4;
const BELOW_AXIS = (NAME_LINES + 1) * LINE_HEIGHT + 18;
const WIDEST_NAME = 260;
const WIDEST_BAR = 36;
const TEXT_GAP = 10;
/** Gaps are drawn to scale while bars stay this wide; the longer ones are cut short. */
const LEAST_BAR_WIDTH = 5;

/**
 * @param {Histogram} histogram
 * @param {number} width
 * @param {number} height
 * @returns {Layout}
 */
export function layOut({ bins, binSize }, width, height) {
  const room = width - LEFT - RIGHT;
  const gaps = bins.map((bin, i) => (i === 0 ? 0 : bin.space !== bins[i - 1].space ? Infinity
    : Number((bin.start - bins[i - 1].end) / binSize)));
  const slotsWith = (/** @type {number} */ cap) =>
    gaps.reduce((sum, gap) => sum + 1 + Math.min(gap, cap), 0);
  const cap = [32, 16, 8, 4, 2].find((each) => slotsWith(each) * LEAST_BAR_WIDTH <= room) ?? 1;
  const barWidth = Math.min(WIDEST_BAR, room / slotsWith(cap));
  let slot = -1;
  const bars = bins.map((bin, i) => {
    slot += 1 + Math.min(gaps[i], cap);
    return { bin, x: LEFT + slot * barWidth, isAfterBreak: gaps[i] > cap };
  });
  return { bars, barWidth, left: LEFT, right: width - RIGHT, axis: height - BELOW_AXIS };
}

/**
 * Draws the scale, and gives the weight at its top.
 * @param {Pen} pen
 * @param {Layout} layout
 * @param {string} unit
 */
function paintScale(pen, { bars, left, right, axis }, unit) {
  const heaviest = Math.max(...bars.map(({ bin }) => bin.weight));
  const power = 10 ** Math.max(0, Math.floor(Math.log10(heaviest / 5)));
  const step = power * ([1, 2, 5].find((times) => power * times * 5 >= heaviest) ?? 10);
  const top = Math.ceil(heaviest / step) * step;
  pen.textAlign = 'right';
  for (let weight = 0; weight <= top; weight += step) {
    const y = Math.round(axis - ((axis - TOP) * weight) / top);
    pen.fillStyle = themeColour(weight ? 'grid' : 'muted');
    pen.fillRect(left, y, right - left, 1);
    pen.fillStyle = themeColour('muted');
    pen.fillText(formatAmount(weight, unit), left - 8, y);
  }
  pen.textAlign = 'left';
  return top;
}

/**
 * @param {Pen} pen
 * @param {Layout} layout
 * @param {number} top
 */
function paintBars(pen, { bars, barWidth, axis }, top) {
  for (const { bin, x, isAfterBreak } of bars) {
    /** @type {number[]} */
    const tiers = [];
    for (const { tier, weight } of bin.hits) tiers[tier] = (tiers[tier] ?? 0) + weight;
    const scale = Math.max((axis - TOP) / top, 1.5 / bin.weight);
    let y = axis;
    tiers.forEach((weight, tier) => {
      pen.fillStyle = tierColour(tier);
      pen.fillRect(x, y -= weight * scale, barWidth - (barWidth > 3 ? 1 : 0), weight * scale);
    });
    if (isAfterBreak) pen.clearRect(x - Math.min(barWidth, 6), axis, Math.min(barWidth, 6), 1);
  }
}

/**
 * @param {Pen} pen
 * @param {Layout} layout
 */
function paintAddresses(pen, { bars, axis, right }) {
  pen.fillStyle = themeColour('muted');
  let free = 0;
  for (const { bin, x } of bars) {
    const text = formatAddress(bin.start);
    const { width } = pen.measureText(text);
    if (x < free || x + width > right + RIGHT) continue;
    pen.fillRect(Math.round(x), axis, 1, 5);
    pen.fillText(text, x, axis + 12);
    free = x + width + 4 * TEXT_GAP;
  }
}

/**
 * Neighbouring bars that have the same heaviest symbol, the heaviest first.
 * @param {Layout} layout
 */
function findRuns({ bars, barWidth }) {
  /** @type {{symbol: AddressSymbol, from: number, to: number, weight: number}[]} */
  const runs = [];
  for (const { bin: { shares: [main] }, x } of bars) {
    const last = runs.at(-1);
    if (last && last.symbol === main?.symbol) {
      Object.assign(last, { to: x + barWidth, weight: last.weight + main.weight });
    } else if (main) runs.push({ ...main, from: x, to: x + barWidth });
  }
  return runs.sort((a, b) => b.weight - a.weight);
}

/**
 * Each name stands beside a mark as wide as its bars, on the first line that has room.
 * @param {Pen} pen
 * @param {Layout} layout
 */
function paintNames(pen, layout) {
  /** @type {[number, number][][]} */
  const lines = Array.from({ length: NAME_LINES }, () => []);
  const names = [];
  for (const { symbol, from, to } of findRuns(layout)) {
    const text = fitText(pen, briefName({ ...symbol, compiler: '' }),
      Math.max(WIDEST_NAME, to - from));
    const { width } = pen.measureText(text);
    const x = Math.max(0, Math.min(from, layout.right + RIGHT / 2 - width));
    const end = Math.max(to, x + width + TEXT_GAP);
    const line = lines.findIndex((taken) => taken.every(([a, b]) => end <= a || x >= b));
    if (line < 0) continue;
    lines[line].push([x, end]);
    const y = layout.axis + 24 + line * (LINE_HEIGHT + 1);
    pen.fillStyle = themeColour('border');
    pen.fillRect(Math.round(from), layout.axis + 20, 1, y - layout.axis - 20);
    pen.fillStyle = tierColour(symbol.tier);
    pen.fillRect(from, y, Math.max(2, to - from - 1), 3);
    names.push({ text, x, y, width });
  }
  pen.fillStyle = themeColour('text');
  for (const { text, x, y, width } of names) {
    pen.clearRect(x, y + 3, width, LINE_HEIGHT - 3);
    pen.fillText(text, x, y + 10);
  }
}

/**
 * @param {Pen} pen
 * @param {Layout} layout
 * @param {string} unit
 * @param {{from: number, to: number}} [band]  that stands out, in pixels
 */
export function paintPlot(pen, layout, unit, band) {
  pen.fillStyle = themeColour('chosen');
  if (band) pen.fillRect(band.from, TOP, band.to - band.from, layout.axis - TOP);
  paintBars(pen, layout, paintScale(pen, layout, unit));
  paintAddresses(pen, layout);
  paintNames(pen, layout);
}
