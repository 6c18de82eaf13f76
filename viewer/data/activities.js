// What the runtimes did that is no sample, how completely it was seen, and the recorder's overhead.
import { loadJsonPart } from '#viewer/data/json_part.js';

/** By `enum activity_kind`. The profile's events have `leak` too. */
export const ACTIVITY = {
  gc: 1, compile: 2, deopt: 3, load: 4, alloc: 5, throw: 6, monitor: 7, call: 8, heapShot: 9,
  heapType: 10, heapHolder: 11, malloc: 12, leak: 14,
};

/**
 * @typedef {object} Activity
 * @property {number} kind
 * @property {number} process
 * @property {number} time
 * @property {number} count
 * @property {number} duration
 * @property {number} bytes
 * @property {string} name
 * @property {string} detail
 * @property {number} shot  what a heap shot and its parts have in common
 */

/**
 * @typedef {{kind: number, process: number, isSampled: boolean, isPolled: boolean,
 *   method: string}} Coverage
 * @typedef {{name: string, title: string, unit: string, count: number, minimum: number,
 *   mean: number, maximum: number, total: number}} Measure
 * @typedef {{measures: Measure[], slowdown?: {percent: number, method: string}}} Overhead
 * @typedef {{all: Activity[], coverages: Coverage[], overhead: Overhead}} Activities
 */

/**
 * @param {{activities: any[][], coverages: Coverage[], overhead: Overhead}} json
 * @returns {Activities}
 */
function decodeActivities({ activities, coverages, overhead }) {
  const all = activities.map(([kind, process, time, count, duration, bytes, name, detail, shot]) =>
    ({ kind, process, time, count, duration, bytes, name, detail, shot }));
  return { all, coverages, overhead };
}

/**
 * @param {import('#viewer/data/json_part.js').Origin} origin
 * @returns {Promise<Activities>}
 */
export async function loadActivities(origin) {
  return await loadJsonPart(origin, 'activities', decodeActivities) ??
    { all: [], coverages: [], overhead: { measures: [] } };
}
