// Where the boxes of a flame graph lie, as shares of its width. Levels are made as they come into
// sight, so a tree that grows on demand is asked only for what is drawn.

/**
 * Nodes are numbers, and 0 is the root.
 * @typedef {object} FlameTree
 * @property {(node: number) => readonly number[]} children  the heaviest first
 * @property {(node: number) => number} parent
 * @property {(node: number) => number} total
 * @typedef {{node: number, left: number, width: number}} Box
 * @typedef {{count: number, left: number, width: number}} Rest  children too narrow for boxes
 */

export class FlameLayout {
  /** @type {Box[][]} by depth, and from the left */
  levels = [];
  /** @type {Rest[][]} by depth. Left blank, they would pass for their parents' own time. */
  rests = [];
  #isWhole = false;
  #tree;
  #least;

  /**
   * @param {FlameTree} tree
   * @param {number} zoom  the node that takes the whole width, as do its ancestors
   * @param {number} least  the width of the narrowest box
   */
  constructor(tree, zoom, least) {
    this.#tree = tree;
    this.#least = least;
    for (let node = zoom; node; node = tree.parent(node)) {
      this.levels.push([{ node, left: 0, width: 1 }]);
    }
    this.levels.push([{ node: 0, left: 0, width: 1 }]);
    this.levels.reverse();
    this.zoomDepth = this.levels.length - 1;
  }

  /** @param {number} depth */
  growTo(depth) {
    while (!this.#isWhole && this.levels.length <= depth) {
      /** @type {Box[]} */
      const level = [];
      /** @type {Rest[]} */
      const rests = this.rests[this.levels.length] = [];
      for (const box of this.levels[this.levels.length - 1]) this.#addChildren(box, level, rests);
      this.levels.push(level);
      this.#isWhole = level.length === 0;
    }
  }

  /**
   * @param {Box} parent
   * @param {Box[]} level
   * @param {Rest[]} rests
   */
  #addChildren(parent, level, rests) {
    const tree = this.#tree;
    const whole = tree.total(this.levels[this.zoomDepth][0].node);
    const rest = { count: 0, left: parent.left, width: 0 };
    for (const node of tree.children(parent.node)) {
      const width = tree.total(node) / whole;
      if (width >= this.#least) {
        level.push({ node, left: rest.left, width });
        rest.left += width;
      } else {
        rest.count++;
        rest.width += width;
      }
    }
    if (rest.width >= this.#least) rests.push(rest);
  }

  /**
   * @param {number} depth
   * @param {number} x
   */
  boxAt(depth, x) {
    return this.levels[depth]?.find(({ left, width }) => x >= left && x < left + width);
  }

  /**
   * @param {number} node
   * @returns {{depth: number, index: number}} the index is negative if it has no box
   */
  placeOf(node) {
    let depth = 0;
    for (let at = node; at; at = this.#tree.parent(at)) depth++;
    this.growTo(depth + 1);
    return { depth, index: this.levels[depth]?.findIndex((box) => box.node === node) ?? -1 };
  }
}
