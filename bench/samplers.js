// What one sample costs the program, and the recorder. The program is the witness: it reads the
// clock in a loop, and adds up the gaps.
'use strict';

const path = require('node:path');
const { compile } = require('./compile');
const { Workplace } = require('./process');
const { median, printTable } = require('./table');
const { RATE } = require('./tools');

const ROUNDS = 5;

/**
 * @typedef {object} Sampler
 * @property {string} title
 * @property {string[]} record The command follows.
 * @property {(place: Workplace) => number} count The samples that it took.
 */

/**
 * @param {string[]} options
 * @returns {Sampler}
 */
function jitsight(...options) {
  return {
    title: `jitsight ${options.join(' ')}`,
    record: ['jitsight', 'record', '--quiet', '-F', RATE, ...options, '--'],
    count: (place) =>
      JSON.parse(place.output(['jitsight', 'report', '--format', 'json'])).sample.total,
  };
}

/**
 * @param {string[]} options
 * @returns {Sampler}
 */
function perf(...options) {
  // These only shorten its start and its end.
  const brief = ['--no-buildid', '--no-buildid-cache', '--no-bpf-event'];
  // An unprivileged user may not ask for the kernel's frames.
  const sampling = ['-e', 'cpu-clock', '-F', RATE, '--user-callchains'];
  return {
    title: `perf record ${options.join(' ')}`,
    record: ['perf', 'record', '-o', 'perf.data', ...brief, ...sampling, ...options, '--'],
    count: (place) =>
      place.output(['perf', 'script', '-i', 'perf.data', '-G', '-F', 'tid']).match(/\d+/g)?.length ?? 0,
  };
}

const SAMPLERS = [
  jitsight('--sampler', 'perf'),
  jitsight('--sampler', 'suspend'),
  jitsight('--event', 'wall'),
  perf('-g'),
  perf('--call-graph', 'dwarf'),
];

/** Each tool as it is most often used. */
const PLAIN_SAMPLERS = [jitsight(), perf('-g')];

/**
 * One run without a profiler, and one under each. Costs are in microseconds a sample.
 * @param {Workplace} place
 * @param {string} program
 * @param {Sampler[]} samplers
 */
function runRound(place, program, samplers) {
  const alone = JSON.parse(place.output([program]));
  return samplers.map((sampler) => {
    const run = JSON.parse(place.output([...sampler.record, program]));
    const samples = sampler.count(place) * run.measuredShare;
    if (samples === 0) throw new Error(`${sampler.title} took no samples`);
    return {
      samples,
      program: (run.lost - alone.lost) / 1000 / samples,
      recorder: run.parentCpu / 1000 / samples,
    };
  });
}

/**
 * @param {string} stage
 * @returns {boolean} True: it has no bars.
 */
function measureSamplers(stage) {
  // With frame pointers, or perf -g would have nothing to walk.
  const program = compile(stage, 'spin', ['-fno-omit-frame-pointer']);
  const place = new Workplace(path.join(stage, 'work'));
  const rounds = Array.from({ length: ROUNDS }, () => runRound(place, program, SAMPLERS));
  place.remove();

  const rows = SAMPLERS.map(({ title }, at) => {
    const runs = rounds.map((round) => round[at]);
    const costs = runs.map((run) => run.program);
    return [
      title,
      median(runs.map((run) => run.samples)).toFixed(0),
      median(costs).toFixed(1),
      `${Math.min(...costs).toFixed(1)} to ${Math.max(...costs).toFixed(1)}`,
      median(runs.map((run) => run.recorder)).toFixed(1),
    ];
  });
  printTable([
    ['samplers', 'Samples', 'Program loses, µs a sample', 'Range', 'Recorder CPU, µs a sample'],
    ...rows,
  ]);
  return true;
}

module.exports = { PLAIN_SAMPLERS, measureSamplers, runRound };
