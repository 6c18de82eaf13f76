// The timeline's tracks of threads and processes: what each did when, and choosing among them.

import { TIER, TIER_COUNT, TIER_NAMES, isSampledByTime } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import {
  SERIES, SERIES_COUNT, binTrack, threadWeights, tracksOf, widened,
} from '#viewer/query/tracks.js';
import { tierSplit } from '#viewer/views/tier_split.js';
import { TrackList } from '#viewer/views/timeline_list.js';
import { mixColours, themeColour, tierColour } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { formatAmount, formatPercent, printable } from '#viewer/widgets/format.js';
import { showTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Track } from '#viewer/query/tracks.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Backdrop } from '#viewer/views/timeline.js'
 * @import { TimeWindow } from '#viewer/views/time_window.js'
 */

const ROW_HEIGHT = 28;
const HEADROOM = 3;
const BIN_PIXELS = 2;
/** Bins with fewer samples are averaged with their neighbours, or noise is all that shows. */
const STEADY_SAMPLES = 40;
const WIDEST_AVERAGE = 2;
const UNCHOSEN_OPACITY = 0.4;
/** Threads share one scale, from the highest point of the first few. */
const SCALING_TRACKS = 4;

/** From the bottom: as code warms up, the top layers melt away. */
const STACKING = [
  TIER.optimised, TIER.jit, TIER.precompiled, TIER.baseline, TIER.interpreter, TIER.runtime,
  TIER.native, TIER.gc, TIER.compiler, TIER.kernel, TIER.unknown, SERIES.runnable, SERIES.blocked,
];

/**
 * @param {Float32Array} bins
 * @param {number} radius
 */
function averaged(bins, radius) {
  return radius < 1 ? bins : bins.map((_, at) => {
    let [sum, weights] = [0, 0];
    for (let away = -radius; away <= radius; away++) {
      const other = at + away * SERIES_COUNT;
      if (other < 0 || other >= bins.length) continue;
      sum += bins[other] * (radius + 1 - Math.abs(away));
      weights += radius + 1 - Math.abs(away);
    }
    return sum / weights;
  });
}

/** @param {number} series */
function seriesColour(series) {
  if (series < TIER_COUNT) return tierColour(series);
  const waiting = themeColour('grid');
  return series === SERIES.blocked ? waiting : mixColours(waiting, themeColour('muted'), 0.5);
}

/** @param {Float32Array} bins */
function heightsOf(bins) {
  const heights = new Float32Array(bins.length / SERIES_COUNT);
  bins.forEach((amount, at) => {
    heights[Math.floor(at / SERIES_COUNT)] += amount;
  });
  return heights;
}

export class ThreadTracks {
  #context;
  #window;
  #cursor = 0;

  /**
   * @param {Context} context
   * @param {TimeWindow} timeWindow
   * @param {Backdrop} backdrop
   */
  constructor(context, timeWindow, backdrop) {
    this.#context = context;
    this.#window = timeWindow;
    /** @type {TrackList<Track>} */
    this.list = new TrackList(
      { role: 'listbox', 'aria-label': 'Threads', 'aria-multiselectable': 'true', tabindex: 0 },
      {
        ...backdrop,
        rowHeight: ROW_HEIGHT,
        row: (track, index) => this.#row(track, index),
        plot: (pen, track, height) => this.#plot(pen, track, height),
      });
  }

  update() {
    const tracks = tracksOf(this.#context.view);
    this.#cursor = Math.max(0, Math.min(this.#cursor, tracks.length - 1));
    this.list.scroller.setAttribute('aria-activedescendant', `track-${this.#cursor}`);
    this.list.show(tracks);
  }

  /** @param {Track} track */
  #isChosen({ thread, process }) {
    const { choice } = this.#context.view;
    return Boolean(thread ? choice.threads[thread] : choice.owners[process]);
  }

