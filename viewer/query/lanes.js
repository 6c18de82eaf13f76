// Markers and counters, in the lanes that the timeline has beneath the threads.
import { TIER } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';

/** @import { Profile } from '#viewer/data/profile.js' */

/**
 * @typedef {object} Lane
 * @property {'markers' | 'counter'} kind
 * @property {string} title
 * @property {number} process
 * @property {number[]} items  markers or readings, by time
 * @property {number} tier  whose colour it has, or 0
 */

/** In their order, before the program's own. */
const OF_RUNTIME = [
  { title: 'GC', tier: TIER.gc },
  { title: 'Compilation', tier: TIER.compiler },
  { title: 'Deoptimisation', tier: TIER.interpreter },
];

/**
 * @param {Lane['kind']} kind
 * @param {{count: number, time: Float64Array}} table
 * @param {(item: number) => {title: string, tier: number, process: number}} laneOf
 */
function gather(kind, { count, time }, laneOf) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  for (let item = 0; item < count; item++) {
    const { title, tier, process } = laneOf(item);
    const key = `${process} ${tier} ${title}`;
    const known = lanes.get(key);
    if (known) known.items.push(item);
    else lanes.set(key, { kind, title, tier, process, items: [item] });
  }
  for (const { items } of lanes.values()) items.sort((a, b) => time[a] - time[b]);
  return [...lanes.values()];
}

/**
 * The program's markers have a lane for each category.
 * @param {Profile} profile
 */
function markerLanes({ markers, contexts, threads }) {
  const rank = (/** @type {Lane} */ lane) =>
    (lane.tier ? OF_RUNTIME.findIndex(({ tier }) => tier === lane.tier) : OF_RUNTIME.length);
  return gather('markers', markers, (i) => {
    const { process } = threads[contexts[markers.context[i]].thread];
    const [category, name] = [markers.category[i], markers.name[i]];
    if (!markers.ofRuntime[i]) return { title: category || name, tier: 0, process };
    const { title, tier } = OF_RUNTIME[category === 'gc' ? 0 : name.startsWith('compil') ? 1 : 2];
    return { title, tier, process };
  }).sort((a, b) => rank(a) - rank(b));
}

/**
 * @param {Profile} profile
 * @returns {Lane[]}
 */
export function lanesOf(profile) {
  return cached(profile, 'lanes', '', () => {
    const { readings } = profile;
    const counters = gather('counter', readings, (i) =>
      ({ title: readings.name[i], tier: 0, process: readings.process[i] }));
    return [...markerLanes(profile), ...counters.sort((a, b) => b.items.length - a.items.length)];
  });
}
