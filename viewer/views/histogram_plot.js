// The bins as bars, with addresses and the names of symbols under the axis. Drag to choose some.
import { baseName } from '#viewer/data/profile.js';
import { createCanvas, fitText } from '#viewer/widgets/canvas.js';
import { themeColour, tierColour } from '#viewer/widgets/colours.js';
import {
  formatAmount, formatPercent, formatSize, printable,
} from '#viewer/widgets/format.js';
import { shortName } from '#viewer/widgets/names.js';
import { hideTooltip, showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Bin, Histogram } from '#viewer/query/histogram.js'
 * @import { AddressSymbol } from '#viewer/query/hits.js'
 * @import { View } from '#viewer/query/view.js'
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
const LEAST_DRAG = 4;
const SHARES_IN_TOOLTIP = 6;

/** @param {bigint} address */
export function formatAddress(address) {
  return `0x${address.toString(16)}`;
}

/**
 * @param {AddressSymbol} symbol
 * @param {bigint} [address]  inside it
 */
export function symbolName({ kind, name, inside, compiler, start }, address) {
  const offset = address !== undefined && start !== undefined && address > start
    ? `+${formatAddress(address - start)}` : '';
  return printable((inside && `${inside}:`) + (kind === 'module' ? baseName(name) : name) + offset +
    (compiler && ` [${compiler}]`));
}

/**
 * Without its package.
 * @param {AddressSymbol} symbol
 * @param {bigint} [address]  inside it
 */
export function briefName(symbol, address) {
  const isFunction = symbol.kind !== 'module' && !symbol.inside;
  return symbolName(isFunction ? { ...symbol, name: shortName(symbol.name) } : symbol, address);
}

/**
 * @param {Histogram} histogram
 * @param {number} width
 * @param {number} height
 * @returns {Layout}
 */
function layOut({ bins, binSize }, width, height) {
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
 * @param {PointerEvent} event
 * @param {Bin} bin
 * @param {Histogram} histogram
 * @param {string} unit
 */
function describe(event, { start, end, weight, shares }, histogram, unit) {
  const size = end - start > 1n ? `, ${formatSize(Number(end - start))}` : '';
  showTooltip(event, formatAddress(start) + size, [
    [formatAmount(weight, unit), `${formatPercent(weight, histogram.weight)} of the range`],
    ...shares.slice(0, SHARES_IN_TOOLTIP).map((share) => /** @type {[string, string]} */ (
      [formatAmount(share.weight, unit), symbolName(share.symbol, start)])),
  ]);
}

/**
 * @param {(bin: Bin) => void} onPick  by a click
 * @param {(bins: Bin[]) => void} onZoom  by a drag or a double click
 */
export function createPlot(onPick, onZoom) {
  /** @type {{view: View, histogram: Histogram} | undefined} */
  let shown;
  /** @type {Layout | undefined} */
  let layout;
  /** @type {Bin | undefined} */
  let picked;
  /** @type {{from: number, to: number} | undefined} */
  let drag;

  const plot = createCanvas('Samples by address, as in the table', (pen, width, height) => {
    layout = shown?.histogram.bins.length ? layOut(shown.histogram, width, height) : undefined;
    if (!shown || !layout) return;
    const x = layout.bars.find(({ bin }) => bin === picked)?.x;
    const band = drag ?? (x === undefined ? undefined : { from: x - 1, to: x + layout.barWidth });
    pen.fillStyle = themeColour('chosen');
    if (band) pen.fillRect(band.from, TOP, band.to - band.from, layout.axis - TOP);
    paintBars(pen, layout, paintScale(pen, layout, shown.view.unit));
    paintAddresses(pen, layout);
    paintNames(pen, layout);
  });

  /** @type {(a: number, b?: number) => Bin[]} */
  const binsAt = (a, b = a) => (layout?.bars ?? [])
    .filter(({ x }) => x <= Math.max(a, b) && x + (layout?.barWidth ?? 0) > Math.min(a, b))
    .map(({ bin }) => bin);

  const { canvas } = plot;
  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = { from: plot.pointOf(event).x, to: plot.pointOf(event).x };
  });
  canvas.addEventListener('pointermove', (event) => {
    const { x } = plot.pointOf(event);
    const [bin] = binsAt(x);
    if (shown && bin && !drag) describe(event, bin, shown.histogram, shown.view.unit);
    else hideTooltip();
    if (!drag) return;
    drag.to = x;
    plot.drawSoon();
  });
  canvas.addEventListener('pointerup', () => {
    if (!drag) return;
    const bins = binsAt(drag.from, drag.to);
    if (bins.length > 0 && Math.abs(drag.to - drag.from) >= LEAST_DRAG) onZoom(bins);
    else if (bins.length > 0) onPick(bins[0]);
  });
  canvas.addEventListener('lostpointercapture', () => {
    drag = undefined;
    plot.drawSoon();
  });
  canvas.addEventListener('dblclick', (event) => {
    const bins = binsAt(plot.pointOf(event).x);
    if (bins.length > 0) onZoom(bins);
  });
  canvas.addEventListener('pointerleave', hideTooltip);

  return {
    element: plot.element,
    /** @type {(view: View, histogram: Histogram) => void} */
    show(view, histogram) {
      shown = { view, histogram };
      hideTooltip();
      plot.draw();
    },
    /** @param {Bin | undefined} bin */
    pick(bin) {
      picked = bin;
      plot.draw();
    },
  };
}
