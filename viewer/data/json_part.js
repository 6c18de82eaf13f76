// The parts that are JSON: see src/output/viewer/detail_parts.h.

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @typedef {{source: import('#viewer/types.js').Source, profile: Profile}} Origin
 */

/** @type {WeakMap<Profile, Map<string, Promise<any>>>} */
const loaded = new WeakMap();

/**
 * Asks for a part once for each profile, whose indices it has. A failure is not kept.
 * @template T
 * @param {Origin} origin
 * @param {string} name
 * @param {(json: any) => T} decode
 * @returns {Promise<T | null>} null if there is no such part
 */
export function loadJsonPart({ source, profile }, name, decode) {
  const parts = loaded.get(profile) ?? new Map();
  loaded.set(profile, parts);
  if (!parts.has(name)) {
    const part = source.part(name)
      .then((bytes) => bytes && decode(JSON.parse(new TextDecoder().decode(bytes))));
    part.catch(() => parts.delete(name));
    parts.set(name, part);
  }
  return parts.get(name);
}
