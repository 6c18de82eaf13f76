// The tree of callers, which may be far larger than the profile, and so grows only where it is
// looked at. Each group of samples climbs from its leaf towards the root. A node has a stretch of
// the climbers; to make its children, they take one step and are sorted by the row that they reach.
import { MixedTree } from '#viewer/query/frame_mix.js';

/**
 * @typedef {object} Node
 * @property {number} parent
 * @property {number} row
 * @property {number} self
 * @property {number} total
 * @property {number} start  in the climbers
 * @property {number} end
 * @property {number[] | null} children
 */

/** A Tree: see view.js. */
export class BottomUpTree extends MixedTree {
  #weights;
  /** @type {Node[]} */
  #nodes;
  /** Groups. */
  #climbers;
  /** By group: the node of the shape that it has reached, and the stack that ends there. */
  #reached;
  #stack;
  /** By row, while a node's children are made. */
  #sums;

  /** @param {import('#viewer/query/weights.js').Weights} weights */
  constructor(weights) {
    super((node, mix) => this.#mix(node, mix));
    const { groups, rows, nodeOfGroup } = weights;
    this.#weights = weights;
    this.#climbers = new Uint32Array(groups.count);
    this.#reached = nodeOfGroup.slice();
    this.#stack = groups.stack.slice();
    this.#sums = {
      count: new Uint32Array(rows.length),
      total: new Float64Array(rows.length),
      self: new Float64Array(rows.length),
      next: new Uint32Array(rows.length),
    };
    let end = 0;
    for (let group = 0; group < groups.count; group++) {
      if (groups.weight[group]) this.#climbers[end++] = group;
    }
    const total = weights.totals[0];
    this.#nodes = [{ parent: 0, row: 0, self: 0, total, start: 0, end, children: null }];
  }

  /**
   * @param {number} node
   * @param {import('#viewer/query/frame_mix.js').FrameMix} mix
   */
  #mix(node, mix) {
    const { profile, shape, groups, rows } = this.#weights;
    const { start, end, row, total } = this.#nodes[node];
    if (node && !shape.grouping.ofFrame) {
      mix.tiers[rows[row].tier] = total;
      return;
    }
    for (let at = start; at < end; at++) {
      const group = this.#climbers[at];
      const weight = groups.weight[group];
      if (!node) mix.tiers[groups.tier[group]] += weight;
      else mix.add(profile.frames, shape, this.#stack[group], groups.role[group], weight);
    }
  }

  /** @param {Uint32Array} climbers */
  #climb(climbers) {
    const { parent, nodeOfStack, stacks } = this.#weights.shape;
    for (let i = 0; i < climbers.length; i++) {
      const group = climbers[i];
      const reached = this.#reached[group] = parent[this.#reached[group]];
      let stack = this.#stack[group];
      while (stack && nodeOfStack[stack] !== reached) stack = stacks.parent[stack];
      this.#stack[group] = stack;
    }
  }

  /**
   * Adds the climbers to `#sums`.
   * @param {Uint32Array} climbers
   * @returns {Uint32Array} beside them: the row that each has reached, or 0 beyond the root
   */
  #sumByRow(climbers) {
    const { shape: { row, parent }, groups: { weight } } = this.#weights;
    const { count, total, self } = this.#sums;
    const rows = new Uint32Array(climbers.length);
    for (let i = 0; i < climbers.length; i++) {
      const reached = this.#reached[climbers[i]];
      rows[i] = row[reached];
      count[rows[i]]++;
      total[rows[i]] += weight[climbers[i]];
      if (!parent[reached]) self[rows[i]] += weight[climbers[i]];
    }
    return rows;
  }

  /** @param {number} node */
  #grow(node) {
    // Once the climbers have moved on, it is too late.
    this.mixOf(node);
    let { start } = this.#nodes[node];
    const climbers = this.#climbers.slice(start, this.#nodes[node].end);
    if (node) this.#climb(climbers);
    const rows = this.#sumByRow(climbers);
    const { count, total, self, next } = this.#sums;
    const children = [];
    for (let i = 0; i < climbers.length; i++) {
      const row = rows[i];
      if (!row) continue;
      if (count[row]) {
        const end = start + count[row];
        children.push(this.#nodes.length);
        this.#nodes.push({
          parent: node, row, self: self[row], total: total[row], start, end, children: null,
        });
        count[row] = total[row] = self[row] = 0;
        next[row] = start;
        start = end;
      }
      this.#climbers[next[row]++] = climbers[i];
    }
    return children.sort((a, b) => this.total(b) - this.total(a) || a - b);
  }

  /** @param {number} node */
  children(node) {
    return this.#nodes[node].children ??= this.#grow(node);
  }

  /** @param {number} node */
  hasChildren(node) {
    return this.total(node) > this.self(node);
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
    return this.#nodes[node].self;
  }

  /** @param {number} node */
  total(node) {
    return this.#nodes[node].total;
  }
}
