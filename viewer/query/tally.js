// A selection, less what the transforms dropped, and its totals.
import { CONTEXT_FLAG, FUNCTION_FLAG, TIER_COUNT } from '#viewer/data/profile.js';
import { pairsOf } from '#viewer/query/selection.js';
import { FATE, asRecorded, tierServing } from '#viewer/query/transforms.js';

/**
 * The samples of a group have one stack and one context.
 * @typedef {object} Groups
 * @property {number} count
 * @property {Uint32Array} pair  see selection.js
 * @property {Uint32Array} stack
 * @property {Uint32Array} context
 * @property {Uint8Array} role  of its thread
 * @property {Uint8Array} tier
 * @property {Float64Array} samples
 * @property {Float64Array} weight
 */

/**
 * All in samples, but for `weight` and `tierWeights`.
 * @typedef {object} Totals
 * @property {number} samples
 * @property {number} weight
 * @property {number} managed
 * @property {number} unresolved
 * @property {number} named
 * @property {number} complete
 * @property {number} ofEvent  kept or not
 * @property {number} dropped  by transforms
 * @property {number} maybeInFocus  of those: truncated, so the lost frames may have matched
 * @property {number} idleThreads  whose waits were left out; no count of samples
 * @property {number[]} tiers  by tier
 * @property {number[]} tierWeights  by tier
 */

/**
 * @param {import('#viewer/data/profile.js').Profile} profile
 * @param {import('#viewer/query/selection.js').Selection} selection
 * @param {import('#viewer/query/transforms.js').Reshaped} stacks
 * @returns {{groups: Groups, totals: Totals}}
 */
export function makeTally(profile, selection, stacks) {
  const { contexts, threads, functions, frames } = profile;
  const pairs = pairsOf(profile);
  const { isUnnamed } = asRecorded(profile);
  const { order, ofEvent, idleThreads } = selection;
  const groups = allocateGroups(order.length);
  const totals = {
    samples: 0, weight: 0, managed: 0, unresolved: 0, named: 0, complete: 0, dropped: 0,
    maybeInFocus: 0, ofEvent, idleThreads,
    tiers: new Array(TIER_COUNT).fill(0), tierWeights: new Array(TIER_COUNT).fill(0),
  };
  for (let i = 0; i < order.length; i++) {
    const pair = order[i];
    const stack = pairs.stack[pair];
    const context = contexts[pairs.context[pair]];
    const samples = selection.samples[pair];
    const isTruncated = context.flags & CONTEXT_FLAG.truncated;
    if (stacks.fate[stack] !== FATE.kept) {
      totals.dropped += samples;
      if (stacks.fate[stack] === FATE.outOfFocus && isTruncated) totals.maybeInFocus += samples;
      continue;
    }
    const group = groups.count++;
    groups.pair[group] = pair;
    groups.stack[group] = stack;
    groups.context[group] = pairs.context[pair];
    const role = groups.role[group] = threads[context.thread].role;
    const tier = groups.tier[group] = tierServing(stacks.tier[stack], role);
    totals.samples += groups.samples[group] = samples;
    totals.weight += groups.weight[group] = selection.weight[pair];
    totals.tiers[tier] += samples;
    totals.tierWeights[tier] += selection.weight[pair];
    const { flags } = functions[frames.function[stacks.frame[stack]]];
    if (flags & FUNCTION_FLAG.unknown) totals.unresolved += samples;
    else if (flags & FUNCTION_FLAG.managed) totals.managed += samples;
    if (!isUnnamed[stack]) totals.named += samples;
    if (!isTruncated) totals.complete += samples;
  }
  return { groups, totals };
}

/**
 * @param {number} room
 * @returns {Groups}
 */
function allocateGroups(room) {
  return {
    count: 0,
    pair: new Uint32Array(room),
    stack: new Uint32Array(room),
    context: new Uint32Array(room),
    role: new Uint8Array(room),
    tier: new Uint8Array(room),
    samples: new Float64Array(room),
    weight: new Float64Array(room),
  };
}
