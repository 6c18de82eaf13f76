// A query applied to a profile: what every panel shows, with the numbers of `jitsight report`.
// It is made in stages, each of which is kept for the next query that has it in common:
//
//   choice.js, selection.js   which samples, gathered into groups of one stack and one context
//   transforms.js             the stacks as they are now
//   rows.js, shape.js         the row and the node of every stack, whatever its weight
//   tally.js, weights.js      the weights; and from them the trees, neighbours.js and quality.js
import { ACTIVITY } from '#viewer/data/activities.js';
import { isSampled } from '#viewer/data/profile.js';
import { BottomUpTree } from '#viewer/query/bottom_up.js';
import { cached, once } from '#viewer/query/cache.js';
import { chooseNothing, makeChoice } from '#viewer/query/choice.js';
import { checkLimits, withinLimits } from '#viewer/query/limits.js';
import { findNeighbours } from '#viewer/query/neighbours.js';
import { makeQuality } from '#viewer/query/quality.js';
import { Refusal } from '#viewer/query/refusal.js';
import { makeSelection } from '#viewer/query/selection.js';
import { makeShape } from '#viewer/query/shape.js';
import { makeTally } from '#viewer/query/tally.js';
import { TopDownTree } from '#viewer/query/top_down.js';
import { reshape } from '#viewer/query/transforms.js';
import { Weights } from '#viewer/query/weights.js';

/**
 * @import { Profile, ProfileEvent } from '#viewer/data/profile.js'
 * @import { Query } from '#viewer/types.js'
 */

/** For `query.by`, which may also be 'label:KEY'. */
export const GROUPINGS = [
  'function', 'line', 'tier', 'compilation', 'file', 'module', 'address', 'state', 'label',
];

/** @type {Query} */
export const EMPTY_QUERY = {
  processes: [], threads: [], times: [], labels: [], states: [], noIdle: false, event: '',
  weight: '', by: 'function', transforms: [], search: '',
};

/**
 * One row of a table: the meaning of `--by`. What does not apply is '' or 0.
 * @typedef {object} Row
 * @property {number} index  in `view.rows`; it lasts while the transforms and `by` do
 * @property {string} name
 * @property {string} module
 * @property {string} file
 * @property {number} line
 * @property {number} function  0 unless it is a function or a part of one
 * @property {number} code  by compilation and by address
 * @property {boolean} managed
 * @property {number} tier  with most of its own weight, or else that of its first frame
 * @property {number} self
 * @property {number} total
 */

/**
 * Nodes are numbers, and 0 is the root, whose row is 0 and whose total is all. Only nodes that
 * have weight are reached. Stacks may be thousands of frames deep: do not recurse.
 * @typedef {object} Tree
 * @property {(node: number) => readonly number[]} children  the heaviest first; made when asked
 * @property {(node: number) => boolean} hasChildren  cheaper than `children`, bottom-up
 * @property {(node: number) => number} parent
 * @property {(node: number) => number} row  an index into `view.rows`
 * @property {(node: number) => number} self  bottom-up: of the stacks that start at the node
 * @property {(node: number) => number} total
 * @property {(node: number) => number} tier  in which its frames have most weight
 * @property {(node: number) => number[]} tiers  the weight of its frames, by tier
 * @property {(node: number) => number} inlined  the part of its total in which it was inlined
 * @property {(node: number) => boolean} isRestored  in some samples it had left by a tail call
 */

/**
 * @typedef {{cause: string, fix: string}} Message  `cause` is in lower case, with no full stop
 * @typedef {{row: number, weight: number}} Neighbour
 * @typedef {{callers: Neighbour[], callees: Neighbour[]}} Neighbours  the heaviest first
 * @typedef {import('#viewer/query/tally.js').Totals} Totals
 * @typedef {import('#viewer/query/tally.js').Groups} Groups
 * @typedef {import('#viewer/query/quality.js').Quality} Quality
 */

