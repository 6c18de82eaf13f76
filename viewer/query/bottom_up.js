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
  #topDown;
  /** @type {Node[]} */
  #nodes;
  /** Groups. */
  #climbers;
  /** By group: the top-down node that it has reached, and the stack that ends there. */
  #reached;
  #stack;
  /** By row, while a node's children are made. */
  #childOfRow;

  /** @param {import('#viewer/query/top_down.js').TopDownTree} topDown */
  constructor(topDown) {
    super((node, mix) => this.#mix(node, mix));
    const { groups, shape } = topDown;
    this.#topDown = topDown;
    this.#climbers = new Uint32Array(groups.count);
    this.#reached = new Uint32Array(groups.count);
    this.#stack = groups.stack.slice();
    this.#childOfRow = new Uint32Array(shape.grouping.count);
    let end = 0;
    for (let group = 0; group < groups.count; group++) {
      this.#reached[group] = shape.nodeOfPair[groups.pair[group]];
      if (groups.weight[group]) this.#climbers[end++] = group;
    }
    const total = topDown.total(0);
    this.#nodes = [{ parent: 0, row: 0, self: 0, total, start: 0, end, children: null }];
  }

  /**
   * @param {number} node
   * @param {import('#viewer/query/frame_mix.js').FrameMix} mix
   */
  #mix(node, mix) {
    const { profile, shape, groups, rows } = this.#topDown;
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

  /** @param {number} group */
  #climb(group) {
    const { parent, nodeOfStack, stacks } = this.#topDown.shape;
    const reached = this.#reached[group] = parent[this.#reached[group]];
    let stack = this.#stack[group];
    while (stack && nodeOfStack[stack] !== reached) stack = stacks.parent[stack];
    this.#stack[group] = stack;
  }

  /**
   * Each child's `end` is left as its number of climbers.
   * @param {number} node
   * @param {Uint32Array} climbers
   */
  #addChildren(node, climbers) {
    const { shape, groups } = this.#topDown;
    const children = [];
    for (const group of climbers) {
      if (node) this.#climb(group);
      const reached = this.#reached[group];
      if (!reached) continue;
      const row = shape.row[reached];
      if (!this.#childOfRow[row]) {
        const blank = { parent: node, row, self: 0, total: 0, start: 0, end: 0, children: null };
        children.push(this.#childOfRow[row] = this.#nodes.push(blank) - 1);
      }
      const child = this.#nodes[this.#childOfRow[row]];
      child.end++;
      child.total += groups.weight[group];
      if (!shape.parent[reached]) child.self += groups.weight[group];
    }
    return children;
  }

  /** @param {number} node */
  #grow(node) {
    // Once the climbers have moved on, it is too late.
    this.mixOf(node);
    let { start } = this.#nodes[node];
    const climbers = this.#climbers.slice(start, this.#nodes[node].end);
    const children = this.#addChildren(node, climbers);
    for (const index of children) {
      const child = this.#nodes[index];
      child.start = start;
      start += child.end;
      child.end = child.start;
    }
    const { row } = this.#topDown.shape;
    for (const group of climbers) {
      const reached = this.#reached[group];
      if (reached) this.#climbers[this.#nodes[this.#childOfRow[row[reached]]].end++] = group;
    }
    for (const child of children) this.#childOfRow[this.row(child)] = 0;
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
