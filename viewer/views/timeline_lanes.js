// The timeline's lanes of markers and counters.

import { bisect } from '#viewer/data/lists.js';
import { lanesOf } from '#viewer/query/lanes.js';
import { TrackList } from '#viewer/views/timeline_list.js';
import { themeColour, tierColour } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, formatCount, formatTime, printable } from '#viewer/widgets/format.js';
import { hideTooltip, showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Lane } from '#viewer/query/lanes.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Backdrop } from '#viewer/views/timeline.js'
 * @import { TimeWindow } from '#viewer/views/time_window.js'
 */

const ROW_HEIGHT = 18;
const MARGIN = 4;
const REACH_PIXELS = 3;
/** A pixel's opacity grows with the markers that it holds. */
const OPACITY = { first: 0.8, further: 0.12 };
const AREA_OPACITY = 0.18;

/**
 * @param {number} value
 * @param {string} unit
 */
function formatReading(value, unit) {
  const amount = formatAmount(value, unit);
  return /\d$/.test(amount) ? printable(`${amount} ${unit}`.trim()) : amount;
}

export class Lanes {
  #context;
  #window;

  /**
   * @param {Context} context
   * @param {TimeWindow} timeWindow
   * @param {Backdrop} backdrop
   */
  constructor(context, timeWindow, backdrop) {
    this.#context = context;
    this.#window = timeWindow;
    /** @type {TrackList<Lane>} */
    this.list = new TrackList({ role: 'list', 'aria-label': 'Markers and counters' }, {
      ...backdrop,
      rowHeight: ROW_HEIGHT,
      row: (lane) => this.#row(lane),
      plot: (pen, lane, height) => (lane.kind === 'markers'
        ? this.#plotMarkers(pen, lane, height) : this.#plotCounter(pen, lane, height)),
    });
  }

  /** A collection stops threads that are not its own, so the choice of threads hides no lane. */
  update() {
    const { profile, view } = this.#context;
    this.list.show(lanesOf(profile).filter(({ process }) => view.choice.owners[process]));
  }

  /** @param {Lane} lane */
  #row(lane) {
    const { processes } = this.#context.profile;
    const hasSeveral = this.list.items.some(({ process }) => process !== lane.process);
    return element('div.track.lane', { role: 'listitem' }, element('div.label', {},
      element('span.cut', {}, printable(lane.title)),
      element('span.id', {}, hasSeveral && `${processes[lane.process].pid}`),
      element('span.amount', {}, this.#summary(lane)[1])));
  }

  /**
   * Of the whole recording. The program's intervals may nest, so their times are not added up.
   * @param {Lane} lane
   * @returns {[string, string]}
   */
  #summary(lane) {
    const { readings, markers } = this.#context.profile;
    const { kind, tier, items } = lane;
    if (kind === 'counter') {
      return ['Highest', formatReading(this.#extremes(lane).most, readings.unit[items[0]])];
    }
    const took = items.reduce((sum, item) => sum + markers.duration[item], 0);
    return tier && took ? ['In all', formatTime(took)] : ['Markers', formatCount(items.length)];
  }

  /** @param {Lane} lane */
  #extremes({ items }) {
    const { value } = this.#context.profile.readings;
    let [least, most] = [Infinity, -Infinity];
    for (const item of items) {
      least = Math.min(least, value[item]);
      most = Math.max(most, value[item]);
    }
    return { least, most };
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {number} height
   */
  #plotMarkers(pen, { items, tier }, height) {
    const { time, duration } = this.#context.profile.markers;
    const { left, width } = this.#window;
    const xOf = this.#window.scale();
    const changes = new Int32Array(Math.ceil(width) + 1);
    for (const item of items) {
      const from = Math.floor(xOf(time[item]) - left);
      const to = Math.max(from + 1, Math.round(xOf(time[item] + duration[item]) - left));
      if (to <= 0 || from >= width) continue;
      changes[Math.max(0, from)]++;
      changes[Math.min(changes.length - 1, to)]--;
    }
    pen.fillStyle = tier ? tierColour(tier) : themeColour('accent');
    for (let x = 0, held = changes[0]; x < width; held += changes[++x]) {
      pen.globalAlpha = Math.min(1, OPACITY.first + OPACITY.further * (held - 1));
      if (held) pen.fillRect(left + x, MARGIN, 1, height - 2 * MARGIN);
    }
  }

  /**
   * A value holds until the next, or until its process ends.
   * @param {CanvasRenderingContext2D} pen
   * @param {Lane} lane
   * @param {number} height
   */
  #plotCounter(pen, lane, height) {
    const { readings: { time, value }, processes } = this.#context.profile;
    const { left, width } = this.#window;
    const { least, most } = this.#extremes(lane);
    const [low, high] = [Math.min(0, least), Math.max(0, most)];
    const yOf = (/** @type {number} */ amount) =>
      height - 1.5 - ((amount - low) / (high - low || 1)) * (height - MARGIN);
    const scale = this.#window.scale();
    const xOf = (/** @type {number} */ at) => Math.max(left, Math.min(left + width, scale(at)));
    const line = new Path2D();
    const [start, end] = this.#window.range;
    const first = Math.max(0, this.#readingAt(lane, start));
    const shown = lane.items.slice(first, this.#readingAt(lane, end) + 1);
    if (shown.length === 0) return;
    let x = xOf(time[shown[0]]);
    shown.forEach((item, i) => {
      line.lineTo(x, yOf(value[item]));
      x = Math.max(x, xOf(i + 1 < shown.length ? time[shown[i + 1]] : processes[lane.process].end));
      line.lineTo(x, yOf(value[item]));
    });
    pen.strokeStyle = pen.fillStyle = themeColour('accent');
    pen.stroke(line);
    line.lineTo(x, yOf(0));
    line.lineTo(xOf(time[shown[0]]), yOf(0));
    pen.globalAlpha = AREA_OPACITY;
    pen.fill(line);
  }

  /**
   * The place in the lane of the reading that holds at a time, or -1.
   * @param {Lane} lane
   * @param {number} moment
   */
  #readingAt({ items }, moment) {
    const { time } = this.#context.profile.readings;
    return bisect(0, items.length, (i) => time[items[i]] <= moment) - 1;
  }

  /**
   * The nearest; and of those under the pointer the latest, which is the innermost.
   * @param {Lane} lane
   * @param {number} x
   */
  #markerAt({ kind, items }, x) {
    const { time, duration } = this.#context.profile.markers;
    const xOf = this.#window.scale();
    let [found, nearest] = [-1, REACH_PIXELS];
    for (const item of kind === 'markers' && x >= this.#window.left ? items : []) {
      const away = Math.max(0, xOf(time[item]) - x, x - xOf(time[item] + duration[item]));
      if (away <= nearest) [found, nearest] = [item, away];
    }
    return found;
  }

  /**
   * @param {MouseEvent} point
   * @param {number} index
   * @param {number} x
   */
  describe(point, index, x) {
    const lane = this.list.items[index];
    const { markers, readings, contexts, threads, processes } = this.#context.profile;
    const { name, pid } = processes[lane.process];
    const marker = this.#markerAt(lane, x);
    const moment = this.#window.timeAt(x);
    /** @type {[string, string][]} */
    const facts = [['Process', `${printable(name)} (${pid})`]];
    if (x < this.#window.left) {
      showTooltip(point, printable(lane.title), [...facts, this.#summary(lane)]);
    } else if (marker >= 0) {
      const thread = threads[contexts[markers.context[marker]].thread];
      const owner = `${printable(thread.name)} (${thread.tid})`;
      if (!thread.isWholeProcess) facts.push(['Thread', owner]);
      facts.push(['At', this.#window.describe(markers.time[marker])]);
      if (markers.duration[marker]) facts.push(['Took', formatTime(markers.duration[marker])]);
      showTooltip(point, printable(markers.name[marker]), facts,
        markers.text[marker] && element('p', {}, printable(markers.text[marker])));
    } else if (lane.kind === 'counter' && this.#readingAt(lane, moment) >= 0) {
      const item = lane.items[this.#readingAt(lane, moment)];
      facts.push(['At', this.#window.describe(moment)],
        ['Value', formatReading(readings.value[item], readings.unit[item])]);
      showTooltip(point, printable(lane.title), facts);
    } else {
      hideTooltip();
    }
  }

  /**
   * Selects the time of the marker there, if it is an interval.
   * @param {number} index
   * @param {number} x
   */
  choose(index, x) {
    const { time, duration } = this.#context.profile.markers;
    const marker = this.#markerAt(this.list.items[index], x);
    if (marker < 0 || !duration[marker]) return;
    this.#context.select({ times: [[time[marker], time[marker] + duration[marker]]] });
  }
}
