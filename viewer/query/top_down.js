// The tree of callees, which grows only where it is looked at. A node stands for all the nodes of
// the shape that have its path of rows; to make its children, theirs are gathered by row.
import { MixedTree } from '#viewer/query/frame_mix.js';

/**
 * @typedef {object} Node
 * @property {number} parent
 * @property {number} row
 * @property {number} total
 * @property {number} member  the first of its nodes of the shape
 * @property {number[] | null} children
 * @property {number} self  once it has `children`
 */

/** A Tree: see view.js. */
export class TopDownTree extends MixedTree {
  #weights;
  /** @type {Node[]} */
  #nodes;
  /** By node of the shape: another of the same node, or 0. */
  #nextMember;
  /** By row: the latest node that has it. */
  #latest;

  /** @param {import('#viewer/query/weights.js').Weights} weights */
  constructor(weights) {
    super((node, mix) => this.#mix(node, mix));
    const total = weights.totals[0];
    this.#weights = weights;
    this.#nodes = [{ parent: 0, row: 0, total, member: 0, children: null, self: 0 }];
    this.#nextMember = new Uint32Array(weights.shape.count);
    this.#latest = new Uint32Array(weights.rows.length);
  }

  /**
   * @param {number} node
   * @param {import('#viewer/query/frame_mix.js').FrameMix} mix
   */
  #mix(node, mix) {
    const { profile: { frames }, shape, groups, rows, totals, totalsOfRoles } = this.#weights;
    if (!node) {
      for (let i = 0; i < groups.count; i++) mix.tiers[groups.tier[i]] += groups.weight[i];
    } else if (!shape.grouping.ofFrame) {
      mix.tiers[rows[this.row(node)].tier] = this.total(node);
    } else {
      for (let member = this.#nodes[node].member; member; member = this.#nextMember[member]) {
        let rest = totals[member];
        for (const { role, totals: ofRole } of totalsOfRoles()) {
          mix.add(frames, shape, member, role, ofRole[member]);
          rest -= ofRole[member];
        }
        mix.add(frames, shape, member, 0, rest);
      }
    }
  }

  /**
   * @param {number} node
   * @param {number} member  of it
   * @param {number[]} children  of the node, so far
   */
  #gatherChildren(node, member, children) {
    const { totals, shape: { firstChild, nextSibling, row: rowOf } } = this.#weights;
    const nodes = this.#nodes;
    for (let below = firstChild[member]; below; below = nextSibling[below]) {
      if (!totals[below]) continue;
      const row = rowOf[below];
      if (!this.#latest[row] || nodes[this.#latest[row]].parent !== node) {
        children.push(this.#latest[row] = nodes.length);
        nodes.push({ parent: node, row, total: 0, member: 0, children: null, self: 0 });
      }
      const child = nodes[this.#latest[row]];
      this.#nextMember[below] = child.member;
      child.member = below;
      child.total += totals[below];
    }
  }

  /** @param {number} node */
  #grow(node) {
    /** @type {number[]} */
    const children = [];
    let { member } = this.#nodes[node];
    do this.#gatherChildren(node, member, children);
    while ((member = this.#nextMember[member]));
    this.#nodes[node].self = children.reduce((rest, child) => rest - this.total(child),
      this.total(node));
    return children.sort((a, b) => this.total(b) - this.total(a) || this.row(a) - this.row(b));
  }

  /** @param {number} node */
  children(node) {
    return this.#nodes[node].children ??= this.#grow(node);
  }

  /** @param {number} node */
  hasChildren(node) {
    return this.children(node).length > 0;
  }

  /** @param {number} node */
  parent(node) {
    return this.#nodes[node].parent;
  }

  /** @param {number} node */
  row(node) {
    return this.#nodes[node].row;
  }

  /** @param {number} node */
  self(node) {
    this.children(node);
    return this.#nodes[node].self;
  }

  /** @param {number} node */
  total(node) {
    return this.#nodes[node].total;
  }
}
