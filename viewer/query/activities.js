// What the runtimes did in a view's processes and times, with the numbers of `jitsight report`:
// see activities.c, pauses.c and heap_shots.c of src/query.
import { ACTIVITY } from '#viewer/data/activities.js';
import { groupBy, sumOf } from '#viewer/data/lists.js';
import { coversTime } from '#viewer/query/choice.js';

/**
 * @import { Activities, Activity } from '#viewer/data/activities.js'
 * @import { View } from '#viewer/query/view.js'
 * @typedef {{count: number, bytes: number}} HeapAmount
 * @typedef {HeapAmount & {name: string, holders: Map<string, number>}} HeapType
 * @typedef {HeapAmount & {time: number, process: number, reason: string,
 *   types: Map<string, HeapType>, previous: HeapShot | undefined}} HeapShot
 */

/** One pause in this many may be longer than the p99. */
const TAIL_ONE_IN = 100;

/**
 * By time. They concern a whole process, so choosing one of its threads chooses them.
 * @param {View} view
 * @param {Activities} activities
 * @param {number} kind
 */
export function chosenActivities({ choice }, { all }, kind) {
  return all.filter((activity) => activity.kind === kind && choice.owners[activity.process] &&
    coversTime(choice, activity.time)).sort((a, b) => a.time - b.time);
}

/** @param {Activity[]} activities */
export function addUp(activities) {
  return {
    name: activities[0]?.name ?? '',
    detail: activities[0]?.detail ?? '',
    count: sumOf(activities, ({ count }) => count),
    duration: sumOf(activities, ({ duration }) => duration),
    bytes: sumOf(activities, ({ bytes }) => bytes),
  };
}

/**
 * A row for each name, detail or both; the longest first, then the most frequent.
 * @param {Activity[]} activities
 * @param {('name' | 'detail')[]} keys
 */
export function tallyBy(activities, ...keys) {
  return groupBy(activities, (activity) => keys.map((key) => activity[key]).join('\0')).map(addUp)
    .sort((a, b) => b.duration - a.duration || b.count - a.count);
}

/**
 * Where several pauses were merged into one activity, each counts with their mean.
 * @param {Activity[]} pauses
 */
export function measurePauses(pauses) {
  const { count, duration, name } = addUp(pauses);
  const lengths = pauses
    .map((pause) => [pause.count ? Math.floor(pause.duration / pause.count) : 0, pause.count])
    .sort((a, b) => b[0] - a[0]);
  let [p99, longer] = [0, 0];
  for (const [length, times] of lengths) {
    if (longer > Math.floor(count / TAIL_ONE_IN)) break;
    [p99, longer] = [length, longer + times];
  }
  return {
    name, count, duration, p99,
    process: pauses[0]?.process ?? 0,
    mean: count ? Math.floor(duration / count) : 0,
    maximum: lengths[0]?.[0] ?? 0,
    isExact: pauses.every((pause) => pause.count <= 1),
  };
}

/**
 * By time, each with the chosen one before it in its process.
 * @param {View} view
 * @param {Activities} activities
 * @returns {HeapShot[]}
 */
export function findHeapShots(view, activities) {
  /** @type {Map<number, HeapShot>} */
  const shots = new Map();
  /** @type {Map<number, HeapShot>} */
  const latest = new Map();
  const starts = chosenActivities(view, activities, ACTIVITY.heapShot);
  for (const { shot, time, process, name } of starts) {
    const made = {
      time, process, reason: name, count: 0, bytes: 0, types: new Map(),
      previous: latest.get(process),
    };
    shots.set(shot, made);
    latest.set(process, made);
  }
  for (const { kind, shot, name, count, bytes } of activities.all) {
    const owner = kind === ACTIVITY.heapType ? shots.get(shot) : undefined;
    if (!owner) continue;
    const type = owner.types.get(name) ?? { name, count: 0, bytes: 0, holders: new Map() };
    owner.types.set(name, type);
    for (const amount of [owner, type]) {
      amount.count += count;
      amount.bytes += bytes;
    }
  }
  for (const { kind, shot, name, detail, count } of activities.all) {
    const type = kind === ACTIVITY.heapHolder ? shots.get(shot)?.types.get(name) : undefined;
    type?.holders.set(detail, (type.holders.get(detail) ?? 0) + count);
  }
  return [...shots.values()];
}
