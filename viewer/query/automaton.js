// Matches without backtracking. The browser's own RegExp takes for ever over `(.*)*x`, and a
// pattern may come from a stranger's link. A program is a list of steps, of which all that can be
// reached are followed at once; each such set is a state, and is worked out once.

/**
 * @typedef {'edge' | 'word' | 'other'} Side  what lies before or after a place in the text
 * @typedef {{takes?: RegExp, holds?: (before: Side, after: Side) => boolean, jumps?: number[]}}
 *   Step  has one of them; jumps count from the step itself
 * @typedef {{steps: number[], before: Side, next: (State | boolean)[]}} State  `next` is by byte,
 *   and is the verdict once that is known
 */

const MOST_STEPS = 100_000;
/** In steps visited: some tenths of a second. */
const MOST_WORK = 5_000_000;
const WORK_OF_STATE = 100;
const END = 256;

export class TooCostly extends Error {}

/** @param {number} length */
export function checkLength(length) {
  if (length > MOST_STEPS) throw new TooCostly();
}

/**
 * @param {Step[]} body
 * @param {number} least
 * @param {number} most  may be Infinity
 * @returns {Step[]}
 */
export function repeated(body, least, most) {
  const { length } = body;
  const optional = most === Infinity ? Number(least === 0) : most - least;
  checkLength((least + optional) * (length + 1));
  const loop = most === Infinity ? [{ jumps: [-length, 1] }] : [];
  const skippable = [{ jumps: [1, length + 1 + loop.length] }, ...body];
  return [...Array(least).fill(body), ...Array(optional).fill(skippable), loop].flat();
}

/**
 * @param {Step[][]} branches
 * @returns {Step[]}
 */
export function anyOf(branches) {
  if (branches.length === 1) return branches[0];
  const starts = [1];
  for (const { length } of branches) starts.push(starts[starts.length - 1] + length + 1);
  const end = starts[branches.length];
  checkLength(end);
  return [{ jumps: starts.slice(0, -1) },
    ...branches.flatMap((branch, i) => [...branch, { jumps: [end - starts[i + 1] + 1] }])];
}

export class Automaton {
  #program;
  /** @type {Map<string, State>} */
  #states = new Map();
  #work = 0;
  #first;

  /** @param {Step[]} program */
  constructor(program) {
    this.#program = program;
    this.#first = this.#stateOf([], 'edge');
  }

  /**
   * Whether any part of it matches. Throws TooCostly.
   * @param {string} bytes  a character for each
   */
  finds(bytes) {
    /** @type {State | boolean} */
    let state = this.#first;
    for (let at = 0; typeof state === 'object'; at++) {
      const byte = at < bytes.length ? bytes.charCodeAt(at) : END;
      state = state.next[byte] ??= this.#follow(state, byte);
    }
    return state;
  }

  /**
   * @param {number[]} steps
   * @param {Side} before
   */
  #stateOf(steps, before) {
    const key = `${before} ${steps.sort((a, b) => a - b)}`;
    let state = this.#states.get(key);
    if (!state) {
      this.#work += WORK_OF_STATE;
      this.#states.set(key, state = { steps, before, next: Array(END + 1) });
    }
    return state;
  }

  /**
   * @param {State} state
   * @param {number} byte
   */
  #follow({ steps, before }, byte) {
    const letter = String.fromCharCode(byte);
    const after = byte === END ? 'edge' : /\w/.test(letter) ? 'word' : 'other';
    // A match may start anywhere.
    const reached = new Set([0, ...steps]);
    const onward = [];
    for (const at of reached) {
      if (at === this.#program.length) return true;
      const { takes, holds, jumps = [] } = this.#program[at];
      this.#work += 1 + jumps.length;
      if (takes?.test(letter)) onward.push(at + 1);
      if (holds?.(before, after)) reached.add(at + 1);
      for (const jump of jumps) reached.add(at + jump);
    }
    if (this.#work > MOST_WORK) throw new TooCostly();
    return byte !== END && this.#stateOf(onward, after);
  }
}
