// What the long loops need of the profile's objects, as columns, which are several times as fast.
import { cached } from '#viewer/query/cache.js';

/** @param {import('#viewer/data/profile.js').Profile} profile */
export function columnsOf(profile) {
  return cached(profile, 'columns', '', () => {
    const { functions, frames, contexts, threads } = profile;
    const ofFunction = Uint8Array.from(functions, ({ flags }) => flags);
    const functionFlags = new Uint8Array(frames.count);
    for (let i = 0; i < frames.count; i++) functionFlags[i] = ofFunction[frames.function[i]];
    return {
      /** By frame. */
      functionFlags,
      /** These are by context. */
      flags: Uint16Array.from(contexts, ({ flags }) => flags),
      thread: Uint32Array.from(contexts, ({ thread }) => thread),
      role: Uint8Array.from(contexts, ({ thread }) => threads[thread].role),
      state: Uint8Array.from(contexts, ({ state }) => state),
    };
  });
}
