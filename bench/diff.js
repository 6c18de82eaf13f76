// Whether `diff` finds a planted slowdown in real runs, and stays silent where there is none.
'use strict';

const path = require('node:path');
const { compile } = require('./compile');
const { Workplace } = require('./process');
const { judgeBar, printTable } = require('./table');

const RATE = '20000';
const PLANTED_PERCENT = 10;
const COMPARISONS = 20;
const RUNS_A_SIDE = 2;
const PLANTED_COMPARISONS = 3;
const PLANTED_RUNS_A_SIDE = 6;

/**
 * @typedef {{ verdict: string, percent: number }} Estimate
 * @typedef {{ name: string, self: Estimate, total: Estimate }} Row
 * @typedef {{ whole: Estimate, functions: Row[], pace: { ratio: number } }} Difference
 * @typedef {[string, string][]} Pairs Recordings before and after.
 */

/**
 * The sides take turns, as they should in any measurement.
 * @param {Workplace} place
 * @param {string} program
 * @param {number} count
 * @param {number} percent
 * @returns {Pairs}
 */
function recordPairs(place, program, count, percent) {
  /** @type {(file: string, more: number) => string} */
  const record = (file, more) => {
    place.output(['jitsight', 'record', '--quiet', '-F', RATE, '-o', file, program, `${more}`]);
    return file;
  };
  return Array.from({ length: count }, (_, at) =>
    [record(`before${at}`, 0), record(`after${at}`, percent)]);
}

/**
 * @param {Workplace} place
 * @param {Pairs} pairs
 * @returns {Difference}
 */
function compare(place, pairs) {
  const files = pairs.flatMap(([before, after]) => ['--before', before, '--after', after]);
  return JSON.parse(place.output(['jitsight', 'diff', '--format', 'json', ...files]));
}

/** @param {Difference} difference */
function isSilent({ whole, functions }) {
  return [whole, ...functions.flatMap(({ self, total }) => [self, total])]
    .every(({ verdict }) => verdict === 'none');
}

/** @param {Difference} difference */
function findsJustThePlant({ functions }) {
  const found = functions.filter(({ self }) => self.verdict !== 'none');
  return found.length === 1 && found[0].name === 'planted' && found[0].self.verdict === 'more';
}

/**
 * @param {string} stage
 * @returns {boolean} Whether all its bars are met.
 */
function measureDiff(stage) {
  const program = compile(stage, 'stages', []);
  const place = new Workplace(path.join(stage, 'work'));
  /** @type {(count: number, runs: number, percent: number) => Difference[][]} One, then all. */
  const trials = (count, runs, percent) => Array.from({ length: count }, () => {
    const pairs = recordPairs(place, program, runs, percent);
    return [compare(place, pairs.slice(0, 1)), compare(place, pairs)];
  });
  const same = trials(COMPARISONS, RUNS_A_SIDE, 0);
  const planted = trials(PLANTED_COMPARISONS, PLANTED_RUNS_A_SIDE, PLANTED_PERCENT);
  place.remove();

  const silent = [0, 1].map((kind) => same.filter((trial) => isSilent(trial[kind])).length);
  const found = planted.filter(([, all]) => findsJustThePlant(all)).length;
  const sizes = planted.map(([, { functions }]) =>
    functions.find(({ name }) => name === 'planted')?.self.percent.toFixed(1));
  const drift = Math.max(...same.map(([one]) => 100 * Math.abs(one.pace.ratio - 1)));
  const bars = [
    ...silent.map((count) => judgeBar(count, { least: COMPARISONS - 1 })),
    judgeBar(found, { least: PLANTED_COMPARISONS }),
  ];
  printTable([
    ['diff', 'Result', 'Bar'],
    ['Silent on itself, 1 run a side', `${silent[0]} of ${COMPARISONS}`, bars[0].text],
    [`Silent on itself, ${RUNS_A_SIDE} runs a side`, `${silent[1]} of ${COMPARISONS}`,
      bars[1].text],
    [`Finds just the planted ${PLANTED_PERCENT}%, ${PLANTED_RUNS_A_SIDE} runs a side`,
      `${found} of ${PLANTED_COMPARISONS}`, bars[2].text],
    ['Its size, %', sizes.join(', '), ''],
    ['Largest change of pace between two equal runs, %', drift.toFixed(1), ''],
  ]);
  return bars.every(({ met }) => met);
}

module.exports = { measureDiff };
