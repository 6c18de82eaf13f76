// The stretch of time that a panel shows, kept in one of its options, and the axis above it.

import { themeColour } from '#viewer/widgets/colours.js';

/**
 * @import { Context } from '#viewer/types.js'
 * @typedef {[number, number]} Range
 */

const SHORTEST_NS = 1000;
const KEY_ZOOM = 2;
const WHEEL_PIXELS_TO_DOUBLE = 160;
const LEAST_TICK_PIXELS = 84;
const TICK_HEIGHT = 5;

export class TimeWindow {
  /** @type {Range} all that there is to show */
  bounds = [0, 1];
  /** Where the window lies in its canvas. */
  left = 0;
  width = 1;
  #context;
  #option;

  /**
   * @param {Context} context
   * @param {string} option
   */
  constructor(context, option) {
    this.#context = context;
    this.#option = option;
  }

  /** @returns {Range} */
  get range() {
    const [, ...ends] = /^(\d+)-(\d+)$/.exec(this.#context.state.options[this.#option] ?? '') ?? [];
    const start = Math.max(Number(ends[0]), this.bounds[0]);
    const end = Math.min(Number(ends[1]), this.bounds[1]);
    return start < end ? [start, end] : this.bounds;
  }

  get isZoomed() {
    const [start, end] = this.range;
    return start > this.bounds[0] || end < this.bounds[1];
  }

  /**
   * Gives the place of a time, while the window stays as it is.
   * @returns {(time: number) => number}
   */
  scale() {
    const [start, end] = this.range;
    return (time) => this.left + ((time - start) / (end - start)) * this.width;
  }

  /** @param {number} x  beyond the window's edges, it counts as the edge */
  timeAt(x) {
    const [start, end] = this.range;
    return start + Math.min(1, Math.max(0, (x - this.left) / this.width)) * (end - start);
  }

  /**
   * To as few digits as a pixel tells, so that a command stays short. The bounds stay exact.
   * @param {number} time
   */
  round(time) {
    const [start, end] = this.range;
    const unit = 10 ** Math.max(0, Math.floor(Math.log10((end - start) / this.width)));
    if (time >= this.bounds[1]) return this.bounds[1];
    return Math.max(this.bounds[0], Math.round(time / unit) * unit);
  }

  /**
   * @param {Range} range  it is moved to lie within the bounds
   * @param {boolean} [isPassing]  one of many small changes, and no step of the history
   */
  show([start, end], isPassing = false) {
    const [least, most] = this.bounds;
    const length = Math.max(SHORTEST_NS, Math.round(end - start));
    const from = Math.round(Math.max(least, Math.min(start, most - length)));
    const value = length < most - least ? `${from}-${from + length}` : '';
    const options = { ...this.#context.state.options, [this.#option]: value };
    this.#context.go({ options }, isPassing);
  }

  reset() {
    if (this.isZoomed) this.show(this.bounds);
  }

  /** @param {number} share  of the window's length; to the right, if positive */
  pan(share) {
    const [start, end] = this.range;
    this.show([start + share * (end - start), end + share * (end - start)], true);
  }

  /**
   * @param {number} factor  by which the window grows
   * @param {number} still  the time that stays where it is
   */
  #zoom(factor, still) {
    const [start, end] = this.range;
    if (factor < 1 && end - start <= SHORTEST_NS) return;
    this.show([still + (start - still) * factor, still + (end - still) * factor], true);
  }

  /**
   * With Control, as a pinch has it too, the wheel zooms; sideways or with Shift, it pans.
   * @param {WheelEvent} event
   * @param {number} x
   */
  onWheel(event, x) {
    const { deltaX, deltaY } = event;
    const isSideways = Math.abs(deltaX) > Math.abs(deltaY);
    const factor = 2 ** (deltaY / WHEEL_PIXELS_TO_DOUBLE);
    if (event.ctrlKey || event.metaKey) this.#zoom(factor, this.timeAt(x));
    else if (isSideways || event.shiftKey) this.pan((isSideways ? deltaX : deltaY) / this.width);
    else return;
    event.preventDefault();
  }

  /**
   * @param {string} key
   * @param {number} [still]  a time to zoom around
   * @returns {boolean} whether it is one that zooms
   */
  onKey(key, still = NaN) {
    const factor = { '+': 1 / KEY_ZOOM, '=': 1 / KEY_ZOOM, '-': KEY_ZOOM }[key];
    const [start, end] = this.range;
    if (factor) this.#zoom(factor, still >= start && still <= end ? still : (start + end) / 2);
    return Boolean(factor);
  }

  /** @returns {{x: number, label: string}[]} */
  ticks() {
    const [start, end] = this.range;
    const least = Math.max(1, ((end - start) / this.width) * LEAST_TICK_PIXELS);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
    const xOf = this.scale();
    const ticks = [];
    // Beyond 2 ** 53, which a damaged profile's times may be, `n` would not grow.
    for (let n = Math.ceil(start / step); n * step < end && ticks.length < this.width; n++) {
      ticks.push({ x: Math.round(xOf(n * step)), label: formatMoment(n * step, step, end) });
    }
    return ticks;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  paintAxis(pen, height) {
    for (const { x, label } of this.ticks()) {
      pen.fillStyle = themeColour('muted');
      const fits = x + TICK_HEIGHT + pen.measureText(label).width < this.left + this.width;
      if (fits) pen.fillText(label, x + TICK_HEIGHT, height / 2 + 1);
      pen.fillStyle = themeColour('border');
      pen.fillRect(x, TICK_HEIGHT, 1, height);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  paintGrid(pen, height) {
    pen.fillStyle = themeColour('grid');
    for (const { x } of this.ticks()) pen.fillRect(x, 0, 1, height);
  }

  /**
   * As precisely as a pixel tells.
   * @param {number} time
   */
  describe(time) {
    const [start, end] = this.range;
    return formatMoment(time, (end - start) / this.width, end);
  }
}

/**
 * @param {number} time
 * @param {number} precision
 * @param {number} latest  of those that are shown together, and so share a unit
 */
function formatMoment(time, precision, latest) {
  const [digits, unit] = latest > 1e9 ? [9, 's'] : [6, 'ms'];
  const decimals = Math.min(digits, Math.max(0, digits - Math.floor(Math.log10(precision))));
  return `${(time / 10 ** digits).toFixed(decimals)} ${unit}`;
}