/** All weights are in `unit`. What is behind a getter is made when it is first asked for. */
export class View {
  /**
   * @param {Profile} profile
   * @param {Query} query
   * @param {Message | null} refusal  with one, nothing is selected
   */
  constructor(profile, query, refusal) {
    this.profile = profile;
    /** What the terminal needs for the same numbers: the query, within the profile's limits. */
    this.query = query;
    /** Which threads, processes, contexts and times are chosen. */
    this.choice = refusal ? chooseNothing(profile, query) : makeChoice(profile, query);
    if (!refusal) checkLimits(profile, this.choice);
    /** @type {ProfileEvent} */
    this.event = profile.events[this.choice.event];
    this.isWall = isSampled(this.event) && this.event.name === 'wall';
    this.weighsByPeriod = query.weight
      ? query.weight === 'period'
      : this.event.activity !== 0 && this.event.activity !== ACTIVITY.throw;
    /** 'samples', or the event's: 'nanoseconds', 'bytes', 'events' or an imported one. */
    this.unit = this.weighsByPeriod || this.choice.isAmount ? this.event.unit : 'samples';
    /** The profile's stacks by the same indices, with the frames that the transforms left. */
    this.stacks = reshape(profile, refusal ? [] : query.transforms);
    const selection = makeSelection(profile, this.choice, query.noIdle, this.weighsByPeriod);
    const { groups, totals } = makeTally(profile, selection, this.stacks);
    /** The kept samples. The innermost frame of group `i` is `stacks.frame[groups.stack[i]]`. */
    this.groups = groups;
    this.totals = totals;
    /** Why there is nothing to show, if so. All else is then valid, and empty. */
    this.message = refusal ?? (totals.samples || totals.weight ? null : nothingSelected(totals));
  }

  #weights = once(() => {
    const by = isGrouping(this.query.by) ? this.query.by : 'function';
    return new Weights(this.profile, makeShape(this.profile, this.stacks, by), this.groups);
  });

  #topDown = once(() => new TopDownTree(this.#weights()));

  #bottomUp = once(() => new BottomUpTree(this.#weights()));

  #ranked = once(() => this.rows.filter((row) => row.total > 0).sort(hottestFirst));

  #quality = once(() => makeQuality(this.profile, this.choice, this.groups));

  /** @returns {Row[]} by index. Row 0 is none, and others may have no weight. */
  get rows() {
    return this.#weights().rows;
  }

  /** @returns {Row[]} those that have weight, by self and then total */
  get ranked() {
    return this.#ranked();
  }

  /** @returns {Tree} */
  get topDown() {
    return this.#topDown();
  }

  /** @returns {Tree} */
  get bottomUp() {
    return this.#bottomUp();
  }

  /** @returns {Quality} */
  get quality() {
    return this.#quality();
  }

  /**
   * Who calls the row directly and whom it calls. A sample counts once for each.
   * @param {number} row
   * @returns {Neighbours}
   */
  neighbours(row) {
    return findNeighbours(this.#weights(), row);
  }

  /**
   * The row's self, by tier.
   * @param {number} row
   */
  tiersOfRow(row) {
    return this.#weights().tiersOfRow(row);
  }

  /**
   * The heaviest row of a function.
   * @param {number} functionIndex
   * @returns {Row | undefined}
   */
  rowOfFunction(functionIndex) {
    return functionIndex ? this.ranked.find((row) => row.function === functionIndex) : undefined;
  }

  /** Where its stacks stand among the rows. */
  get shape() {
    return this.#weights().shape;
  }

  /**
   * The row of a stack's innermost frame, or 0 if rows ignore stacks.
   * @param {number} stack
   */
  rowOfStack(stack) {
    return this.shape.row[this.shape.nodeOfStack[stack]];
  }
}

/**
 * @param {Row} a
 * @param {Row} b
 */
function hottestFirst(a, b) {
  return b.self - a.self || b.total - a.total || (a.name < b.name ? -1 : Number(a.name > b.name));
}

/** @param {string} by */
function isGrouping(by) {
  return GROUPINGS.includes(by) || by.startsWith('label:');
}

/**
 * @param {Totals} totals
 * @returns {Message}
 */
function nothingSelected(totals) {
  if (!totals.ofEvent) {
    return { cause: 'there are no samples', fix: 'Record for longer, or at a higher rate.' };
  }
  return {
    cause: 'no sample matches the selection',
    fix: totals.dropped
      ? 'Focus and exclude left none; each sees the stacks as those before it left them.'
      : 'Choose more threads or a longer time, or go back.',
  };
}

/**
 * Whatever the query, the result is a view: see its `message`. Equal queries give the same object,
 * for a while, whatever their `search`.
 * @param {Profile} profile
 * @param {Query} query
 * @returns {View}
 */
export function makeView(profile, query) {
  const within = withinLimits(profile, { ...query, search: '' });
  return cached(profile, 'view', JSON.stringify(within), () => {
    try {
      if (!isGrouping(within.by)) {
        throw new Refusal(`there are no rows by '${within.by}'`, `Use ${GROUPINGS.join(', ')}.`);
      }
      return new View(profile, within, null);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return new View(profile, within, { cause: error.message, fix: error.fix });
    }
  });
}
