// One thread's stacks over the selected time, with the root at the top.

import { cached } from '#viewer/query/cache.js';
import { Slices } from '#viewer/query/slices.js';
import { threadWeights, tracksOf } from '#viewer/query/tracks.js';
import { LEVEL_HEIGHT } from '#viewer/views/flame_paint.js';
import { setOptions, tierLabel, whereOf, withSamples } from '#viewer/views/panel_parts.js';
import { paintSlices, tierShares } from '#viewer/views/stack_chart_paint.js';
import { rankTiers, tierSplit } from '#viewer/views/tier_split.js';
import { TimeWindow } from '#viewer/views/time_window.js';
import { wholeTime } from '#viewer/views/timeline.js';
import { createCanvas } from '#viewer/widgets/canvas.js';
import { createChooser } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, formatPercent, formatTime, printable } from '#viewer/widgets/format.js';
import { hideTooltip, showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Slice } from '#viewer/query/slices.js'
 * @import { Context, Panel } from '#viewer/types.js'
 */

const THREAD = 'chart.thread';
const MOST_THREADS_OFFERED = 500;
const STEP_PIXELS = 2;
const LEAST_DRAG_PIXELS = 4;
const KEY_PAN_SHARE = 0.2;
/** Levels in which one node has this share of the time are scrolled past at first. */
const DULL_SHARE = 0.9;
const DULL_LEVELS_SHOWN = 2;

/**
 * @param {Slices} slices
 * @returns {number} how many levels from the root are all one node
 */
function countDullLevels({ levels }) {
  const widest = levels.map((level) => {
    const times = new Map();
    for (const { node, start, end } of level) times.set(node, (times.get(node) ?? 0) + end - start);
    return Math.max(...times.values());
  });
  return Math.max(0, widest.findIndex((time) => time < DULL_SHARE * widest[0]));
}

