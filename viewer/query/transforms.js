// The rules of src/query/transforms.c. A stack keeps its index and gets other frames, so no sample
// is touched, and several indices may come to mean equal stacks.
import { FRAME_FLAG, FUNCTION_FLAG, TIER } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { columnsOf } from '#viewer/query/columns.js';
import { markFunctions } from '#viewer/query/pattern.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Transform } from '#viewer/types.js'
 * @typedef {Uint8Array | Uint32Array} Depths
 */

/**
 * All by stack.
 * @typedef {object} Reshaped
 * @property {number} count
 * @property {Uint32Array} parent
 * @property {Uint32Array} frame  that of `[hidden]` if it has none left
 * @property {Depths} inlineDepth  less than its frame's, if frames above that are gone
 * @property {Uint8Array} tier  of its frame, or of the collector or compiler that that works for
 * @property {Uint8Array} fate  FATE
 * @property {Uint8Array} lostInnermost  1 if it now ends with a frame of a caller
 */

export const FATE = { kept: 0, outOfFocus: 1, excluded: 2 };

const MOST_IN_BYTE = 0xff;
/** The stack loses its innermost frame, or that frame takes the place of its caller's. */
const CHANGE = { none: 0, goes: 1, replaces: 2 };

/**
 * By stack. New memory is much of what a transform costs, so they are bytes if they can be.
 * @param {Profile} profile
 * @returns {Depths}
 */
function allocateDepths(profile) {
  const deepest = cached(profile, 'deepest inlining', '', () =>
    profile.frames.inlineDepth.reduce((a, b) => Math.max(a, b)));
  return new (deepest < MOST_IN_BYTE ? Uint8Array : Uint32Array)(profile.stacks.count);
}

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
    const inlineDepth = allocateDepths(profile);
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
 * By frame: what is said of its function.
 * @param {Profile} profile
 * @param {Uint8Array} ofFunction
 */
function byFrame({ frames: { count, function: functionOf } }, ofFunction) {
  const ofFrame = new Uint8Array(count);
  for (let frame = 0; frame < count; frame++) ofFrame[frame] = ofFunction[functionOf[frame]];
  return ofFrame;
}

/**
 * By stack: whether its innermost frame matches.
 * @param {Reshaped} stacks
 * @param {Uint8Array} matched  by frame
 */
function findEnding({ count, frame }, matched) {
  const ends = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) ends[stack] = matched[frame[stack]];
  return ends;
}

/**
 * By stack: whether some frame of it matches.
 * @param {Reshaped} stacks
 * @param {Uint8Array} matched  by frame
 */
function findPassing({ count, parent, frame }, matched) {
  const passes = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) {
    passes[stack] = passes[parent[stack]] | matched[frame[stack]];
  }
  return passes;
}

/**
 * By stack: whether its innermost frame and that of its caller both match.
 * @param {Reshaped} stacks
 * @param {Uint8Array} matched  by frame
 */
function findWithin({ count, parent, frame }, matched) {
  const within = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) {
    within[stack] = matched[frame[stack]] & matched[frame[parent[stack]]];
  }
  return within;
}

/**
 * @param {Profile} profile
 * @param {Reshaped} stacks
 * @returns {Uint8Array} CHANGE, by stack
 */
function findRecursive(profile, { count, parent, frame }) {
  const { functionFlags } = columnsOf(profile);
  const functionOf = profile.frames.function;
  const changes = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) {
    if (functionOf[frame[stack]] !== functionOf[frame[parent[stack]]]) continue;
    // Frames that share only their lack of a name are not known to be one function.
    if (!(functionFlags[frame[stack]] & FUNCTION_FLAG.unknown)) changes[stack] = CHANGE.replaces;
  }
  return changes;
}

/**
 * By stack: whether its innermost frame was never on the machine's stack.
 * @param {Profile} profile
 * @param {Reshaped} stacks
 */
function findInlined({ frames: { flags } }, { count, frame, inlineDepth }) {
  const inlined = new Uint8Array(count);
  for (let stack = 1; stack < count; stack++) {
    if (inlineDepth[stack] || flags[frame[stack]] & FRAME_FLAG.restored) inlined[stack] = 1;
  }
  return inlined;
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Uint8Array} changes  CHANGE, by stack
 * @returns {Reshaped}
 */
function removeFrames(profile, old, changes) {
  const hidden = profile.frames.count - 1;
  const recordedTier = asRecorded(profile).tier;
  const { count, inlineDepth: oldDepth } = old;
  const [parent, frame] = [old.parent.slice(), old.frame.slice()];
  const [tier, lostInnermost] = [old.tier.slice(), old.lostInnermost.slice()];
  const inlineDepth = allocateDepths(profile);
  // How many frames are left of the stack's innermost physical one.
  const nested = allocateDepths(profile);
  for (let stack = 1; stack < count; stack++) {
    if (frame[stack] === hidden) continue;
    const above = parent[stack];
    const isRoot = !above || frame[above] === hidden;
    let depth = oldDepth[stack] ? nested[above] : 0;
    if (changes[stack] === CHANGE.goes) {
      parent[stack] = parent[above];
      frame[stack] = isRoot ? hidden : frame[above];
      inlineDepth[stack] = inlineDepth[above];
      tier[stack] = isRoot ? recordedTier[stack] : tier[above];
      lostInnermost[stack] = isRoot ? 0 : 1;
      nested[stack] = depth;
      continue;
    }
    if (changes[stack] === CHANGE.replaces) {
      parent[stack] = parent[above];
      depth = Math.max(0, depth - 1);
    }
    if (isRoot) parent[stack] = 0;
    inlineDepth[stack] = depth;
    nested[stack] = depth + 1;
  }
  return { count, parent, frame, inlineDepth, tier, fate: old.fate, lostInnermost };
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Uint8Array} matched  by frame
 * @returns {Reshaped}
 */
function focus(profile, old, matched) {
  const passes = findPassing(old, matched);
  const changes = new Uint8Array(old.count);
  const fate = old.fate.slice();
  for (let stack = 1; stack < fate.length; stack++) {
    if (passes[stack]) continue;
    fate[stack] ||= FATE.outOfFocus;
    changes[stack] = CHANGE.goes;
  }
  return { ...removeFrames(profile, old, changes), fate };
}

/**
 * @param {Reshaped} old
 * @param {Uint8Array} matched  by frame
 * @returns {Reshaped}
 */
function exclude(old, matched) {
  const passes = findPassing(old, matched);
  const fate = old.fate.slice();
  for (let stack = 1; stack < fate.length; stack++) {
    if (passes[stack]) fate[stack] = FATE.excluded;
  }
  return { ...old, fate };
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Transform} transform
 * @returns {Reshaped}
 */
function applyTransform(profile, old, { kind, pattern = '' }) {
  if (kind === 'no-inline') return removeFrames(profile, old, findInlined(profile, old));
  if (kind === 'collapse-recursion') return removeFrames(profile, old, findRecursive(profile, old));
  const subject = kind === 'flatten' ? 'module' : 'function';
  const matched = byFrame(profile, markFunctions(profile, pattern, subject));
  if (kind === 'focus') return focus(profile, old, matched);
  if (kind === 'exclude') return exclude(old, matched);
  return removeFrames(profile, old, (kind === 'hide' ? findEnding : findWithin)(old, matched));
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
