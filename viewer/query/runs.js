// The single samples behind a view's groups, for whatever needs their times.
import { pick } from '#viewer/data/depth_first.js';
import { bisect } from '#viewer/data/lists.js';
import { sampleCount, sampleSpacing } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { pairsOf } from '#viewer/query/selection.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { View } from '#viewer/query/view.js'
 * @typedef {{sample: Uint32Array, time: Float64Array, pair: Uint32Array}} ThreadSamples
 */

/**
 * The samples of one event.
 * @typedef {object} Runs
 * @property {Uint32Array} order  by thread, and then by time
 * @property {Uint32Array} first  by thread, and one more: where its samples start in `order`
 * @property {Float64Array} reach  by thread: the longest time that a sample and its repeats cover
 * @property {number} end  after the last
 * @property {ThreadSamples[]} ofThread  those that have been asked for
 */

/**
 * @param {Profile} profile
 * @param {number} event
 * @returns {Runs}
 */
function sortRuns({ samples, contexts, threads, events }, event) {
  const threadOf = Uint32Array.from(contexts, (item) => (item.event === event ? item.thread : 0));
  const first = new Uint32Array(threads.length + 1);
  for (let i = 0; i < samples.count; i++) first[threadOf[samples.context[i]] + 1]++;
  first[1] = 0;
  for (let thread = 1; thread <= threads.length; thread++) first[thread] += first[thread - 1];

  const order = new Uint32Array(first[threads.length]);
  const next = first.slice();
  const [reach, latest] = [0, 0].map(() => new Float64Array(threads.length));
  const unsorted = new Set();
  for (let i = 0; i < samples.count; i++) {
    const thread = threadOf[samples.context[i]];
    if (!thread) continue;
    order[next[thread]++] = i;
    if (samples.time[i] < latest[thread]) unsorted.add(thread);
    else latest[thread] = samples.time[i];
    const covered = sampleCount(samples, i) * sampleSpacing(samples, i, events[event]);
    if (covered > reach[thread]) reach[thread] = covered;
  }
  for (const thread of unsorted) {
    order.subarray(first[thread], first[thread + 1])
      .sort((a, b) => samples.time[a] - samples.time[b] || a - b);
  }
  return { order, first, reach, end: latest.reduce((a, b) => Math.max(a, b)) + 1, ofThread: [] };
}

/**
 * @param {View} view
 * @returns {Runs} of its event, chosen or not
 */
export function runsOf({ profile, choice: { event } }) {
  return cached(profile, 'runs', `${event}`, () => sortRuns(profile, event));
}

/**
 * A thread's samples by time, in columns of their own, since they lie far apart among the rest.
 * @param {View} view
 * @param {number} thread
 */
function samplesOf(view, thread) {
  const runs = runsOf(view);
  return runs.ofThread[thread] ??= copyOut(view.profile,
    runs.order.subarray(runs.first[thread], runs.first[thread + 1]));
}

/**
 * @param {Profile} profile
 * @param {Uint32Array} sample
 * @returns {ThreadSamples}
 */
function copyOut(profile, sample) {
  const time = new Float64Array(sample.length);
  for (let at = 0; at < sample.length; at++) time[at] = profile.samples.time[sample[at]];
  return { sample, time, pair: pick(pairsOf(profile).ofSample, sample, sample.length) };
}

/**
 * By time: a thread's samples that may reach into a range.
 * @param {View} view
 * @param {number} thread
 * @param {[number, number]} range
 * @returns {ThreadSamples}
 */
export function samplesNear(view, thread, [start, end]) {
  const { sample, time, pair } = samplesOf(view, thread);
  const [low, high] = [start - runsOf(view).reach[thread], end].map((limit) =>
    bisect(0, time.length, (at) => time[at] < limit));
  return {
    sample: sample.subarray(low, high),
    time: time.subarray(low, high),
    pair: pair.subarray(low, high),
  };
}

/**
 * By pair: its group, or -1 if the view has none.
 * @param {View} view
 */
export function groupsOfPairs(view) {
  return cached(view, 'groups', '', () => {
    const { count, pair } = view.groups;
    const ofPair = new Int32Array(pairsOf(view.profile).count).fill(-1);
    for (let group = 0; group < count; group++) ofPair[pair[group]] = group;
    return ofPair;
  });
}