class StackChart {
  #context;
  #window;
  #thread = 0;
  /** @type {{depth: number, time: number} | null} */
  #cursor = null;
  /** @type {{x: number, y: number, hasMoved: boolean} | null} while the button is down */
  #press = null;
  #chooser;
  #zoomOut;
  #select;
  #axis;
  #canvas;
  #scroller;
  #extent = element('div');
  #announcement = element('div.unseen', { 'aria-live': 'polite' });

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.#context = context;
    const timeWindow = this.#window = new TimeWindow(context, 'chart.zoom');
    this.#chooser = createChooser('Stacks of', (value) => setOptions(context, { [THREAD]: value }));
    this.#zoomOut = element('button', { onclick: () => timeWindow.reset() }, 'Zoom out');
    this.#select = element('button',
      { onclick: () => context.select({ times: [timeWindow.range] }) }, 'Select this time');
    this.#axis = createCanvas('Time in the stack chart',
      (pen, _, height) => timeWindow.paintAxis(pen, height));
    this.#canvas = createCanvas('Stacks over time', (pen, _, height) => this.#paint(pen, height));
    this.#scroller = element('div.scroller', {
      tabindex: 0,
      role: 'application',
      'aria-label': 'Stack chart',
      onscroll: () => this.#canvas.draw(),
      onwheel: (event) => {
        hideTooltip();
        timeWindow.onWheel(event, this.#canvas.pointOf(event).x);
      },
      onpointerdown: (event) => this.#onPress(event),
      onpointermove: (event) => this.#onMove(event),
      onpointerleave: hideTooltip,
      onblur: hideTooltip,
      onclick: (event) => this.#press?.hasMoved || this.#choose(this.#sliceAt(event)),
      ondblclick: (event) => this.#zoom(this.#sliceAt(event)),
      oncontextmenu: (event) => this.#onMenu(event),
      onkeydown: (event) => this.#onKey(event),
    }, this.#extent);
    root.append(
      element('div.toolbar', {}, this.#chooser.element, this.#zoomOut, this.#select,
        element('span.grow.cut.muted.hint', {}, 'Ctrl and the wheel zoom, and dragging pans.')),
      element('div.axis', {}, this.#axis.element),
      element('div.stack-chart', {}, this.#canvas.element, this.#scroller, this.#announcement));
  }

  update() {
    const { view } = this.#context;
    const [least, most] = wholeTime(view);
    const { times } = view.choice;
    const start = Math.max(least, times[0][0]);
    this.#window.bounds = [start, Math.max(start + 1, Math.min(most, times[times.length - 1][1]))];
    this.#zoomOut.hidden = this.#select.hidden = !this.#window.isZoomed;
    const last = this.#thread;
    this.#offerThreads();
    if (this.#thread !== last) {
      this.#cursor = null;
      const skipped = countDullLevels(this.#layOut()) - DULL_LEVELS_SHOWN;
      this.#scroller.scrollTop = skipped * LEVEL_HEIGHT;
    }
    this.#canvas.draw();
  }

  #offerThreads() {
    const { view, profile, state } = this.#context;
    const weights = threadWeights(view);
    const threads = tracksOf(view).map(({ thread }) => thread).filter((thread) => weights[thread]);
    const wanted = Number(state.options[THREAD]);
    this.#thread = threads.includes(wanted) ? wanted : threads[0] ?? 0;
    const offered = new Set([...threads.slice(0, MOST_THREADS_OFFERED), this.#thread]);
    this.#chooser.set(Array.from(offered, (thread) => {
      const { name, tid } = profile.threads[thread];
      const share = formatPercent(weights[thread], view.totals.weight);
      return [`${thread}`, `${printable(name)} (${tid}) · ${share}`];
    }), `${this.#thread}`);
  }

  #layOut() {
    const { view } = this.#context;
    const { range } = this.#window;
    this.#window.width = Math.max(1, this.#scroller.clientWidth);
    const steps = this.#window.width / STEP_PIXELS;
    const slices = cached(view, 'slices', `${this.#thread} ${range} ${steps}`,
      () => new Slices(view, this.#thread, range, steps));
    this.#extent.style.height = `${(slices.levels.length + 1) * LEVEL_HEIGHT}px`;
    return slices;
  }

  #cursorSlice() {
    return this.#cursor ? this.#layOut().at(this.#cursor.depth, this.#cursor.time) : undefined;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  #paint(pen, height) {
    const slices = this.#layOut();
    const top = Math.round(this.#scroller.scrollTop);
    this.#axis.draw();
    this.#window.paintGrid(pen, height);
    paintSlices(pen, this.#context,
      { slices, timeWindow: this.#window, top, height, cursor: this.#cursorSlice() });
  }

  /** @param {MouseEvent} event */
  #sliceAt(event) {
    const { x, y } = this.#canvas.pointOf(event);
    const depth = Math.floor((y + this.#scroller.scrollTop) / LEVEL_HEIGHT);
    return this.#layOut().at(depth, this.#window.timeAt(x));
  }

  /** @param {Slice} slice */
  #rowOf({ row }) {
    return this.#context.view.rows[row];
  }

  /**
   * @param {{clientX: number, clientY: number}} point
   * @param {Slice} slice
   */
  #describe(point, slice) {
    const { unit } = this.#context.view;
    const row = this.#rowOf(slice);
    const { range: [start, end], total, self } = this.#layOut().measure(slice);
    const shares = tierShares(slice, [slice.start, slice.end]);
    const tiers = rankTiers(shares);
    /** @type {[string, string | Node | false][]} */
    const facts = [
      ['From', this.#window.describe(start)],
      ['For', end > start && formatTime(end - start)],
      ['Total', formatAmount(total, unit)],
      ['Self', formatAmount(self, unit)],
      ['Where', whereOf(row)],
      ['Tier', tiers.length === 1 && tierLabel(tiers[0].tier)],
    ];
    showTooltip(point, printable(row.name), facts.filter(([, value]) => value),
      tiers.length > 1 && tierSplit(shares));
  }

  /** @param {PointerEvent} event */
  #onPress(event) {
    const isOnBar = this.#canvas.pointOf(event).x >= this.#window.width;
    this.#press = isOnBar ? null : { x: event.clientX, y: event.clientY, hasMoved: false };
    if (!isOnBar && event.button === 0) this.#scroller.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    const press = event.buttons === 1 && this.#press;
    const slice = !press && this.#sliceAt(event);
    if (slice) this.#describe(event, slice);
    else hideTooltip();
    if (!press) return;
    const [across, down] = [press.x - event.clientX, press.y - event.clientY];
    if (!press.hasMoved && Math.hypot(across, down) < LEAST_DRAG_PIXELS) return;
    this.#press = { x: event.clientX, y: event.clientY, hasMoved: true };
    this.#scroller.scrollTop += down;
    if (this.#window.isZoomed) this.#window.pan(across / this.#window.width);
  }

  /** @param {MouseEvent} event */
  #onMenu(event) {
    const slice = this.#sliceAt(event);
    if (!slice) return;
    event.preventDefault();
    this.#choose(slice);
    this.#context.openMenu(event, this.#rowOf(slice).function);
  }

  /** @param {Slice | undefined} slice */
  #choose(slice) {
    const [from, to] = this.#window.range;
    const middle = slice && (Math.max(from, slice.start) + Math.min(to, slice.end)) / 2;
    this.#cursor = slice ? { depth: slice.depth, time: middle ?? 0 } : null;
    this.#announcement.textContent = slice ? printable(this.#rowOf(slice).name) : '';
    this.#canvas.drawSoon();
    this.#context.go({ chosen: slice ? this.#rowOf(slice).function : 0 }, true);
  }

  /** @param {Slice | undefined} slice */
  #zoom(slice) {
    hideTooltip();
    if (slice) this.#window.show(this.#layOut().measure(slice).range);
    else this.#window.reset();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const along = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (key === 'Enter') this.#zoom(this.#cursorSlice());
    else if (key === 'Escape') this.#zoom(undefined);
    else if (along && event.shiftKey) this.#window.pan(along * KEY_PAN_SHARE);
    else if (key.startsWith('Arrow')) this.#step(key, along);
    else if (!this.#window.onKey(key, this.#cursor?.time)) return;
    event.preventDefault();
  }

  /**
   * @param {string} arrow
   * @param {number | undefined} along
   */
  #step(arrow, along) {
    const slices = this.#layOut();
    const [from, to] = this.#window.range;
    const level = (/** @type {number} */ depth) =>
      (slices.levels[depth] ?? []).filter(({ start, end }) => end > from && start < to);
    const widest = (/** @type {Slice[]} */ some) =>
      some.sort((a, b) => (b.end - b.start) - (a.end - a.start)).at(0);
    const callerOf = (/** @type {Slice} */ { depth, start }) => slices.at(depth - 1, start);
    const now = this.#cursorSlice();
    let next;
    if (!now) next = widest(level(Math.ceil(this.#scroller.scrollTop / LEVEL_HEIGHT)));
    else if (along) next = level(now.depth)[level(now.depth).indexOf(now) + along];
    else if (arrow === 'ArrowUp') next = callerOf(now);
    else next = widest(level(now.depth + 1).filter((slice) => callerOf(slice) === now));
    if (!next) return;
    this.#choose(next);
    this.#reveal(next);
  }

  /**
   * Scrolls to the slice, and shows what the pointer would.
   * @param {Slice} slice
   */
  #reveal(slice) {
    const scroller = this.#scroller;
    const y = slice.depth * LEVEL_HEIGHT;
    const least = y + 2 * LEVEL_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.max(least, Math.min(scroller.scrollTop, y - LEVEL_HEIGHT));
    const { left, top } = scroller.getBoundingClientRect();
    this.#describe({
      clientX: left + Math.max(0, this.#window.scale()(slice.start)),
      clientY: top + y - scroller.scrollTop + LEVEL_HEIGHT / 2,
    }, slice);
  }
}

/** @type {Panel} */
export const stackChartPanel = {
  id: 'chart',
  title: 'Stack chart',
  isOffered: ({ isTimeless, duration }) => !isTimeless && duration > 0,
  keys: [
    ['↑ ↓', 'To the caller or a callee'],
    ['← →', 'Along the level; with Shift, pan'],
    ['Enter', 'Zoom to the frame, as a double click does'],
    ['+ -', 'Zoom, as Ctrl and the wheel do'],
    ['Escape', 'Zoom out'],
  ],
  create: withSamples((root, context) => {
    const chart = new StackChart(root, context);
    return () => chart.update();
  }),
};
