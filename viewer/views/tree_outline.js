// Which nodes of a call tree are open. They are known by their paths, so they stay open when the
// selection changes or the recording grows.

import { rowKey } from '#viewer/views/paths.js';

/**
 * @import { Row, Tree } from '#viewer/query/view.js'
 * @typedef {object} Place  a path, whether or not the present tree has it
 * @property {boolean} isOpen
 * @property {Map<string, Place>} [below]
 * @typedef {{node: number, depth: number, place: Place}} Line
 */

const MOST_OPENED_AT_ONCE = 5000;
const MOST_SEARCHED = 50_000;

export class Outline {
  /** @type {Place} */
  #root = { isOpen: true };

  /**
   * @param {Tree} tree
   * @param {Row[]} rows
   */
  constructor(tree, rows) {
    this.tree = tree;
    this.rows = rows;
  }

  /**
   * @param {Place} parent
   * @param {number} node
   */
  #placeBelow(parent, node) {
    const key = rowKey(this.rows[this.tree.row(node)]);
    parent.below ??= new Map();
    let place = parent.below.get(key);
    if (!place) parent.below.set(key, place = { isOpen: false });
    return place;
  }

  /** Those in sight, from the top. */
  lines() {
    /** @type {Line[]} */
    const lines = [];
    const waiting = [{ node: 0, depth: -1, place: this.#root }];
    for (let line; (line = waiting.pop());) {
      if (line.node) lines.push(line);
      const children = line.place.isOpen ? this.tree.children(line.node) : [];
      for (let i = children.length - 1; i >= 0; i--) {
        const node = children[i];
        waiting.push({ node, depth: line.depth + 1, place: this.#placeBelow(line.place, node) });
      }
    }
    return lines;
  }

  /**
   * Opens its ancestors.
   * @param {number} node
   */
  reveal(node) {
    const path = [];
    for (let at = node; at; at = this.tree.parent(at)) path.push(at);
    return path.reduceRight((place, at) => {
      place.isOpen = true;
      return this.#placeBelow(place, at);
    }, this.#root);
  }

  /**
   * Opens a node, and below it those with at least this weight, the nearest first.
   * @param {number} node
   * @param {number} least
   */
  openBelow(node, least) {
    const waiting = [{ node, place: this.reveal(node) }];
    for (let i = 0; i < waiting.length && i < MOST_OPENED_AT_ONCE; i++) {
      const { node: parent, place } = waiting[i];
      place.isOpen = true;
      for (const child of this.tree.children(parent)) {
        if (this.tree.total(child) < least) break;
        waiting.push({ node: child, place: this.#placeBelow(place, child) });
      }
    }
  }

  closeAll() {
    this.#root = { isOpen: true };
  }

  /**
   * The heaviest nodes of wanted rows that have no such ancestor, as far as a quick search finds.
   * @param {(row: Row) => boolean} isWanted
   * @param {number} count
   * @param {boolean} onlyRoots
   */
  heaviest(isWanted, count, onlyRoots) {
    const { tree } = this;
    /** @type {number[]} */
    const best = [];
    const waiting = [...tree.children(0)].reverse();
    for (let steps = 0, node; steps < MOST_SEARCHED && (node = waiting.pop()); steps++) {
      if (best.length === count && tree.total(node) <= tree.total(best[count - 1])) continue;
      if (isWanted(this.rows[tree.row(node)])) {
        best.push(node);
        best.sort((a, b) => tree.total(b) - tree.total(a)).splice(count);
      } else if (!onlyRoots) {
        const children = tree.children(node);
        for (let i = children.length - 1; i >= 0; i--) waiting.push(children[i]);
      }
    }
    return best;
  }
}
