// What reading a recording of 10 million samples costs.
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { Workplace } = require('./process');
const { judgeBar, printTable } = require('./table');

const SAMPLES = 10_000_000;
const RUNS = 3;
const BARS = { seconds: { most: 2 }, megabytes: { most: 500 } };
const CALLS = [
  'report',
  'report --tree',
  'report --focus Class1 --hide Class2 --collapse-recursion --no-inline',
];

/**
 * The median run, by its time.
 * @param {Workplace} place
 * @param {string} call
 */
async function measureCall(place, call) {
  const runs = [];
  while (runs.length < RUNS) {
    const start = performance.now();
    const cost = await place.measure(['jitsight', ...call.split(' ')]);
    runs.push({ ...cost, seconds: (performance.now() - start) / 1000 });
  }
  return runs.sort((a, b) => a.seconds - b.seconds)[Math.floor(RUNS / 2)];
}

/**
 * Writes the place's profile.jitsight.
 * @param {Workplace} place
 * @param {number} samples
 */
function writeLargeRecording(place, samples) {
  const build = path.resolve(process.env.JITSIGHT_BUILD || 'build');
  execFileSync('cmake', ['--build', build, '--target', 'large_recording']);
  const file = path.join(place.folder, 'profile.jitsight');
  execFileSync(path.join(build, 'bench/large_recording'), [file, `${samples}`]);
}

/**
 * @param {string} stage
 * @returns {Promise<boolean>} Whether all its bars are met.
 */
async function measureReport(stage) {
  const place = new Workplace(path.join(stage, 'work'));
  writeLargeRecording(place, SAMPLES);
  const { quality } = JSON.parse(
    place.output(['jitsight', 'report', '--format', 'json', '--sections', 'quality']),
  );
  if (quality.named !== SAMPLES) throw new Error(`only ${quality.named} samples were read`);

  let met = true;
  const rows = [['10 million samples', 'Seconds', 'Bar', 'CPU, s', 'Peak MB', 'Bar']];
  for (const call of CALLS) {
    const { seconds, cpuNanoseconds, peakBytes } = await measureCall(place, call);
    const time = judgeBar(seconds, BARS.seconds);
    const memory = judgeBar(peakBytes / 1e6, BARS.megabytes);
    met &&= time.met && memory.met;
    const [cpu, megabytes] = [(cpuNanoseconds / 1e9).toFixed(2), (peakBytes / 1e6).toFixed(0)];
    rows.push([call, seconds.toFixed(2), time.text, cpu, megabytes, memory.text]);
  }
  place.remove();
  printTable(rows);
  return met;
}

module.exports = { measureReport, writeLargeRecording };
