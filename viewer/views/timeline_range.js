// The selected time in the timeline: how it is drawn, dragged, and moved by keys.

import { mergeTimes } from '#viewer/query/choice.js';
import { themeColour } from '#viewer/widgets/colours.js';
import { formatTime } from '#viewer/widgets/format.js';

/**
 * @import { Context } from '#viewer/types.js'
 * @import { Range, TimeWindow } from '#viewer/views/time_window.js'
 */

const GRIP_PIXELS = 4;
const VEIL_OPACITY = 0.62;
const BADGE = { padding: 6, margin: 3, radius: 4 };
/** Of the window. */
const FIRST_SHARE = 0.1;
const KEY_SHARE = 0.025;

export class TimeSelection {
  #context;
  #window;
  /** @type {{anchor: number, reached: number, others: Range[]} | null} */
  #drag = null;

  /**
   * @param {Context} context
   * @param {TimeWindow} timeWindow
   */
  constructor(context, timeWindow) {
    this.#context = context;
    this.#window = timeWindow;
  }

  /** @returns {Range[]} in order and apart, within the bounds; none if all time is selected */
  get ranges() {
    const drag = this.#drag;
    const [least, most] = this.#window.bounds;
    /** @type {Range[]} */
    const all = drag
      ? [...drag.others, [Math.min(drag.anchor, drag.reached), Math.max(drag.anchor, drag.reached)]]
      : this.#context.state.query.times;
    return (all.length > 0 ? mergeTimes(all) : [])
      .map(([start, end]) => /** @type {Range} */ ([Math.max(start, least), Math.min(end, most)]))
      .filter(([start, end]) => start < end);
  }

  /** @returns {Range | undefined} from the start of the first to the end of the last */
  get hull() {
    const { ranges } = this;
    return ranges.length > 0 ? [ranges[0][0], ranges[ranges.length - 1][1]] : undefined;
  }

  get isDragged() {
    return this.#drag !== null;
  }

  /**
   * The range that has an edge there, and its other edge.
   * @param {number} x
   */
  gripAt(x) {
    const xOf = this.#window.scale();
    return this.ranges
      .flatMap((range, index) => [0, 1].map((side) =>
        ({ index, away: Math.abs(xOf(range[side]) - x), anchor: range[1 - side] })))
      .find(({ away }) => away <= GRIP_PIXELS);
  }

  /**
   * @param {number} x
   * @param {boolean} adds  another range
   */
  startDrag(x, adds) {
    const grip = this.gripAt(x);
    const reached = this.#window.round(this.#window.timeAt(x));
    const others = grip || adds ? this.ranges.filter((_, i) => i !== grip?.index) : [];
    this.#drag = { anchor: grip?.anchor ?? reached, reached, others };
  }

  /** @param {number} x */
  dragTo(x) {
    if (this.#drag) this.#drag.reached = this.#window.round(this.#window.timeAt(x));
  }

  /** @param {boolean} isKept */
  endDrag(isKept) {
    const times = this.ranges;
    if (this.#drag && isKept) this.#context.select({ times });
    this.#drag = null;
  }

  /**
   * Moves the selection, or only its end. With none, selects the window's first part.
   * @param {number} direction  1 or -1
   * @param {boolean} onlyEnd
   */
  nudge(direction, onlyEnd) {
    const timeWindow = this.#window;
    const { range: [from, to], bounds: [least, most] } = timeWindow;
    const { hull } = this;
    let [start, end] = hull ?? [from, from + FIRST_SHARE * (to - from)];
    const step = hull ? direction * KEY_SHARE * (to - from) : 0;
    const shift = onlyEnd ? 0 : Math.max(least - start, Math.min(step, most - end));
    start = timeWindow.round(start + shift);
    end = timeWindow.round(end + (onlyEnd ? step : shift));
    if (start >= end) return;
    const { query } = this.#context.state;
    this.#context.go({ query: { ...query, times: [[start, end]] } }, Boolean(hull));
    if (end > to || end < from) timeWindow.pan(direction * KEY_SHARE);
  }

  /** @returns {Range[]} the selected ranges that are in sight, in pixels */
  #spans() {
    const { left, width } = this.#window;
    const xOf = this.#window.scale();
    const place = (/** @type {number} */ time) =>
      Math.round(Math.max(left, Math.min(left + width, xOf(time))));
    return this.ranges.map(([start, end]) => [place(start), place(end)]);
  }

  /**
   * Veils what is not selected.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  paintVeil(pen, height) {
    const spans = this.#spans();
    if (spans.length === 0) return;
    const { left, width } = this.#window;
    const edges = [left, ...spans.flat(), left + width];
    pen.fillStyle = themeColour('background');
    pen.globalAlpha = VEIL_OPACITY;
    for (let i = 0; i < edges.length; i += 2) {
      pen.fillRect(edges[i], 0, edges[i + 1] - edges[i], height);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = themeColour('accent');
    for (const x of spans.flat()) {
      if (x > left && x < left + width) pen.fillRect(x, 0, 1, height);
    }
  }

  /**
   * Marks each range on the axis, with its length.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  paintBadges(pen, height) {
    const { ranges } = this;
    const { left, width } = this.#window;
    this.#spans().forEach(([from, to], i) => {
      if (to <= left || from >= left + width) return;
      pen.fillStyle = themeColour('bar');
      pen.fillRect(from, 0, to - from + 1, height);
      const text = `‹ ${formatTime(ranges[i][1] - ranges[i][0])} ›`;
      const size = pen.measureText(text).width + 2 * BADGE.padding;
      const x = Math.max(left, Math.min((from + to - size) / 2, left + width - size));
      pen.fillStyle = themeColour('accent');
      pen.beginPath();
      pen.roundRect(x, BADGE.margin, size, height - 2 * BADGE.margin, BADGE.radius);
      pen.fill();
      pen.fillStyle = themeColour('on-accent');
      pen.fillText(text, x + BADGE.padding, height / 2 + 1);
    });
  }
}
