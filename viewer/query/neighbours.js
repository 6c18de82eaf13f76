import { orderDepthFirst } from '#viewer/data/depth_first.js';
import { cached } from '#viewer/query/cache.js';

/** @import { Neighbours } from '#viewer/query/view.js' */

/** Weights by row, in which a subtree counts once however often the row comes up inside it. */
class Side {
  /** @type {Map<number, {row: number, weight: number, countedUntil: number}>} */
  #entries = new Map();

  /**
   * @param {number} row
   * @param {number} weight
   * @param {number} start  of the subtree, depth first
   * @param {number} end
   */
  add(row, weight, start, end) {
    const entry = this.#entries.get(row) ?? { row, weight: 0, countedUntil: 0 };
    if (!row || start < entry.countedUntil) return;
    entry.weight += weight;
    entry.countedUntil = end;
    this.#entries.set(row, entry);
  }

  heaviestFirst() {
    return Array.from(this.#entries.values(), ({ row, weight }) => ({ row, weight }))
      .sort((a, b) => b.weight - a.weight || a.row - b.row);
  }
}

/**
 * @param {import('#viewer/query/weights.js').Weights} weights
 * @param {number} wanted  a row
 * @returns {Neighbours}
 */
export function findNeighbours({ shape, totals }, wanted) {
  const { count, parent, row } = shape;
  const { depthFirst, size } = cached(shape, 'order', '', () => orderDepthFirst(count, parent));
  const [callers, callees] = [new Side(), new Side()];
  for (let at = 1; at < count; at++) {
    const node = depthFirst[at];
    if (!totals[node]) continue;
    const caller = row[parent[node]];
    if (row[node] === wanted) callers.add(caller, totals[node], at, at + size[node]);
    if (caller === wanted) callees.add(row[node], totals[node], at, at + size[node]);
  }
  return { callers: callers.heaviestFirst(), callees: callees.heaviestFirst() };
}
