// One run of a profiler, and what it cost: see programs/observe.c.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { compile } = require('../compile');
const { Workplace } = require('../process');

/**
 * @typedef {{ time: number, cpu: number, peak: number }} Look Seconds, seconds and bytes.
 *
 * @typedef {object} Observation
 * @property {Look[]} looks
 * @property {number} program Its pid.
 * @property {number} programEnd
 * @property {number} end
 * @property {number} cpu Of the profiler's own process.
 * @property {number} cpuWithChildren
 */

/** A workplace for one run. */
class Run extends Workplace {
  /** @param {string} stage */
  constructor(stage) {
    super(path.join(stage, 'work'));
    this.observer = path.join(stage, 'observe');
    if (!fs.existsSync(this.observer)) compile(stage, 'observe', []);
  }

  /**
   * @param {string[]} command
   * @param {Record<string, string>} environment
   * @returns {Observation}
   */
  observe(command, environment = {}) {
    const settings = Object.entries(environment).map(([name, value]) => `${name}=${value}`);
    const seen = JSON.parse(this.output(['env', ...settings, this.observer, ...command]));
    if (!fs.existsSync(this.pidFile)) fs.writeFileSync(this.pidFile, `${seen.program}`);
    return seen;
  }

  /** @param {string[]} options */
  report(...options) {
    const command = ['jitsight', 'report', '--format', 'json', '--sections', 'sample,quality'];
    const { sample, quality } = JSON.parse(this.output([...command, ...options]));
    return { samples: sample.total, lost: quality.lost };
  }

  /**
   * jitsight's CPU for each sample of a part of the run, in microseconds.
   * @param {Observation} seen
   * @param {number} from
   * @param {number} to
   */
  costOfPart(seen, from, to) {
    const [first, last] = [from, to].map((time) => lookAt(seen, time));
    const { samples } = this.report('--time', `${first.time.toFixed(3)}s-${last.time.toFixed(3)}s`);
    return (1e6 * (last.cpu - first.cpu)) / samples;
  }
}

/**
 * The last look up to a time.
 * @param {Observation} seen
 * @param {number} time
 */
function lookAt(seen, time) {
  return seen.looks.filter((look) => look.time <= time).at(-1) ?? seen.looks[0];
}

/** @param {Observation} seen */
function peakMegabytes(seen, until = Infinity) {
  const looks = seen.looks.filter((look) => look.time <= until);
  return looks.reduce((most, look) => Math.max(most, look.peak), 0) / 1e6;
}

/**
 * @template T
 * @param {string} stage
 * @param {(run: Run) => T} work
 */
function inRun(stage, work) {
  const run = new Run(stage);
  try {
    return work(run);
  } finally {
    run.remove();
  }
}

module.exports = { Run, inRun, lookAt, peakMegabytes };
