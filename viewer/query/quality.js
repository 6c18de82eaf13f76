// What is unknown or doubtful about a selection: the rules of src/query/quality.c.
import { PROBLEM_NAMES } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { coversTime } from '#viewer/query/choice.js';
import { PairIndex } from '#viewer/query/pair_index.js';

/** @import { Profile } from '#viewer/data/profile.js' */

/**
 * How many samples are named and complete is in the view's `totals`.
 * @typedef {object} Quality
 * @property {number} lost
 * @property {number} throttled
 * @property {{kind: string, cause: string, fix: string, samples: number}[]} problems  the largest
 *   first, and then the notes
 */

/** Sets of problems, each of which is a smaller set and one more. */
class ProblemSets {
  /** @param {Profile} profile */
  constructor({ problems, stacks, frames }) {
    // Merged recordings repeat their problems.
    const words = problems.map((problem, index) => (index ? JSON.stringify(problem) : ''));
    const firstWith = new Map(words.map((text, i) => /** @type {const} */ ([text, i])).reverse());
    this.firsts = words.map((text) => firstWith.get(text) ?? 0);
    this.sets = new PairIndex(problems.length);
    this.ofStack = new Uint32Array(stacks.count);
    for (let stack = 1; stack < stacks.count; stack++) {
      this.ofStack[stack] =
        this.with(this.ofStack[stacks.parent[stack]], frames.problem[stacks.frame[stack]]);
    }
  }

  /**
   * @param {number} set
   * @param {number} problem
   */
  with(set, problem) {
    if (!problem) return set;
    for (let rest = set; rest; rest = this.sets.first[rest]) {
      if (this.sets.second[rest] === this.firsts[problem]) return set;
    }
    return this.sets.add(set, this.firsts[problem]);
  }
}

/**
 * Lost samples have a time but no thread, so only the times choose among them.
 * @param {Profile} profile
 * @param {import('#viewer/query/choice.js').Choice} choice
 * @param {import('#viewer/query/tally.js').Groups} groups
 * @returns {Quality}
 */
export function makeQuality(profile, choice, groups) {
  const known = cached(profile, 'problems', '', () => new ProblemSets(profile));
  const all = profile.problems.map(({ kind, cause, fix }) =>
    ({ kind: PROBLEM_NAMES[kind], cause, fix, samples: 0 }));
  for (let i = 0; i < groups.count; i++) {
    const { problem } = profile.contexts[groups.context[i]];
    let set = known.with(known.ofStack[groups.stack[i]], problem);
    for (; set; set = known.sets.first[set]) {
      all[known.sets.second[set]].samples += groups.samples[i];
    }
  }
  const missing = { lost: 0, throttled: 0 };
  for (const { time, samples, problem } of profile.losses) {
    if (!coversTime(choice, time)) continue;
    const { kind } = all[problem];
    all[known.firsts[problem]].samples += samples;
    if (kind === 'lost' || kind === 'throttled') missing[kind] += samples;
  }
  const problems = all
    .filter(({ kind, samples }, i) => i && known.firsts[i] === i && (samples || kind === 'note'))
    .sort((a, b) => Number(a.kind === 'note') - Number(b.kind === 'note') || b.samples - a.samples);
  return { ...missing, problems };
}
