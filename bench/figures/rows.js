// A row of the table: the runs of each tool, and a bar for jitsight's median.
'use strict';

const { median } = require('../table');

/**
 * @typedef {{ text: string, most: number }} Bar
 *
 * @typedef {object} Row
 * @property {string} figure
 * @property {number} decimals
 * @property {number[][]} runs Of jitsight, of perf and of the VM's own profiler, where measured.
 * @property {Bar} [bar]
 *
 * @typedef {(stage: string, rounds: number) => Row[]} Part
 */

const TOOLS = ['jitsight', 'perf', "The VM's own"];

/** @param {number} most */
function atMost(most) {
  return { text: `${most}`, most };
}

/**
 * Each round runs each of the things once, so that a slow minute falls on all alike.
 * @template T, R
 * @param {number} rounds
 * @param {T[]} things
 * @param {(thing: T) => R} measure
 * @returns {R[][]} For each thing, its rounds.
 */
function interleave(rounds, things, measure) {
  const byRound = Array.from({ length: rounds }, () => things.map((thing) => measure(thing)));
  return things.map((_, at) => byRound.map((round) => round[at]));
}

/** @param {Row} row */
function meetsBar({ runs, bar }) {
  return !bar || median(runs[0]) <= bar.most;
}

/**
 * @param {number[]} values
 * @param {number} decimals
 */
function describeRuns(values, decimals) {
  if (values.length === 0) return '';
  const figures = [median(values), Math.min(...values), Math.max(...values)];
  const [middle, least, most] = figures.map((figure) => figure.toFixed(decimals));
  return least === most ? middle : `${middle} (${least} to ${most})`;
}

/** @param {Row[]} rows */
function cellsOf(rows) {
  const lines = rows.map((row) => [
    row.figure,
    ...TOOLS.map((_, at) => describeRuns(row.runs[at] ?? [], row.decimals)),
    row.bar ? `${row.bar.text}: ${meetsBar(row) ? 'met' : '**missed**'}` : '',
  ]);
  return [['Figure', ...TOOLS, 'Bar: at most'], ...lines];
}

module.exports = { atMost, cellsOf, interleave, meetsBar };
