// A selection, less what the transforms dropped, and its totals.
import { CONTEXT_FLAG, FUNCTION_FLAG, TIER_COUNT } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { columnsOf } from '#viewer/query/columns.js';
import { pairsOf } from '#viewer/query/selection.js';
import { FATE, asRecorded, tierServing } from '#viewer/query/transforms.js';

/**
 * The samples of a group have one stack and one context.
 * @typedef {object} Groups
 * @property {number} count
 * @property {Uint32Array} pair  see selection.js
 * @property {Uint32Array} arrival  `report` meets the groups in this order, which settles ties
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
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Uint8Array} fate  by stack
 * @returns {Omit<Groups, 'tier'>}
 */
function keepGroups(profile, selection, fate) {
  const { order } = selection;
  const pairs = pairsOf(profile);
  const roleOf = columnsOf(profile).role;
  const [pair, arrival, stack, context] = [0, 0, 0, 0].map(() => new Uint32Array(order.length));
  const role = new Uint8Array(order.length);
  const samples = new Float64Array(order.length);
  const weight = selection.weight === selection.samples ? samples : new Float64Array(order.length);
  let count = 0;
  for (let i = 0; i < order.length; i++) {
    const own = order[i];
    if (fate[pairs.stack[own]]) continue;
    pair[count] = own;
    arrival[count] = selection.arrival[own];
    stack[count] = pairs.stack[own];
    context[count] = pairs.context[own];
    role[count] = roleOf[context[count]];
    samples[count] = selection.samples[own];
    weight[count++] = selection.weight[own];
  }
  return { count, pair, arrival, stack, context, role, samples, weight };
}

/**
 * @param {Omit<Groups, 'tier'>} groups
 * @param {Uint8Array} ofStack
 */
function findTiers({ count, stack, role }, ofStack) {
  const tier = new Uint8Array(count);
  for (let i = 0; i < count; i++) tier[i] = tierServing(ofStack[stack[i]], role[i]);
  return tier;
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
 * Their indices, as `report` meets them.
 * @param {Groups} groups
 */
export function byArrival({ count, arrival }) {
  const groups = new Int32Array(arrival.reduce((a, b) => Math.max(a, b), 0) + 1).fill(-1);
  for (let i = 0; i < count; i++) groups[arrival[i]] = i;
  return groups.filter((group) => group >= 0);
}

/**
 * @param {Profile} profile
 * @param {Selection} selection
 * @param {Reshaped} stacks
 * @returns {{groups: Groups, totals: Totals}}
 */
export function makeTally(profile, selection, stacks) {
  const keep = () => keepGroups(profile, selection, stacks.fate);
  const kept = stacks.fate === asRecorded(profile).fate
    ? cached(selection, 'groups', '', keep) : keep();
  const groups = { ...kept, tier: findTiers(kept, stacks.tier) };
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
