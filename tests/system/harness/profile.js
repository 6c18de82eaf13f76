// Questions about a recording, answered through `report` and `export`.
// A pattern is a function's whole name, or a regular expression. Shares are in percent.
'use strict';

const assert = require('node:assert/strict');
const { parseDump } = require('./dump');

const SHOWN_STACKS = 8;
const SHOWN_FRAMES = 24;

// A name that several sampled functions have is shown as `name (position)`.
function matches(pattern, frame) {
  if (typeof pattern !== 'string') return pattern.test(frame);
  return frame === pattern || frame.startsWith(`${pattern} (`);
}

function passesThrough(frames, patterns) {
  let found = 0;
  for (const frame of frames) {
    if (found < patterns.length && matches(patterns[found], frame)) found++;
  }
  return found === patterns.length;
}

// Folded stacks: `rows` of { frames, count }, root first, and their `total`.
class Stacks {
  constructor(rows) {
    this.rows = rows;
    this.total = rows.reduce((sum, row) => sum + row.count, 0);
  }

  static parse(text) {
    return new Stacks(
      text
        .split('\n')
        .filter(Boolean)
        .map((line) => {
          const [, stack, count] = line.match(/^(.*) (\d+)$/) ?? assert.fail(`not folded: ${line}`);
          // Whether the dynamic linker's `_start` was sampled too is a matter of luck.
          const frames = stack.replace(/^_start \([^;]*/, '_start').split(';');
          return { frames, count: Number(count) };
        }),
    );
  }

  filter(predicate) {
    return new Stacks(this.rows.filter((row) => predicate(row.frames)));
  }

  // Those that pass through all the patterns, in this order.
  under(...patterns) {
    return this.filter((frames) => passesThrough(frames, patterns));
  }

  // Those whose innermost frame matches.
  endingIn(pattern) {
    return this.filter((frames) => matches(pattern, frames.at(-1)));
  }

  complete() {
    return this.filter((frames) => frames[0] !== '[truncated]');
  }

  named() {
    return this.filter((frames) => !frames.some((frame) => frame.startsWith('[unknown')));
  }

  // What share of these stacks `part` is.
  shareOf(part) {
    assert(this.total > 0, 'there are no such samples');
    return (100 * part.total) / this.total;
  }

  share(...patterns) {
    return this.shareOf(this.under(...patterns));
  }

  // The heaviest, for the message of a failed assertion.
  toString() {
    const shorten = (frames) =>
      frames.length <= SHOWN_FRAMES
        ? frames
        : [...frames.slice(0, SHOWN_FRAMES / 2), '...', ...frames.slice(-SHOWN_FRAMES / 2)];
    return [...this.rows]
      .sort((a, b) => b.count - a.count)
      .slice(0, SHOWN_STACKS)
      .map((row) => `\n  ${row.count} ${shorten(row.frames).join(';')}`)
      .join('');
  }
}

// One file in a sandbox. `run` is what `record` gave: { status, stdout, stderr }.
class Profile {
  #outputs = new Map();

  constructor(box, file, run) {
    Object.assign(this, { box, file, run });
  }

  // The standard output of a reading command, which must succeed.
  read(...args) {
    const key = JSON.stringify(args);
    if (!this.#outputs.has(key)) {
      const result = this.box.jitsight([...args, this.file]);
      assert.equal(result.status, 0, result.stderr);
      this.#outputs.set(key, result.stdout);
    }
    return this.#outputs.get(key);
  }

  text(...options) {
    return this.read('report', ...options);
  }

  json(...options) {
    return JSON.parse(this.read('report', '--format', 'json', ...options));
  }

  stacks(...options) {
    return Stacks.parse(this.read('export', '--to', 'folded', ...options));
  }

  // The stacks of the threads that were ever seen in this function.
  stacksOfThreadsIn(pattern, ...options) {
    const all = this.stacks('--threads', ...options);
    const threads = new Set(all.under(pattern).rows.map((row) => row.frames[1]));
    const { rows } = all.filter((frames) => threads.has(frames[1]));
    return new Stacks(rows.map(({ frames, count }) => ({ frames: frames.slice(2), count })));
  }

  // Single samples and pieces of code, which no report shows: see dump.js.
  dump() {
    return parseDump(this.read('dump'));
  }

  // The rows of `quality` whose cause or fix matches.
  problems(pattern) {
    return this.json().quality.problems.filter(({ cause, fix }) => pattern.test(`${cause} ${fix}`));
  }

  share(...patterns) {
    return this.stacks().share(...patterns);
  }

  // The first matching row of the report's table of functions, which must have one.
  row(pattern, ...options) {
    const { functions } = this.json('--verbose', ...options).sample;
    return (
      functions.find((row) => matches(pattern, row.name)) ??
      assert.fail(`no function ${pattern} in${this.stacks()}`)
    );
  }
}

module.exports = { Profile, Stacks };
