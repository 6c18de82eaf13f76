/** Enough for the panels, the timeline and a step back. Each may take as much as the profile. */
const KEPT = 4;

/** @type {WeakMap<object, Record<string, Map<string, any>>>} */
const caches = new WeakMap();

/**
 * Keeps the latest results of a stage for as long as their owner lives.
 * @template T
 * @param {object} owner
 * @param {string} stage
 * @param {string} key  all else that the result depends on
 * @param {() => T} make
 * @returns {T}
 */
export function cached(owner, stage, key, make) {
  const stages = caches.get(owner) ?? {};
  caches.set(owner, stages);
  const results = stages[stage] ??= new Map();
  const result = results.has(key) ? results.get(key) : make();
  results.delete(key);
  results.set(key, result);
  if (results.size > KEPT) results.delete([...results.keys()][0]);
  return result;
}

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
export function once(make) {
  /** @type {T | undefined} */
  let result;
  return () => result ??= make();
}