  /** @param {Track} track */
  #identify({ thread, process }) {
    const { threads, processes } = this.#context.profile;
    const { name } = thread ? threads[thread] : processes[process];
    const id = `${thread ? threads[thread].tid : processes[process].pid}`;
    return { id, name: printable(name) || (thread ? 'thread' : 'process') };
  }

  /**
   * @param {Track} track
   * @param {number} index
   */
  #row(track, index) {
    const { view, state: { query } } = this.#context;
    const weights = threadWeights(view);
    const weight = track.threads.reduce((sum, thread) => sum + weights[thread], 0);
    const { id, name } = this.#identify(track);
    const isNarrowed = query.threads.length + query.processes.length > 0;
    const row = element('div.track', {
      id: `track-${index}`,
      role: 'option',
      'aria-selected': `${isNarrowed && this.#isChosen(track)}`,
    }, element('div.label', {},
      element('span.cut', {}, name),
      element('span.id', {}, id),
      element('span.amount', {}, weight > 0 && formatPercent(weight, view.totals.weight))));
    row.classList.toggle('heading', !track.thread);
    row.classList.toggle('member', Boolean(track.isHeaded));
    row.classList.toggle('cursor', index === this.#cursor);
    return row;
  }

  /** @param {Track} track */
  #binned(track) {
    const whole = widened(this.#context.view);
    const { range, width } = this.#window;
    const count = Math.max(1, Math.round(width / BIN_PIXELS));
    /** @type {Map<Track, {bins: Float32Array, heights: Float32Array}>} */
    const known = cached(whole, 'bins', `${range} ${count}`, () => new Map());
    let binned = known.get(track);
    if (!binned) {
      const perBin = isSampledByTime(whole.event)
        ? (range[1] - range[0]) / count / whole.event.period : Infinity;
      const radius = perBin < 1 ? 0 : Math.min(WIDEST_AVERAGE, Math.floor(STEADY_SAMPLES / perBin));
      const bins = averaged(binTrack(whole, track, range, count), radius);
      known.set(track, binned = { bins, heights: heightsOf(bins) });
    }
    return binned;
  }

  /**
   * The amount that fills the track's height.
   * @param {Track} track
   */
  #fullScale(track) {
    const highest = (/** @type {Track} */ other) => Math.max(...this.#binned(other).heights);
    const alike = this.list.items.filter(({ thread }) => !thread === !track.thread);
    const most = Math.max(...[track, ...alike.slice(0, SCALING_TRACKS)].map(highest));
    return track.thread && isSampledByTime(this.#context.view.event) ? Math.min(1, most) : most;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Track} track
   * @param {number} height
   */
  #plot(pen, track, height) {
    const { bins, heights } = this.#binned(track);
    const { left, width } = this.#window;
    const full = this.#fullScale(track);
    const floor = height - 1;
    // What is there at all is at least a pixel high.
    const scales = heights.map((sum) =>
      Math.max(1 / sum, (floor - HEADROOM) / Math.max(full, sum)));
    const reached = new Float32Array(heights.length);
    const ratio = devicePixelRatio;
    const edge = (/** @type {number} */ bin) =>
      Math.round((left + (bin * width) / heights.length) * ratio) / ratio;
    const layers = STACKING.map((series) => {
      const outline = new Path2D();
      for (let bin = 0; bin < heights.length; bin++) {
        const amount = bins[bin * SERIES_COUNT + series];
        if (!amount) continue;
        const top = (reached[bin] += amount) * scales[bin];
        outline.rect(edge(bin), floor - top, edge(bin + 1) - edge(bin), top);
      }
      return { series, outline };
    });
    // Each layer reaches the floor, and the lower ones cover it, so no seam shows between them.
    for (const { series, outline } of layers.reverse()) {
      pen.fillStyle = seriesColour(series);
      pen.fill(outline);
    }
    if (this.#isChosen(track)) return;
    pen.globalAlpha = 1 - UNCHOSEN_OPACITY;
    pen.fillStyle = themeColour('background');
    pen.fillRect(left, 0, width, floor);
  }

  /**
   * @param {MouseEvent} point
   * @param {number} index
   * @param {number} x
   */
  describe(point, index, x) {
    const track = this.list.items[index];
    const { view, profile } = this.#context;
    const { id, name } = this.#identify(track);
    const { name: program, pid, command } = profile.processes[track.process];
    const { role } = profile.threads[track.thread];
    /** @type {[string, string][]} */
    const facts = [track.thread
      ? ['Process', `${printable(program)} (${pid})`] : ['Command', printable(command)]];
    if (role) facts.push(['Works for', TIER_NAMES[role]]);
    if (x < this.#window.left) {
      return showTooltip(point, `${name} (${id})`, facts,
        element('p.muted', {}, 'Click to choose it alone, or with Ctrl to add it.'));
    }
    const { bins, heights } = this.#binned(track);
    const share = (x - this.#window.left) / this.#window.width;
    const bin = Math.min(heights.length - 1, Math.floor(share * heights.length));
    const amounts = Array.from(bins.subarray(bin * SERIES_COUNT, (bin + 1) * SERIES_COUNT));
    const tiers = amounts.slice(0, TIER_COUNT);
    const running = tiers.reduce((a, b) => a + b);
    const ofTime = (/** @type {number} */ part) =>
      `${Math.round(100 * Math.min(part, track.threads.length))}% of the time`;
    facts.push(['At', this.#window.describe(this.#window.timeAt(x))]);
    facts.push(isSampledByTime(view.event)
      ? ['Running', ofTime(running)] : ['Here', formatAmount(running, view.unit)]);
    if (amounts[SERIES.runnable]) facts.push(['Runnable', ofTime(amounts[SERIES.runnable])]);
    if (amounts[SERIES.blocked]) facts.push(['Blocked', ofTime(amounts[SERIES.blocked])]);
    return showTooltip(point, `${name} (${id})`, facts,
      running > 0 && tierSplit(tiers.map((amount) => amount / running)));
  }

  /**
   * Choosing what alone is chosen chooses all again.
   * @param {number} index
   * @param {boolean} adds  to what is chosen, or takes from it
   */
  choose(index, adds) {
    const track = this.list.items[index];
    const { query } = this.#context.state;
    const field = track.thread ? 'threads' : 'processes';
    const { id } = this.#identify(track);
    const chosen = query[field].length === 0 ? [] : this.list.items
      .filter((item) => !item.thread === !track.thread && this.#isChosen(item))
      .map((item) => this.#identify(item).id);
    const rest = [...new Set(chosen)].filter((word) => word !== id);
    const isUndone = chosen.includes(id) && (adds || rest.length === 0);
    this.#cursor = index;
    const words = [...(adds ? rest : []), ...(isUndone ? [] : [id])];
    this.#context.select({ threads: [], processes: [], [field]: words });
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it is one of the list's
   */
  onKey(key) {
    const { items, pageRows } = this.list;
    const move = {
      ArrowUp: -1, ArrowDown: 1, PageUp: -pageRows, PageDown: pageRows, Home: -Infinity,
      End: Infinity,
    }[key];
    if (items.length === 0 || (!move && key !== 'Enter' && key !== ' ')) return false;
    if (!move) this.choose(this.#cursor, key === ' ');
    this.#cursor = Math.max(0, Math.min(this.#cursor + (move ?? 0), items.length - 1));
    this.list.reveal(this.#cursor);
    this.update();
    return true;
  }
}
