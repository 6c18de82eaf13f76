// One thread's stacks over time. Neighbouring samples that share a node of the top-down tree make
// a slice, which may therefore stand for several calls.
import { orderDepthFirst, pick } from '#viewer/data/depth_first.js';
import { bisect } from '#viewer/data/lists.js';
import {
  CONTEXT_FLAG, sampleCount, samplePeriod, sampleSpacing,
} from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { PairIndex } from '#viewer/query/pair_index.js';
import { groupsOfPairs, samplesNear } from '#viewer/query/runs.js';
import { countBefore } from '#viewer/query/selection.js';
import { tierServing } from '#viewer/query/transforms.js';

/** @import { View } from '#viewer/query/view.js' */

/**
 * A thread's chosen samples by time, each with those of its repeats that are chosen.
 * @typedef {object} Trail
 * @property {number} count
 * @property {Float64Array} start
 * @property {Float64Array} end
 * @property {Float64Array} weight
 * @property {Uint32Array} group
 * @property {Uint32Array} node  in `tree`
 * @property {ReturnType<typeof mergePaths>} tree
 * @property {Uint8Array} isCutOff  from the one before, by what is not chosen
 */

/**
 * @typedef {object} Slice
 * @property {number} node
 * @property {number} row
 * @property {number} depth
 * @property {number} start
 * @property {number} end
 * @property {number} run  one of its own, in the trail
 * @property {{start: number, tier: number, isInlined: boolean}[]} phases  how its frame ran
 */

/** Shorter gaps between samples are not shown. */
const GAP_PERIODS = 1.5;
const GAP_STEPS = 2;
/** A slice goes on through a gap of this many periods, as when its thread waits for a processor. */
const BRIDGED_PERIODS = 50;

/**
 * The part of a shape that leads to some of its nodes, with the siblings of one row made one.
 * @param {import('#viewer/query/shape.js').Shape} shape
 * @param {Uint32Array} ends
 */
function mergePaths({ count, parent, row }, ends) {
  const nodes = new PairIndex(ends.length);
  const merged = new Uint32Array(count);
  const way = [];
  for (let i = 0; i < ends.length; i++) {
    for (let node = ends[i]; node && !merged[node]; node = parent[node]) way.push(node);
    for (let node; (node = way.pop());) merged[node] = nodes.add(merged[parent[node]], row[node]);
  }
  const { place, size } = orderDepthFirst(nodes.count, nodes.first);
  return { merged, parent: nodes.first, row: nodes.second, place, size };
}

/**
 * @param {View} view
 * @param {number} thread
 * @returns {Trail}
 */
function makeTrail(view, thread) {
  const { event, shape, choice, weighsByPeriod, profile: { samples, contexts } } = view;
  const groupOf = groupsOfPairs(view);
  const parts = choice.times.map((range) => ({ range, near: samplesNear(view, thread, range) }));
  const room = parts.reduce((sum, { near }) => sum + near.time.length, 0);
  const [start, end, weight] = [0, 0, 0].map(() => new Float64Array(room));
  const [group, node] = [0, 0].map(() => new Uint32Array(room));
  const isCutOff = new Uint8Array(room + 1);
  let count = 0;
  for (const { range, near } of parts) {
    isCutOff[count] = 1;
    for (let at = 0; at < near.time.length; at++) {
      const sample = near.sample[at];
      const time = near.time[at];
      const repeated = sampleCount(samples, sample);
      const spacing = sampleSpacing(samples, sample, event);
      const skipped = countBefore(range[0], time, spacing, repeated);
      const chosen = countBefore(range[1], time, spacing, repeated) - skipped;
      if (!chosen || groupOf[near.pair[at]] < 0) {
        isCutOff[count] = 1;
        continue;
      }
      const isCounted = !(contexts[samples.context[sample]].flags & CONTEXT_FLAG.uncounted);
      start[count] = time + skipped * spacing;
      end[count] = start[count] + chosen * spacing;
      const each = weighsByPeriod ? samplePeriod(samples, sample, event) : Number(isCounted);
      weight[count] = chosen * each;
      group[count] = groupOf[near.pair[at]];
      node[count] = shape.nodeOfPair[near.pair[at]];
      count++;
    }
  }
  const tree = mergePaths(shape, node.subarray(0, count));
  return { count, start, end, weight, group, node: pick(tree.merged, node, count), tree, isCutOff };
}

/**
 * The slices of a range, as far as they can be told apart. Of the samples within one step of time,
 * the first is shown; the others only end the slices that they are not part of.
 */
export class Slices {
  /** @type {Slice[][]} by depth, and then by time */
  levels = [];
  /** @type {Slice[]} by depth */
  #open = [];
  #view;
  #trail;
  #step;
  #gap;

