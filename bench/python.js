// What each way of naming Python functions costs the program: reading its frames from outside, and
// its trampolines. The program times itself, and leaves out what it waited for a processor.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { Workplace } = require('./process');
const { printTable } = require('./table');
const { RATE } = require('./tools');

const ROUNDS = 7;
const VERSIONS = ['python3.12', 'python3.13', 'python3.14'];
const WAYS = { 'From outside': 'suspend', Trampolines: 'perf' };

/** @param {number[]} values */
function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/**
 * The seconds of each kind of work: alone, and then in each way.
 * @param {Workplace} place
 * @param {string[]} command
 * @returns {Record<string, number>[]}
 */
function runRound(place, command) {
  const recorded = Object.values(WAYS).map((sampler) => [
    ...['jitsight', 'record', '--quiet', '-F', RATE, '--sampler', sampler, '--'],
    ...command,
  ]);
  return [command, ...recorded].map((run) => JSON.parse(place.output(run)));
}

/**
 * @param {string} stage
 * @returns {boolean} True: it has no bars.
 */
function measurePython(stage) {
  const program = path.join(stage, 'work.py');
  fs.copyFileSync(path.join(__dirname, 'programs/work.py'), program);
  const place = new Workplace(path.join(stage, 'work'));
  const rows = VERSIONS.flatMap((version) => {
    const command = [`${process.env.JITSIGHT_VMS}/${version}/bin/python3`, program];
    const rounds = Array.from({ length: ROUNDS }, () => runRound(place, command));
    return Object.keys(rounds[0][0]).map((work) => {
      const [alone, ...ways] = rounds[0].map((_, at) =>
        median(rounds.map((runs) => runs[at][work])),
      );
      const slowdowns = ways.map((seconds) => (100 * (seconds / alone - 1)).toFixed(1));
      return [`${version}, ${work}`, (1000 * alone).toFixed(0), ...slowdowns];
    });
  });
  place.remove();
  const headings = Object.keys(WAYS).map((way) => `${way}, % slower`);
  printTable([['python', 'Alone, ms', ...headings], ...rows]);
  return true;
}

module.exports = { measurePython };
