// The time from a perf.data to a report, for jitsight and for perf itself.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { Workplace } = require('./process');
const { judgeBar, printTable } = require('./table');

const ROUNDS = 3;
const SAMPLING = ['--no-bpf-event', '-e', 'cpu-clock:u', '--user-callchains'];
const BAR = { least: 3 };

/** The options of `perf record`. Copies of the stack are large, so there are fewer. */
const FORMS = [
  ['-F', '10000', '-g'],
  ['-F', '999', '--call-graph', 'dwarf'],
];

/**
 * The median, in seconds.
 * @param {Workplace} place
 * @param {string[]} command
 */
function timeOf(place, command) {
  const times = Array.from({ length: ROUNDS }, () => {
    const start = performance.now();
    place.output(command);
    return (performance.now() - start) / 1000;
  });
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

/**
 * @param {string} stage
 * @returns {boolean} Whether the bar is met.
 */
function measurePerfData(stage) {
  /** @type {import('./tools').Workload} */
  const workload = require('./workloads/tsc');
  const [node, ...args] = workload.prepare(path.join(stage, 'perf-data'));
  const rows = FORMS.map((options) => {
    const place = new Workplace(path.join(stage, 'work'));
    const record = ['perf', 'record', ...SAMPLING, ...options, '--'];
    place.output([...record, ...place.watched([node, '--perf-basic-prof', ...args])]);
    const report = ['jitsight', 'report', 'perf.data'];
    const { total } = JSON.parse(place.output([...report, '--format', 'json'])).sample;
    const megabytes = fs.statSync(path.join(place.folder, 'perf.data')).size / 1e6;
    const ours = timeOf(place, report);
    // Inlined frames, which jitsight shows, can take perf minutes.
    const theirs = timeOf(place, ['sh', '-c', 'perf report --stdio --no-inline >/dev/null']);
    place.remove();
    const { met, text } = judgeBar(theirs / ours, BAR);
    const figures = [megabytes, ours, theirs, theirs / ours].map((figure) => figure.toFixed(2));
    return { met, cells: [`perf record ${options.join(' ')}`, `${total}`, ...figures, text] };
  });
  printTable([
    ['perf-data', 'Samples', 'MB', 'jitsight report, s', 'perf report, s', 'Times as fast', 'Bar'],
    ...rows.map((row) => row.cells),
  ]);
  return rows.every((row) => row.met);
}

module.exports = { measurePerfData };
