// An export holds only the samples that its options kept. Every query of it is narrowed to those,
// so that the same query of the whole recording gives the same numbers.
import { cached } from '#viewer/query/cache.js';
import { labelKey, makeChoice, mergeTimes } from '#viewer/query/choice.js';
import { Refusal } from '#viewer/query/refusal.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Query } from '#viewer/types.js'
 * @typedef {[number, number][]} Times
 */

/**
 * @param {Times} wanted
 * @param {Times} limits
 * @returns {Times} `wanted` itself if they have nothing in common, since none would mean all
 */
function commonTimes(wanted, limits) {
  if (!limits.length) return wanted;
  /** @type {Times} */
  const common = [];
  for (const [start, end] of mergeTimes(wanted)) {
    for (const [least, most] of mergeTimes(limits)) {
      if (start < most && least < end) common.push([Math.max(start, least), Math.min(end, most)]);
    }
  }
  return common.length ? common : wanted;
}

/**
 * What the query leaves open, the limits decide.
 * @param {Profile} profile
 * @param {Query} query
 * @returns {Query}
 */
export function withinLimits({ limits }, query) {
  if (!limits) return query;
  const keys = query.labels.map(labelKey);
  return {
    ...query,
    processes: query.processes.length ? query.processes : limits.processes,
    threads: query.threads.length ? query.threads : limits.threads,
    states: query.states.length ? query.states : limits.states,
    labels: [...query.labels, ...limits.labels.filter((word) => !keys.includes(labelKey(word)))],
    times: commonTimes(query.times, limits.times),
    event: query.event || limits.event,
  };
}

/**
 * Refuses a choice of samples that were left out.
 * @param {Profile} profile
 * @param {import('#viewer/query/choice.js').Choice} choice
 */
export function checkLimits(profile, choice) {
  const { limits } = profile;
  if (!limits) return;
  const held = cached(profile, 'limits', '', () => makeChoice(profile, limits));
  const holdsTimes = choice.times.every(([start, end]) =>
    held.times.some(([least, most]) => least <= start && end <= most));
  const holdsContexts = profile.contexts.every(({ event }, i) =>
    event !== choice.event || !choice.contexts[i] || !choice.states[i] ||
    (held.contexts[i] && held.states[i]));
  if (holdsTimes && holdsContexts && (!limits.event || held.event === choice.event)) return;
  throw new Refusal('the selection has samples that were left out of this page',
    'Go back, or export the recording again with fewer options.');
}
