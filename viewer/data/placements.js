// Where code stood in a process at a time, as in src/query/histogram/placements.c, and its labels.
import { loadJsonPart } from '#viewer/data/json_part.js';
import { addToList, countLeading } from '#viewer/data/lists.js';

/** A module has one mapping of code, or a few; all others near it in time are repetitions. */
const NEIGHBOUR_LIMIT = 64;

/**
 * @typedef {{time: number, distance: bigint}} Move
 * @typedef {Move & {start: bigint, end: bigint}} Mapping  of these addresses of the file
 * @typedef {{offset: number, name: string}} Label
 * @typedef {{distance: bigint | undefined, varies: boolean}} Shift  what to add to an offset or a
 *   file's address, if it is known, and whether it may be another at another time
 */

/**
 * @template Key, Item
 * @param {[Key, Item][]} entries
 * @param {(item: Item) => number} orderOf
 */
function gather(entries, orderOf) {
  /** @type {Map<Key, Item[]>} */
  const lists = new Map();
  for (const [key, item] of entries) addToList(lists, key, item);
  for (const list of lists.values()) list.sort((a, b) => orderOf(a) - orderOf(b));
  return lists;
}

export class Placements {
  /** @type {Map<number, Move[]>} */
  #moves;
  /** @type {Map<string, Mapping[]>} */
  #mappings;
  /** @type {Set<string>} */
  #reloaded = new Set();

  /** @param {{moves: any[][], mappings: any[][], labels: any[][]}} json */
  constructor({ moves, mappings, labels }) {
    this.#moves = gather(
      moves.map(([code, time, address]) => [code, { time, distance: BigInt(address) }]),
      ({ time }) => time);
    this.#mappings = gather(mappings.map(([process, module, time, ...numbers]) => {
      const [address, start, size] = numbers.map(BigInt);
      const mapping = { time, distance: address - start, start, end: start + size };
      return [`${process} ${module}`, mapping];
    }), ({ time }) => time);
    for (const [key, list] of this.#mappings) {
      if (list.some(({ distance }) => distance !== list[0].distance)) this.#reloaded.add(key);
    }
    /** The processes whose mappings are known. */
    this.mapped = new Set(mappings.map(([process]) => process));
    /** @type {Map<number, Label[]>} by code, in order */
    this.labels = gather(
      labels.map(([code, offset, name]) => [code, { offset, name }]), ({ offset }) => offset);
  }

  /**
   * @param {number} code
   * @param {bigint} firstAddress
   * @param {number} time
   */
  ofCode(code, firstAddress, time) {
    const moves = this.#moves.get(code) ?? [];
    const move = moves[countLeading(moves, (each) => each.time <= time) - 1];
    return { distance: move?.distance ?? firstAddress, varies: moves.length > 0 };
  }

  /**
   * @param {number} process
   * @param {string} module
   * @param {bigint} address  in the module's file
   * @param {number} time
   * @returns {Shift}
   */
  ofModule(process, module, address, time) {
    const key = `${process} ${module}`;
    const list = this.#mappings.get(key) ?? [];
    const before = countLeading(list, (each) => each.time <= time);
    const holds = (/** @type {Mapping} */ { start, end }) => address >= start && address < end;
    // Threads' samples are not written in the exact order of their times.
    const found = list.slice(Math.max(0, before - NEIGHBOUR_LIMIT), before).reverse().find(holds) ??
      list.slice(before, before + NEIGHBOUR_LIMIT).find(holds);
    return { distance: found?.distance, varies: this.#reloaded.has(key) };
  }
}

/** @param {import('#viewer/data/json_part.js').Origin} origin */
export async function loadPlacements(origin) {
  return await loadJsonPart(origin, 'placements', (json) => new Placements(json)) ??
    new Placements({ moves: [], mappings: [], labels: [] });
}