  /**
   * @param {View} view
   * @param {number} thread
   * @param {[number, number]} range
   * @param {number} steps
   */
  constructor(view, thread, [from, to], steps) {
    this.#view = view;
    const trail = this.#trail = cached(view, 'trail', `${thread}`, () => makeTrail(view, thread));
    const step = this.#step = (to - from) / steps;
    this.#gap = GAP_STEPS * step;

    let run = Math.max(0, bisect(0, trail.count, (i) => trail.start[i] < from) - 1);
    let [shownAt, shared, reached] = [-Infinity, 0, 0];
    for (; run < trail.count && trail.start[run] < to; run++) {
      const [start, end, follows] = [trail.start[run], trail.end[run], this.#follows(run)];
      if (!follows) shared = 0;
      while (shared && !this.#passes(run, this.#open[shared - 1].node)) shared--;
      if (!follows || start - shownAt >= step || end - start >= step) {
        this.#close(shared, this.#isNear(run, GAP_PERIODS) ? start : reached);
        this.#enter(run);
        [shownAt, shared] = [start, this.#open.length];
      }
      reached = end;
    }
    this.#close(0, reached);
  }

  /**
   * Whether slices may go on from the run before.
   * @param {number} run
   */
  #follows(run) {
    return this.#isNear(run, this.#trail.isCutOff[run] ? 0 : BRIDGED_PERIODS);
  }

  /**
   * @param {number} run
   * @param {number} periods  after the run before it
   */
  #isNear(run, periods) {
    const { start, end } = this.#trail;
    if (!run) return false;
    const period = Math.min(end[run - 1] - start[run - 1], this.#view.event.period);
    return start[run] - end[run - 1] <= Math.max(this.#gap, periods * period);
  }

  /**
   * @param {number} run
   * @param {number} node
   */
  #passes(run, node) {
    const { place, size } = this.#trail.tree;
    const offset = place[this.#trail.node[run]] - place[node];
    return offset >= 0 && offset < size[node];
  }

  /**
   * @param {number} depth  from which on
   * @param {number} time
   */
  #close(depth, time) {
    for (const slice of this.#open.splice(depth)) {
      slice.end = Math.max(time, slice.start + this.#step / 2);
    }
  }

  /**
   * Opens the slices that the run lacks, and notes how the frames of all its slices ran.
   * @param {number} run
   */
  #enter(run) {
    const { groups, rows, shape, profile: { frames } } = this.#view;
    const { nodeOfStack, stacks, grouping } = shape;
    const { parent, row, merged } = this.#trail.tree;
    const [start, group] = [this.#trail.start[run], this.#trail.group[run]];
    const path = [];
    for (let node = this.#trail.node[run]; node; node = parent[node]) path.push(node);
    for (let depth = this.#open.length; depth < path.length; depth++) {
      const node = path[path.length - 1 - depth];
      const slice = { node, row: row[node], depth, start, end: start, run, phases: [] };
      this.#open[depth] = slice;
      (this.levels[depth] ??= []).push(slice);
    }
    let stack = groups.stack[group];
    for (let depth = path.length - 1; depth >= 0; depth--) {
      const { node, phases } = this.#open[depth];
      while (stack && grouping.ofFrame && merged[nodeOfStack[stack]] !== node) {
        stack = stacks.parent[stack];
      }
      const tier = grouping.by === 'tier'
        ? rows[row[node]].tier : tierServing(stacks.tier[stack], groups.role[group]);
      const isInlined = !grouping.names && frames.inlineDepth[stacks.frame[stack]] > 0;
      const last = phases.at(-1);
      if (last?.tier === tier && last.isInlined === isInlined) continue;
      phases.push({ start, tier, isInlined });
    }
  }

  /**
   * @param {number} depth
   * @param {number} time
   * @returns {Slice | undefined}
   */
  at(depth, time) {
    const level = this.levels[depth] ?? [];
    const slice = level[bisect(0, level.length, (i) => level[i].start <= time) - 1];
    return slice && time < slice.end ? slice : undefined;
  }

  /**
   * Exactly, and beyond the range too.
   * @param {Slice} slice
   * @returns {{range: [number, number], total: number, self: number}}
   */
  measure({ node, run }) {
    const trail = this.#trail;
    let [first, end, total, self] = [run, run + 1, 0, 0];
    while (this.#follows(first) && this.#passes(first - 1, node)) first--;
    while (end < trail.count && this.#follows(end) && this.#passes(end, node)) end++;
    for (let i = first; i < end; i++) {
      total += trail.weight[i];
      if (trail.node[i] === node) self += trail.weight[i];
    }
    return { range: [trail.start[first], trail.end[end - 1]], total, self };
  }
}
