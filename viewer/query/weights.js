// A shape with the weights of a selection, and the rows that follow from them.
import { pick } from '#viewer/data/depth_first.js';
import { TIER_COUNT } from '#viewer/data/profile.js';
import { once } from '#viewer/query/cache.js';
import { describeRow } from '#viewer/query/rows.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Shape } from '#viewer/query/shape.js'
 * @import { Groups } from '#viewer/query/tally.js'
 */

/**
 * @param {Uint32Array} keys
 * @param {Float64Array} weights  beside the keys
 * @param {number} limit  of the keys
 */
function sumBy(keys, weights, limit) {
  const sums = new Float64Array(limit);
  for (let i = 0; i < keys.length; i++) sums[keys[i]] += weights[i];
  return sums;
}

/**
 * Of equal tiers, the one that came to its weight first.
 * @param {Groups} groups
 * @param {Uint32Array} rowOfGroup
 * @param {Uint8Array} tiers  by row; those of rows with no weight of their own stay
 */
function findHeaviestTiers({ count, tier, weight, arrival }, rowOfGroup, tiers) {
  const sums = new Float64Array(tiers.length * TIER_COUNT);
  const completed = new Uint32Array(sums.length);
  for (let i = 0; i < count; i++) {
    if (!weight[i]) continue;
    const at = tier[i] * tiers.length + rowOfGroup[i];
    sums[at] += weight[i];
    completed[at] = Math.max(completed[at], arrival[i]);
  }
  for (let own = 0; own < TIER_COUNT; own++) {
    for (let row = 0; row < tiers.length; row++) {
      const at = own * tiers.length + row;
      if (!sums[at]) continue;
      const best = tiers[row] * tiers.length + row;
      if ((sums[at] - sums[best] || completed[best] - completed[at]) > 0) tiers[row] = own;
    }
  }
}

/** By row: the first stack that reaches it, as `report` numbers them, which describes it. */
class FirstStacks {
  /**
   * @param {Profile} profile
   * @param {Shape} shape
   */
  constructor({ stacks }, { grouping, row }) {
    this.ordinalOf = stacks.ordinal;
    this.rowOf = row;
    this.stack = new Uint32Array(grouping.count);
    // Unless frames have rows, nothing comes before these.
    this.ordinal = new Uint32Array(grouping.count).fill(grouping.ofFrame ? stacks.count : 0);
  }

  /** @param {number} node */
  offer(node) {
    const row = this.rowOf[node];
    if (!this.ordinal[row] || this.ordinalOf[node] >= this.ordinal[row]) return;
    this.ordinal[row] = this.ordinalOf[node];
    this.stack[row] = node;
  }
}

/**
 * Adds each node's weight to its parent's.
 * @param {Shape} shape
 * @param {Float64Array} weights  by node
 */
function sumUpwards({ count, parent }, weights) {
  for (let node = count - 1; node > 0; node--) {
    if (weights[node] !== 0) weights[parent[node]] += weights[node];
  }
  return weights;
}

/**
 * By row: the weight that passes through it, once however often it does.
 * @param {Weights} weights
 * @param {FirstStacks} first
 */
function sumRowTotals({ shape: { grouping, count, row, isRepeated }, totals }, first) {
  const sums = new Float64Array(grouping.count);
  for (let node = 1; node < count; node++) {
    if (totals[node] === 0 || isRepeated[node]) continue;
    sums[row[node]] += totals[node];
    first.offer(node);
  }
  return sums;
}

/**
 * @param {Weights} weights
 * @param {FirstStacks} first
 */
function offerWeightless({ shape: { count, parent }, groups, nodeOfGroup, totals }, first) {
  const isSeen = new Uint8Array(count);
  for (let i = 0; i < groups.count; i++) {
    if (groups.weight[i]) continue;
    for (let node = nodeOfGroup[i]; node && !totals[node] && !isSeen[node]; node = parent[node]) {
      isSeen[node] = 1;
      first.offer(node);
    }
  }
}

export class Weights {
  /**
   * @param {Profile} profile
   * @param {Shape} shape
   * @param {Groups} groups
   */
  constructor(profile, shape, groups) {
    this.profile = profile;
    this.shape = shape;
    this.groups = groups;
    this.nodeOfGroup = pick(shape.nodeOfPair, groups.pair, groups.count);
    this.rowOfGroup = pick(shape.row, this.nodeOfGroup, groups.count);
    /** By node of the shape. */
    this.totals = sumUpwards(shape, sumBy(this.nodeOfGroup, groups.weight, shape.count));
    this.rows = this.#makeRows();
  }

  #makeRows() {
    const { profile, shape, groups, rowOfGroup } = this;
    const first = new FirstStacks(profile, shape);
    const totals = sumRowTotals(this, first);
    offerWeightless(this, first);
    const frames = pick(shape.stacks.frame, first.stack, totals.length);
    const selves = sumBy(rowOfGroup, groups.weight, frames.length);
    const tiers = new Uint8Array(frames.length);
    const rows = [];
    for (let i = 0; i < frames.length; i++) {
      rows.push(describeRow(profile, shape.grouping, i, frames[i]));
      tiers[i] = rows[i].tier;
    }
    findHeaviestTiers(groups, rowOfGroup, tiers);
    for (let i = 0; i < rows.length; i++) {
      rows[i].self = selves[i];
      rows[i].total = totals[i];
      rows[i].tier = tiers[i];
    }
    return rows;
  }

  /** For each role of threads, other than none, that has weight: its part of `totals`. */
  totalsOfRoles = once(() => {
    const { groups, shape, nodeOfGroup } = this;
    /** @type {Float64Array[]} */
    const byRole = [];
    for (let i = 0; i < groups.count; i++) {
      if (!groups.role[i]) continue;
      const own = byRole[groups.role[i]] ??= new Float64Array(shape.count);
      own[nodeOfGroup[i]] += groups.weight[i];
    }
    return byRole.flatMap((own, role) => ({ role, totals: sumUpwards(shape, own) }));
  });

  /** @param {number} row */
  tiersOfRow(row) {
    const { rowOfGroup, groups } = this;
    /** @type {number[]} */
    const tiers = new Array(TIER_COUNT).fill(0);
    for (let i = 0; i < groups.count; i++) {
      if (rowOfGroup[i] === row) tiers[groups.tier[i]] += groups.weight[i];
    }
    return tiers;
  }
}
