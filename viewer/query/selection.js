// The only pass over the samples. Those with one stack and one context are a pair, and all else is
// made from the weights of the pairs. They are in the order of their stacks, to spare the cache.
import { pick } from '#viewer/data/depth_first.js';
import {
  CONTEXT_FLAG, NEVER, STATE_BLOCKED, sampleCount, samplePeriod, sampleSpacing,
} from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { PairIndex } from '#viewer/query/pair_index.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Choice } from '#viewer/query/choice.js'
 * @typedef {{count: number, stack: Uint32Array, context: Uint32Array, ofSample: Uint32Array}} Pairs
 */

/**
 * @typedef {object} Selection
 * @property {Uint32Array} order  the chosen pairs
 * @property {Uint32Array} arrival  by pair: from 1, in the order of their first chosen samples
 * @property {Float64Array} samples  by pair
 * @property {Float64Array} weight  by pair
 * @property {number} ofEvent  samples, chosen or not
 */

/** An idle thread is awake for less than one part in this of the busiest thread's time. */
const IDLE_ONE_IN = 10;

const OF_EVENT = 1;
const CHOSEN = 2;
const COUNTED = 4;

/**
 * The place of each key among them all, once they are sorted.
 * @param {Uint32Array} keys
 * @param {number} limit  of the keys
 */
function placesInOrder(keys, limit) {
  const next = new Uint32Array(limit + 1);
  for (let i = 0; i < keys.length; i++) next[keys[i] + 1]++;
  for (let key = 1; key < limit; key++) next[key] += next[key - 1];
  const places = new Uint32Array(keys.length);
  for (let i = 0; i < keys.length; i++) places[i] = next[keys[i]]++;
  return places;
}

/**
 * @param {Uint32Array} values
 * @param {Uint32Array} places
 */
function moved(values, places) {
  const placed = new Uint32Array(places.length);
  for (let i = 0; i < places.length; i++) placed[places[i]] = values[i];
  return placed;
}

/**
 * @param {Profile} profile
 * @returns {Pairs}
 */
export function pairsOf(profile) {
  return cached(profile, 'pairs', '', () => {
    const { count, stack, context } = profile.samples;
    const index = new PairIndex(profile.stacks.count);
    const ofSample = new Uint32Array(count);
    for (let i = 0; i < count; i++) ofSample[i] = index.add(stack[i], context[i]);
    const places = placesInOrder(index.first.subarray(0, index.count), profile.stacks.count);
    return {
      count: index.count,
      stack: moved(index.first, places),
      context: moved(index.second, places),
      ofSample: pick(places, ofSample, count),
    };
  });
}

/**
 * How many of `count` times, from `first` on and `spacing` apart, come before `limit`.
 * @param {number} limit
 * @param {number} first
 * @param {number} spacing
 * @param {number} count
 */
export function countBefore(limit, first, spacing, count) {
  if (limit >= NEVER) return count;
  if (limit <= first) return 0;
  return spacing ? Math.min(count, Math.ceil((limit - first) / spacing)) : count;
}

/**
 * @param {Float64Array} ranges  a start, an end, and so on, in order
 * @param {number} time
 */
function countOne(ranges, time) {
  let passed = 0;
  for (let at = 0; at < ranges.length; at++) passed += time >= ranges[at] ? 1 : 0;
  return passed & 1;
}

/**
 * @param {Float64Array} ranges  a start, an end, and so on
 * @param {number} first
 * @param {number} spacing
 * @param {number} count
 */
function countRun(ranges, first, spacing, count) {
  let chosen = 0;
  for (let at = 0; at < ranges.length; at += 2) {
    chosen += countBefore(ranges[at + 1], first, spacing, count) -
      countBefore(ranges[at], first, spacing, count);
  }
  return chosen;
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 */
function judgeContexts(profile, choice) {
  return Uint8Array.from(profile.contexts, ({ event, flags }, i) => (event !== choice.event ? 0
    : OF_EVENT | (choice.contexts[i] && choice.states[i] ? CHOSEN : 0) |
      (flags & CONTEXT_FLAG.uncounted ? 0 : COUNTED)));
}

/**
 * @param {Uint32Array} arrival  by pair
 * @param {number} count  of those that have one
 */
function listArrived(arrival, count) {
  const order = new Uint32Array(count);
  for (let pair = 0, at = 0; at < count; pair++) {
    if (arrival[pair]) order[at++] = pair;
  }
  return order;
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {boolean} byPeriod
 * @returns {Selection}
 */
function gather(profile, choice, byPeriod) {
  const all = profile.samples;
  const event = profile.events[choice.event];
  const pairs = pairsOf(profile);
  const verdicts = judgeContexts(profile, choice);
  const times = Float64Array.from(choice.times.filter(([start, end]) => start < end).flat(),
    (time) => (time < NEVER ? time : Infinity));
  const arrival = new Uint32Array(pairs.count);
  const samples = new Float64Array(pairs.count);
  const weight = byPeriod ? new Float64Array(pairs.count) : samples;
  const { count: length, context, time } = all;
  let seen = 0;
  let ofEvent = 0;
  for (let i = 0; i < length; i++) {
    const verdict = verdicts[context[i]];
    const count = sampleCount(all, i);
    if (verdict & COUNTED) ofEvent += count;
    if (!(verdict & CHOSEN)) continue;
    const chosen = count === 1
      ? countOne(times, time[i]) : countRun(times, time[i], sampleSpacing(all, i, event), count);
    if (chosen <= 0) continue;
    const pair = pairs.ofSample[i];
    arrival[pair] ||= ++seen;
    if (verdict & COUNTED) samples[pair] += chosen;
    if (byPeriod) weight[pair] += chosen * samplePeriod(all, i, event);
  }
  return { order: listArrived(arrival, seen), arrival, samples, weight, ofEvent };
}

/**
 * The rule of src/query/idle.c.
 * @param {Profile} profile
 * @param {Selection} selection
 * @returns {Selection}
 */
function withoutIdle(profile, selection) {
  const { contexts, threads, processes } = profile;
  const pairs = pairsOf(profile);
  const awake = new Float64Array(threads.length);
  let most = 0;
  for (const pair of selection.order) {
    const { state, thread } = contexts[pairs.context[pair]];
    if (state === STATE_BLOCKED || threads[thread].role) continue;
    most = Math.max(most, awake[thread] += selection.samples[pair]);
  }
  const isIdle = threads.map(({ tid, process }, i) =>
    (most ? awake[i] * IDLE_ONE_IN < most : tid !== processes[process].pid));
  const order = selection.order.filter((pair) => {
    const { state, thread } = contexts[pairs.context[pair]];
    return state !== STATE_BLOCKED || !isIdle[thread];
  });
  return order.length ? { ...selection, order } : selection;
}

/**
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {boolean} noIdle
 * @param {boolean} byPeriod
 * @returns {Selection}
 */
export function makeSelection(profile, choice, noIdle, byPeriod) {
  const key = `${choice.event} ${choice.key} ${noIdle} ${byPeriod}`;
  return cached(profile, 'selection', key, () => {
    const selection = gather(profile, choice, byPeriod);
    return noIdle ? withoutIdle(profile, selection) : selection;
  });
}
