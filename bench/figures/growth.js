// How the recorder's time and memory grow with ten times as much of one thing.
'use strict';

const { compile } = require('../compile');
const { inRun, peakMegabytes } = require('./observe');
const { atMost, interleave } = require('./rows');

const FACTOR = 10;
/** Linear, and a fifth more for noise. A square would be 100. */
const GROWTH_BAR = { text: `${FACTOR}, and a fifth for noise`, most: 1.2 * FACTOR };
const LARGEST = { threads: 2000, processes: 1000, functions: 1_000_000 };
const MANY_SAMPLES = 1_000_000;
const SHORT_INTERVAL_MICROSECONDS = 25;

/**
 * @typedef {import('./rows').Row} Row
 * @typedef {{ milliseconds: number, megabytes: number }} Cost
 */

/**
 * @param {import('./observe').Observation} seen
 * @returns {Cost}
 */
function costOf(seen) {
  return { milliseconds: 1000 * seen.cpu, megabytes: peakMegabytes(seen) };
}

/**
 * @param {string} things
 * @param {number} count Of the larger runs.
 * @param {Cost[][]} costs Of the smaller runs, and of the larger.
 * @returns {Row[]}
 */
function growthRows(things, count, [small, large]) {
  const title = `${count.toLocaleString('en')} ${things}`;
  /** @type {[keyof Cost, string, string][]} */
  const measures = [
    ['milliseconds', 'recorder CPU', 'ms'],
    ['megabytes', 'peak memory', 'MB'],
  ];
  return measures.flatMap(([key, name, unit]) => [
    { figure: `${title}: ${name}, ${unit}`, decimals: 0, runs: [large.map((cost) => cost[key])] },
    {
      figure: `${title}: ${name}, times that of a tenth as many`,
      decimals: 1,
      runs: [large.map((cost, at) => cost[key] / small[at][key])],
      bar: GROWTH_BAR,
    },
  ]);
}

/** @type {import('./rows').Part} */
function measureGrowth(stage, rounds) {
  const program = compile(stage, 'scale', ['-pthread']);
  return Object.entries(LARGEST).flatMap(([things, largest]) => {
    const costs = interleave(rounds, [largest / FACTOR, largest], (count) =>
      inRun(stage, (run) =>
        costOf(run.observe(['jitsight', 'record', '--quiet', '--', program, things, `${count}`])),
      ),
    );
    return growthRows(things, largest, costs);
  });
}

/** @type {import('./rows').Part} The long run is made once. */
function measureFlood(stage, rounds) {
  const program = compile(stage, 'scale', ['-pthread']);
  const record = ['jitsight', 'record', '-q', '--interval', `${SHORT_INTERVAL_MICROSECONDS}us`];
  /** @param {number} count */
  const flood = (count) =>
    inRun(stage, (run) => {
      const milliseconds = (count * SHORT_INTERVAL_MICROSECONDS) / 1000;
      const seen = run.observe([...record, '--', program, 'milliseconds', `${milliseconds}`]);
      const { samples, lost } = run.report();
      return { ...costOf(seen), seen, samples, lostPercent: (100 * lost) / (samples + lost) };
    });
  const small = Array.from({ length: rounds }, () => flood(MANY_SAMPLES / FACTOR));
  const large = flood(MANY_SAMPLES);
  const early = peakMegabytes(large.seen, large.seen.programEnd / FACTOR);
  return [
    {
      figure: `One sample in ${SHORT_INTERVAL_MICROSECONDS} µs: lost, %`,
      decimals: 2,
      runs: [[...small, large].map((run) => run.lostPercent)],
      bar: atMost(1),
    },
    { figure: 'Samples taken, of a million asked for', decimals: 0, runs: [[large.samples]] },
    ...growthRows('samples', MANY_SAMPLES, [small, small.map(() => large)]),
    {
      figure: 'Peak memory gained over the last nine tenths of them, MB',
      decimals: 1,
      runs: [[large.megabytes - early]],
      bar: { text: 'flat (2)', most: 2 },
    },
  ];
}

module.exports = { measureFlood, measureGrowth };
