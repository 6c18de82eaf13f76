// Two profiles under one query, over one table of rows and one tree: the numbers of `diff`.
import { baseName } from '#viewer/data/profile.js';
import { findPace, makeJudge } from '#viewer/query/noise.js';
import { markFunctions } from '#viewer/query/pattern.js';
import { Refusal } from '#viewer/query/refusal.js';
import { makeView } from '#viewer/query/view.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Estimate, Pace, Pair } from '#viewer/query/noise.js'
 * @import { Message, Row, View } from '#viewer/query/view.js'
 * @import { Query } from '#viewer/types.js'
 */

/**
 * The part of src/output/viewer/pairs_part.h.
 * @typedef {{before: number[], after: number[], pools: Record<string, string>,
 *   followsSpeed: boolean}} Pairs
 */

/**
 * @typedef {object} Change
 * @property {Row} row  as the later profile that has it describes it
 * @property {string} name
 * @property {number} function  in the profile after; 0 if it is gone
 * @property {number} index  of its row in the view after; 0 if it is gone
 * @property {Estimate} self
 * @property {Estimate} total
 */

/**
 * Node 0 is the root, and a parent comes before its children.
 * @typedef {{parent: number, row: number, self: Pair, total: Pair, children: number[]}} Node
 */

/**
 * @typedef {object} Comparison
 * @property {View} view  after
 * @property {Change[]} changes  by the `row` of a node; the first is that of the root
 * @property {Node[]} nodes  their weights are as measured
 * @property {number} scale  brings a weight after to the pace before
 * @property {Pace} pace
 */

/** Finer rows than functions are left to `jitsight diff`. */
const FINE_GROUPINGS = ['line', 'compilation', 'address'];

/**
 * @param {string[]} words
 * @param {{name: string}[]} items
 * @param {(item: any) => number} idOf
 */
function asNames(words, items, idOf) {
  const nameOf = (/** @type {string} */ word) =>
    items.find((item) => `${idOf(item)}` === word)?.name || word;
  return [...new Set(words.map(nameOf))];
}

/**
 * The nearest query that means the same in another run, where ids are different.
 * @param {View} view
 * @returns {Query}
 */
export function comparableQuery({ profile, query }) {
  return {
    ...query,
    processes: asNames(query.processes, profile.processes.slice(1), ({ pid }) => pid),
    threads: asNames(query.threads, profile.threads.slice(1), ({ tid }) => tid),
    weight: query.weight || 'period',
    by: FINE_GROUPINGS.includes(query.by) ? 'function' : query.by,
  };
}

/**
 * @param {Profile} profile
 * @param {import('#viewer/types.js').Transform} transform
 */
