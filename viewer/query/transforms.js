// The rules of src/query/transforms.c. A stack keeps its index and gets other frames, so no sample
// is touched, and several indices may come to mean equal stacks.
import { FRAME_FLAG, FUNCTION_FLAG, TIER } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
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

const STAYS = 0;
const GOES = 1;
const REPLACES_CALLER = 2;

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
    const functionFlags = Uint8Array.from(profile.functions, ({ flags }) => flags);
    const [tier, worker, isUnnamed, fate] = [0, 0, 0, 0].map(() => new Uint8Array(count));
    const inlineDepth = new Uint32Array(count);
    const lostInnermost = new Uint8Array(count);
    for (let stack = 1; stack < count; stack++) {
      const own = frames.tier[frame[stack]];
      const flags = functionFlags[frames.function[frame[stack]]];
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
 * @param {Transform['kind']} kind
 * @param {Uint8Array} matched
 * @param {number} callee
 * @param {number} caller  the function of the nearest frame that is left, or 0
 * @param {number} passes  whether the stack has had a match
 * @param {number} isVirtual  the frame was inlined or restored
 */
function judge(kind, matched, callee, caller, passes, isVirtual) {
  switch (kind) {
    case 'focus': return passes ? STAYS : GOES;
    case 'hide': return matched[callee] ? GOES : STAYS;
    case 'flatten': return matched[callee] && matched[caller] ? GOES : STAYS;
    case 'collapse-recursion':
      return caller === callee && matched[callee] ? REPLACES_CALLER : STAYS;
    case 'no-inline': return isVirtual ? GOES : STAYS;
    default: return STAYS;
  }
}

/**
 * @param {Profile} profile
 * @param {Reshaped} old
 * @param {Transform} transform
 * @returns {Reshaped}
 */
function applyTransform(profile, old, transform) {
  const { frames } = profile;
  const { count } = old;
  const { kind } = transform;
  const matched = findMatches(profile, transform);
  const recordedTier = asRecorded(profile).tier;
  const hidden = frames.count - 1;
  const [parent, inlineDepth, functionOf] = [0, 0, 0].map(() => new Uint32Array(count));
  const frame = new Uint32Array(count).fill(hidden, 1);
  const [tier, fate] = [old.tier.slice(), old.fate.slice()];
  const lostInnermost = old.lostInnermost.slice();
  const passes = new Uint8Array(count);
  // How many frames are left of the stack's innermost physical one.
  const nested = new Uint32Array(count);
  for (let stack = 1; stack < count; stack++) {
    const own = old.frame[stack];
    if (own !== hidden) {
      let above = old.parent[stack];
      const callee = frames.function[own];
      const caller = functionOf[above];
      const isVirtual = old.inlineDepth[stack] | (frames.flags[own] & FRAME_FLAG.restored);
      let depth = old.inlineDepth[stack] ? nested[above] : 0;
      passes[stack] = passes[above] | matched[callee];
      const verdict = judge(kind, matched, callee, caller, passes[stack], isVirtual);
      if (verdict === GOES) {
        parent[stack] = parent[above];
        frame[stack] = frame[above] || hidden;
        functionOf[stack] = caller;
        inlineDepth[stack] = inlineDepth[above];
        tier[stack] = caller ? tier[above] : recordedTier[stack];
        lostInnermost[stack] = caller ? 1 : 0;
        nested[stack] = depth;
      } else {
        if (verdict === REPLACES_CALLER) {
          above = parent[above];
          depth = Math.max(0, depth - 1);
        }
        parent[stack] = frame[above] === hidden ? 0 : above;
        frame[stack] = own;
        functionOf[stack] = callee;
        inlineDepth[stack] = depth;
        nested[stack] = depth + 1;
      }
    }
    if (kind === 'focus' && !passes[stack]) fate[stack] ||= FATE.outOfFocus;
    if (kind === 'exclude' && passes[stack]) fate[stack] = FATE.excluded;
  }
  return { count, parent, frame, inlineDepth, tier, fate, lostInnermost };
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
