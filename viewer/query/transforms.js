// The rules of src/query/transforms.c. A stack keeps its index and gets other frames, so no sample
// is touched, and several indices may come to mean equal stacks.
import { FRAME_FLAG, FUNCTION_FLAG, TIER } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { columnsOf } from '#viewer/query/columns.js';
import { markFunctions } from '#viewer/query/pattern.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Transform } from '#viewer/types.js'
 */

/**
 * All by stack.
 * @typedef {object} Reshaped
 * @property {number} count
 * @property {Uint32Array} parent
 * @property {Uint32Array} frame  that of `[hidden]` if it has none left
 * @property {Uint32Array} inlineDepth  less than its frame's, if frames above that are gone
 * @property {Uint8Array} tier  of its frame, or of the collector or compiler that that works for
 * @property {Uint8Array} fate  FATE
 * @property {Uint8Array} lostInnermost  1 if it now ends with a frame of a caller
 */

export const FATE = { kept: 0, outOfFocus: 1, excluded: 2 };

/**
 * Such code does whatever its caller or its thread is for.
 * @param {number} tier
 * @param {number} purpose  a tier, or 0
 */
export function tierServing(tier, purpose) {
  return purpose && (tier === TIER.native || tier === TIER.runtime) ? purpose : tier;
}

/**
 * @param {Profile} profile
 * @returns {Reshaped & {isUnnamed: Uint8Array}} `isUnnamed`: some frame of it is
 */
export function asRecorded(profile) {
  return cached(profile, 'recorded', '', () => {
    const { frames, stacks: { count, parent, frame } } = profile;
    const { functionFlags } = columnsOf(profile);
    const [tier, worker, isUnnamed, fate] = [0, 0, 0, 0].map(() => new Uint8Array(count));
    const inlineDepth = new Uint32Array(count);
    const lostInnermost = new Uint8Array(count);
    for (let stack = 1; stack < count; stack++) {
      const own = frames.tier[frame[stack]];
      const flags = functionFlags[frame[stack]];
      if (own === TIER.gc || own === TIER.compiler) worker[stack] = own;
      else if (!(flags & FUNCTION_FLAG.managed)) worker[stack] = worker[parent[stack]];
      tier[stack] = tierServing(own, worker[stack]);
      isUnnamed[stack] = flags & FUNCTION_FLAG.unknown ? 1 : isUnnamed[parent[stack]];
      inlineDepth[stack] = frames.inlineDepth[frame[stack]];
    }
    return { count, parent, frame, inlineDepth, tier, fate, isUnnamed, lostInnermost };
  });
}

/**
 * By function: whether the transform is about it.
 * @param {Profile} profile
 * @param {Transform} transform
 */
function findMatches(profile, { kind, pattern = '' }) {
  if (kind === 'no-inline') return new Uint8Array(profile.functions.length);
  // Frames that share only their lack of a name are not known to be one function.
  if (kind === 'collapse-recursion') {
    return Uint8Array.from(profile.functions, ({ flags }) =>
      Number(!(flags & FUNCTION_FLAG.unknown)));
  }
  return markFunctions(profile, pattern, kind === 'flatten' ? 'module' : 'function');
}

/**
 * By stack: whether some frame of it matches.
 * @param {Profile} profile
 * @param {Reshaped} stacks
 * @param {Uint8Array} matched  by function
 */
function findPassing({ frames: { function: functionOf } }, { count, parent, frame }, matched) {
  const passes = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) {
    passes[stack] = passes[parent[stack]] || matched[functionOf[frame[stack]]];
  }
  return passes;
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Transform['kind']} kind
 * @param {Uint8Array} matched  by function; for a focus, by stack
 * @returns {Reshaped}
 */
function removeFrames(profile, old, kind, matched) {
  const { function: functionOfFrame, flags, count: frameCount } = profile.frames;
  const { count, parent: oldParent, frame: oldFrame, inlineDepth: oldDepth } = old;
  const recordedTier = asRecorded(profile).tier;
  const hidden = frameCount - 1;
  const [focuses, hides, flattens, collapses, outlines] =
    ['focus', 'hide', 'flatten', 'collapse-recursion', 'no-inline'].map((name) => name === kind);
  const parent = new Uint32Array(count);
  const frame = new Uint32Array(count);
  const inlineDepth = new Uint32Array(count);
  const tier = old.tier.slice();
  const lostInnermost = old.lostInnermost.slice();
  // How many frames are left of the stack's innermost physical one.
  const nested = new Uint32Array(count);
  for (let stack = 1; stack < count; stack++) {
    const own = frame[stack] = oldFrame[stack];
    if (own === hidden) continue;
    const above = oldParent[stack];
    const isRoot = !above || frame[above] === hidden;
    const depth = oldDepth[stack] ? nested[above] : 0;
    const goes = (focuses && !matched[stack]) || (hides && matched[functionOfFrame[own]]) ||
      (flattens && matched[functionOfFrame[own]] && matched[functionOfFrame[frame[above]]]) ||
      (outlines && (oldDepth[stack] || flags[own] & FRAME_FLAG.restored));
    if (goes) {
      parent[stack] = parent[above];
      frame[stack] = isRoot ? hidden : frame[above];
      inlineDepth[stack] = inlineDepth[above];
      tier[stack] = isRoot ? recordedTier[stack] : tier[above];
      lostInnermost[stack] = isRoot ? 0 : 1;
      nested[stack] = depth;
      continue;
    }
    const replaces = collapses && functionOfFrame[frame[above]] === functionOfFrame[own] &&
      matched[functionOfFrame[own]];
    parent[stack] = isRoot ? 0 : replaces ? parent[above] : above;
    inlineDepth[stack] = replaces && depth ? depth - 1 : depth;
    nested[stack] = inlineDepth[stack] + 1;
  }
  return { count, parent, frame, inlineDepth, tier, fate: old.fate, lostInnermost };
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Transform} transform
 * @returns {Reshaped}
 */
function applyTransform(profile, old, transform) {
  const { kind } = transform;
  const matched = findMatches(profile, transform);
  if (kind !== 'focus' && kind !== 'exclude') return removeFrames(profile, old, kind, matched);
  const passes = findPassing(profile, old, matched);
  const fate = old.fate.slice();
  const excludes = kind === 'exclude';
  for (let stack = 1; stack < fate.length; stack++) {
    if (excludes && passes[stack]) fate[stack] = FATE.excluded;
    if (!excludes && !passes[stack]) fate[stack] ||= FATE.outOfFocus;
  }
  return { ...(excludes ? old : removeFrames(profile, old, kind, passes)), fate };
}

/**
 * Refuses a pattern that matches nothing.
 * @param {Profile} profile
 * @param {Transform[]} transforms
 * @returns {Reshaped}
 */
export function reshape(profile, transforms) {
  const last = transforms.at(-1);
  if (!last) return asRecorded(profile);
  return cached(profile, 'stacks', JSON.stringify(transforms), () =>
    applyTransform(profile, reshape(profile, transforms.slice(0, -1)), last));
}
