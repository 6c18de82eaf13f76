// A shape with the weights of a selection, and the rows that follow from them.
import { TIER_COUNT } from '#viewer/data/profile.js';
import { once } from '#viewer/query/cache.js';
import { MixedTree } from '#viewer/query/frame_mix.js';
import { describeRow } from '#viewer/query/rows.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Shape } from '#viewer/query/shape.js'
 * @import { Groups } from '#viewer/query/tally.js'
 */

/**
 * @param {Uint32Array} values
 * @param {Uint32Array} indices
 * @param {number} count
 */
function pick(values, indices, count) {
  const picked = new Uint32Array(count);
  for (let i = 0; i < count; i++) picked[i] = values[indices[i]];
  return picked;
}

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
function findHeaviestTiers({ count, tier, weight }, rowOfGroup, tiers) {
  const sums = new Float64Array(tiers.length * TIER_COUNT);
  for (let i = 0; i < count; i++) {
    const row = rowOfGroup[i];
    const sum = sums[tier[i] * tiers.length + row] += weight[i];
    if (sum > sums[tiers[row] * tiers.length + row]) tiers[row] = tier[i];
  }
}

/**
 * Adds each item's weight to its parent's.
 * @param {Float64Array} weights
 * @param {Uint32Array} parent
 */
function sumUpwards(weights, parent) {
  for (let i = weights.length - 1; i > 0; i--) {
    if (weights[i]) weights[parent[i]] += weights[i];
  }
  return weights;
}

/**
 * By row: the frame of the first stack that reaches it, which describes it.
 * @param {Shape} shape
 * @param {Groups} groups
 */
function findFirstFrames({ stacks, grouping: { count, ofFrame } }, groups) {
  const { parent, frame } = stacks;
  const first = new Uint32Array(count);
  if (!ofFrame) return first;
  const isUsed = new Uint8Array(stacks.count);
  for (let i = 0; i < groups.count; i++) isUsed[groups.stack[i]] = 1;
  for (let stack = stacks.count - 1; stack > 0; stack--) {
    if (!isUsed[stack]) continue;
    isUsed[parent[stack]] = 1;
    first[ofFrame[frame[stack]]] = frame[stack];
  }
  return first;
}

/**
 * By row: the weight that passes through it, once however often it does.
 * @param {Shape} shape
 * @param {Float64Array} totals  by node
 */
function sumRowTotals({ grouping, count, depthFirst, size, row }, totals) {
  const sums = new Float64Array(grouping.count);
  const countedUntil = new Uint32Array(grouping.count);
  for (let at = 1; at < count; at++) {
    const node = depthFirst[at];
    if (!totals[node]) {
      at += size[node] - 1;
    } else if (at >= countedUntil[row[node]]) {
      sums[row[node]] += totals[node];
      countedUntil[row[node]] = at + size[node];
    }
  }
  return sums;
}

/** A Tree: see view.js. */
export class TopDownTree extends MixedTree {
  /** @type {Map<number, number[]>} */
  #children = new Map();

  /**
   * @param {Profile} profile
   * @param {Shape} shape
   * @param {Groups} groups
   */
  constructor(profile, shape, groups) {
    super((node, mix) => this.#mix(node, mix));
    this.profile = profile;
    this.shape = shape;
    this.groups = groups;
    this.nodeOfGroup = pick(shape.nodeOfPair, groups.pair, groups.count);
    this.rowOfGroup = pick(shape.row, this.nodeOfGroup, groups.count);
    this.selves = sumBy(this.nodeOfGroup, groups.weight, shape.count);
    this.totals = sumUpwards(this.selves.slice(), shape.parent);
    this.rows = this.#makeRows();
  }

  #makeRows() {
    const { profile, shape, groups, rowOfGroup } = this;
    const frames = findFirstFrames(shape, groups);
    const rows = Array.from(frames, (frame, i) => describeRow(profile, shape.grouping, i, frame));
    const selves = sumBy(rowOfGroup, groups.weight, rows.length);
    const totals = sumRowTotals(shape, this.totals);
    const tiers = Uint8Array.from(rows, ({ tier }) => tier);
    findHeaviestTiers(groups, rowOfGroup, tiers);
    rows.forEach((row, i) => {
      row.self = selves[i];
      row.total = totals[i];
      row.tier = tiers[i];
    });
    return rows;
  }

  /** For each role of threads that has any: the weight that passes through each stack. */
  #stackTotals = once(() => {
    const { groups, shape: { stacks } } = this;
    /** @type {Float64Array[]} */
    const byRole = [];
    for (let i = 0; i < groups.count; i++) {
      const own = byRole[groups.role[i]] ??= new Float64Array(stacks.count);
      own[groups.stack[i]] += groups.weight[i];
    }
    return byRole.flatMap((own, role) => ({ role, totals: sumUpwards(own, stacks.parent) }));
  });

  /**
   * @param {number} node
   * @param {import('#viewer/query/frame_mix.js').FrameMix} mix
   */
  #mix(node, mix) {
    const { shape, groups } = this;
    if (!node) {
      for (let i = 0; i < groups.count; i++) mix.tiers[groups.tier[i]] += groups.weight[i];
    } else if (!shape.grouping.ofFrame) {
      mix.tiers[this.rows[this.row(node)].tier] = this.totals[node];
    } else {
      for (const { role, totals } of this.#stackTotals()) {
        for (let stack = shape.firstStack[node]; stack; stack = shape.nextStack[stack]) {
          mix.add(this.profile.frames, shape, stack, role, totals[stack]);
        }
      }
    }
  }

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

  /** @param {number} node */
  children(node) {
    let children = this.#children.get(node);
    if (children) return children;
    const { totals, shape: { place, size, depthFirst } } = this;
    this.#children.set(node, children = []);
    for (let at = place[node] + 1; at < place[node] + size[node]; at += size[depthFirst[at]]) {
      if (totals[depthFirst[at]]) children.push(depthFirst[at]);
    }
    return children.sort((a, b) => totals[b] - totals[a] || a - b);
  }

  /** @param {number} node */
  hasChildren(node) {
    return this.totals[node] > this.selves[node];
  }

  /** @param {number} node */
  parent(node) {
    return this.shape.parent[node];
  }

  /** @param {number} node */
  row(node) {
    return this.shape.row[node];
  }

  /** @param {number} node */
  self(node) {
    return this.selves[node];
  }

  /** @param {number} node */
  total(node) {
    return this.totals[node];
  }
}