function matches(profile, { kind, pattern }) {
  try {
    if (pattern) markFunctions(profile, pattern, kind === 'flatten' ? 'module' : 'function');
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/**
 * A pattern need match in only one of the profiles.
 * @param {Profile} profile
 * @param {Profile} other
 * @param {Query} query
 */
function viewBeside(profile, other, query) {
  const transforms = query.transforms.filter((transform) =>
    transform.kind === 'focus' || matches(profile, transform) || !matches(other, transform));
  return makeView(profile, { ...query, transforms });
}

/**
 * What one sample weighs. Where periods vary, the heavy samples decide.
 * @param {View} view
 */
function grainOf({ groups, totals, choice }) {
  let squares = 0;
  let amount = 0;
  for (let i = 0; i < groups.count; i++) {
    squares += groups.weight[i] ** 2 / Math.max(groups.samples[i], 1);
    for (let rest = choice.isAmount ? groups.samples[i] : 0; rest;) {
      [amount, rest] = [rest, amount % rest];
    }
  }
  return (squares / totals.weight) * Math.max(amount, 1);
}

class Merger {
  /** @type {{row: Row, name: string, index: number, self: Pair, total: Pair}[]} */
  rows = [];
  /** @type {Node[]} */
  nodes = [{ parent: 0, row: 0, self: [0, 0], total: [0, 0], children: [] }];
  /** @type {Map<string | number, number>} */
  #rowOfKey = new Map();
  /** @type {Map<string, number>} */
  #nodeOfKey = new Map();

  /**
   * @param {View} view
   * @param {0 | 1} side
   * @param {Pairs} pairs
   */
  add(view, side, pairs) {
    const common = [0];
    const numbers = side ? pairs.after : pairs.before;
    for (const row of [view.rows[0], ...view.ranked]) {
      const number = view.query.by === 'function' ? numbers[row.function] : 0;
      const isPath = view.query.by === 'file' || view.query.by === 'module';
      const key = row.index && (number || (isPath ? baseName(row.name) : row.name));
      const at = this.#rowOfKey.get(key) ?? this.rows.length;
      this.#rowOfKey.set(key, common[row.index] = at);
      this.rows[at] = {
        row, name: pairs.pools[number] ?? row.name, index: side && row.index,
        self: [0, 0], total: [0, 0],
      };
    }
    const tree = view.topDown;
    const open = [[0, 0]];
    for (const [own, merged] of open) {
      this.nodes[merged].self[side] += tree.self(own);
      this.nodes[merged].total[side] += tree.total(own);
      for (const child of tree.children(own)) {
        open.push([child, this.#child(merged, common[tree.row(child)])]);
      }
    }
  }

  /**
   * @param {number} parent
   * @param {number} row
   */
  #child(parent, row) {
    const key = `${parent} ${row}`;
    let node = this.#nodeOfKey.get(key);
    if (node === undefined) {
      node = this.nodes.push({ parent, row, self: [0, 0], total: [0, 0], children: [] }) - 1;
      this.#nodeOfKey.set(key, node);
      this.nodes[parent].children.push(node);
    }
    return node;
  }

  /** A sample counts once in a row's total, however often it passes through the row. */
  addUp() {
    const depths = new Uint32Array(this.rows.length);
    const open = [0];
    for (let step = open.pop(); step !== undefined; step = open.pop()) {
      const { row, self, total, children } = this.nodes[step < 0 ? ~step : step];
      depths[row] += step < 0 ? -1 : 1;
      if (step < 0) continue;
      for (const side of [0, 1]) {
        this.rows[row].self[side] += self[side];
        if (depths[row] === 1) this.rows[row].total[side] += total[side];
      }
      open.push(~step);
      for (const child of children) open.push(child);
    }
  }
}

/**
 * @param {Profile} before
 * @param {View} shown  of the profile after
 * @param {Pairs} pairs
 * @param {string} pacePolicy  as for `diff --pace`
 * @returns {Comparison | Message}
 */
export function compare(before, shown, pairs, pacePolicy) {
  const query = comparableQuery(shown);
    const after = shown.profile;
  const views = [viewBeside(before, after, query), viewBeside(after, before, query)];
  for (const [side, { message }] of views.entries()) {
    if (message) return { ...message, cause: `${side ? 'after' : 'before'}: ${message.cause}` };
  }
  if (views[0].unit !== views[1].unit) {
    return {
      cause: `one profile measures ${views[0].unit}, and the other ${views[1].unit}`,
      fix: 'Choose an event that both have, or weigh by samples.',
    };
  }
  const merger = new Merger();
  merger.add(views[0], 0, pairs);
  merger.add(views[1], 1, pairs);
  merger.addUp();

  /** @type {Pair} */
  const grains = [grainOf(views[0]), grainOf(views[1])];
  const rows = merger.rows.slice(1);
  const usual = pairs.followsSpeed ? 'auto' : 'keep';
  const policy = pacePolicy === 'keep' || pacePolicy === 'remove' ? pacePolicy : usual;
  const pace = findPace(rows.map(({ self }) => self), grains, policy);
  const judge = makeJudge(rows.flatMap(({ self, total }) => [self, total]), grains, pace,
    views[0].totals.weight);
  return {
    view: views[1],
    changes: merger.rows.map(({ row, name, index, self, total }) => ({
      row, name, index, function: index && row.function, self: judge(self), total: judge(total),
    })),
    nodes: merger.nodes,
    scale: pace.isRemoved ? 1 / pace.ratio : 1,
    pace,
  };
}
