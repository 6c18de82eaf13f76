// The threads of the timeline, and what each did when.
import { listsByKey } from '#viewer/data/lists.js';
import {
  CONTEXT_FLAG, STATE_BLOCKED, TIER_COUNT, isSampledByTime, sampleCount, samplePeriod,
} from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { columnsOf } from '#viewer/query/columns.js';
import { runsOf, samplesNear } from '#viewer/query/runs.js';
import { pairsOf } from '#viewer/query/selection.js';
import { makeView } from '#viewer/query/view.js';

/** @import { View } from '#viewer/query/view.js' */

/**
 * @typedef {object} Track
 * @property {number} process
 * @property {number} thread  0 for the heading of a process
 * @property {number[]} threads  that it adds up
 * @property {number} awake  samples that were not blocked
 * @property {boolean} [isHeaded]  it lies beneath its process
 */

/** After the tiers, which only running samples count under. */
export const SERIES = { runnable: TIER_COUNT, blocked: TIER_COUNT + 1 };
export const SERIES_COUNT = TIER_COUNT + 2;

/** One process gets a heading only if it has too many threads to take in. */
const MOST_THREADS_UNHEADED = 24;

/**
 * The view with every thread and all time, from which those are chosen.
 * @param {View} view
 */
export function widened({ profile, query }) {
  return makeView(profile, { ...query, processes: [], threads: [], times: [], noIdle: false });
}

/**
 * @param {Track} a
 * @param {Track} b
 */
function busiestFirst(a, b) {
  return b.awake - a.awake || a.threads[0] - b.threads[0];
}

/**
 * @param {View} view
 * @returns {Track[]}
 */
function listThreads(view) {
  const { samples, threads } = view.profile;
  const { order, first } = runsOf(view);
  const { state } = columnsOf(view.profile);
  return threads.flatMap(({ process }, thread) => {
    let awake = 0;
    for (let at = first[thread]; at < first[thread + 1]; at++) {
      const sample = order[at];
      if (state[samples.context[sample]] !== STATE_BLOCKED) awake += sampleCount(samples, sample);
    }
    return first[thread] < first[thread + 1] ? { process, thread, threads: [thread], awake } : [];
  });
}

/**
 * Those that have samples of the view's event, whatever else it chooses. In each process, the
 * program's busiest thread comes before the runtime's.
 * @param {View} view
 * @returns {Track[]}
 */
export function tracksOf(view) {
  return cached(view.profile, 'tracks', `${view.choice.event}`, () => {
    const all = listThreads(view).sort(busiestFirst);
    const byProcess = listsByKey(all, ({ process }) => process);
    const isHeaded = byProcess.size > 1 || all.length > MOST_THREADS_UNHEADED;
    return Array.from(byProcess, ([process, own]) => {
      const leader = own.find(({ thread }) => !view.profile.threads[thread].role) ?? own[0];
      const awake = own.reduce((sum, track) => sum + track.awake, 0);
      const heading = { process, thread: 0, threads: own.map(({ thread }) => thread), awake };
      return { heading, own: [leader, ...own.filter((track) => track !== leader)] };
    })
      .sort((a, b) => busiestFirst(a.heading, b.heading))
      .flatMap(({ heading, own }) => (isHeaded && own.length > 1
        ? [heading, ...own.map((track) => ({ ...track, isHeaded }))] : own));
  });
}

/**
 * By thread.
 * @param {View} view
 */
export function threadWeights(view) {
  return cached(view, 'threads', '', () => {
    const { groups, profile } = view;
    const { thread } = columnsOf(profile);
    const weights = new Float64Array(profile.threads.length);
    for (let i = 0; i < groups.count; i++) weights[thread[groups.context[i]]] += groups.weight[i];
    return weights;
  });
}

/**
 * @param {Float32Array} bins
 * @param {number} series
 * @param {number} from  in bins
 * @param {number} to
 */
function cover(bins, series, from, to) {
  const end = Math.min(to, bins.length / SERIES_COUNT);
  for (let bin = Math.max(0, Math.floor(from)); bin < end; bin++) {
    bins[bin * SERIES_COUNT + series] += Math.min(to, bin + 1) - Math.max(from, bin);
  }
}

/**
 * By pair: -1 if the view has no group for it.
 * @param {View} view
 */
function seriesOfPairs(view) {
  return cached(view, 'series', '', () => {
    const { count, pair, context, tier } = view.groups;
    const { state } = columnsOf(view.profile);
    const series = new Int8Array(pairsOf(view.profile).count).fill(-1);
    for (let i = 0; i < count; i++) {
      series[pair[i]] = state[context[i]] ? TIER_COUNT + state[context[i]] - 1 : tier[i];
    }
    return series;
  });
}

/**
 * Cuts a range into `count` bins, each with SERIES_COUNT amounts. If the event is sampled by time,
 * 1 is a thread that did so all the while; otherwise they are weights. A process leaves out its
 * blocked threads, which would dwarf the rest.
 * @param {View} view
 * @param {Track} track
 * @param {[number, number]} range
 * @param {number} count
 */
export function binTrack(view, track, range, count) {
  const { event, profile: { samples } } = view;
  const columns = columnsOf(view.profile);
  const bins = new Float32Array(count * SERIES_COUNT);
  const perTime = count / (range[1] - range[0]);
  const seriesOf = seriesOfPairs(view);
  const lasts = isSampledByTime(event);
  for (const thread of track.threads) {
    const near = samplesNear(view, thread, range);
    for (let at = 0; at < near.time.length; at++) {
      const series = seriesOf[near.pair[at]];
      if (series < 0 || (series === SERIES.blocked && !track.thread)) continue;
      const sample = near.sample[at];
      const from = (near.time[at] - range[0]) * perTime;
      const period = samplePeriod(samples, sample, event);
      const repeated = sampleCount(samples, sample);
      if (lasts && period) {
        cover(bins, series, from, from + repeated * period * perTime);
      } else if (from >= 0) {
        const isCounted = !(columns.flags[samples.context[sample]] & CONTEXT_FLAG.uncounted);
        const each = view.weighsByPeriod ? period : Number(isCounted);
        bins[Math.floor(from) * SERIES_COUNT + series] += repeated * each;
      }
    }
  }
  return bins;
}
