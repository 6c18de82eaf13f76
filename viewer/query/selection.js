// The only pass over the samples. Those with one stack and one context are a pair, and all else is
// made from the weights of the pairs.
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
 * @property {Uint32Array} order  the chosen pairs, by their first chosen sample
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
 * @param {Profile} profile
 * @returns {Pairs}
 */
export function pairsOf(profile) {
  return cached(profile, 'pairs', '', () => {
    const { count, stack, context } = profile.samples;
    const index = new PairIndex(profile.stacks.count);
    const ofSample = new Uint32Array(count);
    for (let i = 0; i < count; i++) ofSample[i] = index.add(stack[i], context[i]);
    return { count: index.count, stack: index.first, context: index.second, ofSample };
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
 * @param {Profile} profile
 * @param {Choice} choice
 */
function judgeContexts(profile, choice) {
  return Uint8Array.from(profile.contexts, ({ event, flags }, i) => (event !== choice.event ? 0
    : OF_EVENT | (choice.contexts[i] && choice.states[i] ? CHOSEN : 0) |
      (flags & CONTEXT_FLAG.uncounted ? 0 : COUNTED)));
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
  const times = Float64Array.from(choice.times.flat());
  const order = new Uint32Array(pairs.count);
  const isSeen = new Uint8Array(pairs.count);
  const samples = new Float64Array(pairs.count);
  const weight = byPeriod ? new Float64Array(pairs.count) : samples;
  let [seen, ofEvent] = [0, 0];
  for (let i = 0; i < all.count; i++) {
    const verdict = verdicts[all.context[i]];
    const count = sampleCount(all, i);
    if (verdict & COUNTED) ofEvent += count;
    if (!(verdict & CHOSEN)) continue;
    const spacing = count > 1 ? sampleSpacing(all, i, event) : 0;
    let chosen = 0;
    for (let at = 0; at < times.length; at += 2) {
      chosen += countBefore(times[at + 1], all.time[i], spacing, count) -
        countBefore(times[at], all.time[i], spacing, count);
    }
    if (chosen <= 0) continue;
    const pair = pairs.ofSample[i];
    if (!isSeen[pair]) order[seen++] = pair;
    isSeen[pair] = 1;
    if (verdict & COUNTED) samples[pair] += chosen;
    if (byPeriod) weight[pair] += chosen * samplePeriod(all, i, event);
  }
  return { order: order.subarray(0, seen), samples, weight, ofEvent };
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
