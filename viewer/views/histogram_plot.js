// The histogram's plot under the pointer: a click picks a bin, and a drag chooses several.
import { formatAddress, symbolName } from '#viewer/views/histogram_names.js';
import { layOut, paintPlot } from '#viewer/views/histogram_paint.js';
import { createCanvas } from '#viewer/widgets/canvas.js';
import { formatAmount, formatPercent, formatSize } from '#viewer/widgets/format.js';
import { hideTooltip, showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Bin, Histogram } from '#viewer/query/histogram.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Layout } from '#viewer/views/histogram_paint.js'
 */

const LEAST_DRAG = 4;
const SHARES_IN_TOOLTIP = 6;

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
    paintPlot(pen, layout, shown.view.unit, band);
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
