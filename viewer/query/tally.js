// A selection, less what the transforms dropped, and its totals.
import { CONTEXT_FLAG, FUNCTION_FLAG, TIER_COUNT } from '#viewer/data/profile.js';
import { columnsOf } from '#viewer/query/columns.js';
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
 * All in samples, but for `weight`.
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
 * @property {number[]} tiers  by tier
 */

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Selection } from '#viewer/query/selection.js'
 * @import { Reshaped } from '#viewer/query/transforms.js'
 */

/** Samples are summed by kind, which is made of these and a fate above them. */
const KIND = { unresolved: 1, managed: 2, unnamed: 4, truncated: 8 };
const KINDS_OF_FATE = 16;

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

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Reshaped} stacks
 */
function keepGroups(profile, { order, samples, weight }, { fate, tier }) {
  const { stack, context } = pairsOf(profile);
  const { role } = columnsOf(profile);
  const groups = allocateGroups(order.length);
  let count = 0;
  for (let i = 0; i < order.length; i++) {
    const pair = order[i];
    if (fate[stack[pair]]) continue;
    groups.pair[count] = pair;
    groups.stack[count] = stack[pair];
    groups.context[count] = context[pair];
    groups.role[count] = role[context[pair]];
    groups.tier[count] = tierServing(tier[stack[pair]], role[context[pair]]);
    groups.samples[count] = samples[pair];
    groups.weight[count++] = weight[pair];
  }
  groups.count = count;
  return groups;
}

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Reshaped} stacks
 */
function sumByKind(profile, { order, samples }, { fate, frame }) {
  const pairs = pairsOf(profile);
  const { functionFlags, flags } = columnsOf(profile);
  const { isUnnamed } = asRecorded(profile);
  const sums = new Float64Array(KINDS_OF_FATE * Object.keys(FATE).length);
  for (let i = 0; i < order.length; i++) {
    const stack = pairs.stack[order[i]];
    const leaf = functionFlags[frame[stack]];
    const managed = leaf & FUNCTION_FLAG.managed ? KIND.managed : 0;
    const kind = (leaf & FUNCTION_FLAG.unknown ? KIND.unresolved : managed) |
      (isUnnamed[stack] ? KIND.unnamed : 0) |
      (flags[pairs.context[order[i]]] & CONTEXT_FLAG.truncated ? KIND.truncated : 0);
    sums[fate[stack] * KINDS_OF_FATE + kind] += samples[order[i]];
  }
  return sums;
}

/**
 * @param {Groups} groups
 * @param {Float64Array} amounts  by group
 */
function sumByTier({ count, tier }, amounts) {
  const sums = new Float64Array(TIER_COUNT);
  for (let i = 0; i < count; i++) sums[tier[i]] += amounts[i];
  return Array.from(sums);
}

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Reshaped} stacks
 * @returns {{groups: Groups, totals: Totals}}
 */
export function makeTally(profile, selection, stacks) {
  const groups = keepGroups(profile, selection, stacks);
  const byKind = sumByKind(profile, selection, stacks);
  const sum = (/** @type {number} */ fate, having = 0) => byKind
    .subarray(fate * KINDS_OF_FATE, (fate + 1) * KINDS_OF_FATE)
    .reduce((total, amount, kind) => ((kind & having) === having ? total + amount : total), 0);
  const samples = sum(FATE.kept);
  const totals = {
    samples,
    weight: sumByTier(groups, groups.weight).reduce((a, b) => a + b),
    managed: sum(FATE.kept, KIND.managed),
    unresolved: sum(FATE.kept, KIND.unresolved),
    named: samples - sum(FATE.kept, KIND.unnamed),
    complete: samples - sum(FATE.kept, KIND.truncated),
    ofEvent: selection.ofEvent,
    dropped: sum(FATE.outOfFocus) + sum(FATE.excluded),
    maybeInFocus: sum(FATE.outOfFocus, KIND.truncated),
    tiers: sumByTier(groups, groups.samples),
  };
  return { groups, totals };
}
