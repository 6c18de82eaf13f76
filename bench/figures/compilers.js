// A real program alone, and under jitsight, perf and its VM's own profiler.
'use strict';

const path = require('node:path');
const { median } = require('../table');
const { rivalsFor } = require('../tools');
const { inRun, peakMegabytes } = require('./observe');
const { atMost, interleave } = require('./rows');

const START_UP_SECONDS = 1;
const STEADY_WINDOWS = 3;
const WINDOW_SECONDS = 2;
const LOSS_BAR = 2;
const CPU_BAR = atMost(20);
const MEMORY_BAR = atMost(100);

/**
 * @typedef {import('../tools').Workload} Workload
 * @typedef {import('./observe').Run} Run
 * @typedef {import('./rows').Row} Row
 * @typedef {Record<string, number>} Figures
 */

/**
 * @param {Run} run
 * @param {import('../tools').Tool} tool
 * @param {string[]} command
 * @returns {Figures}
 */
function measureRecorder(run, tool, command) {
  const seen = run.observe([...tool.record, ...command], tool.environment);
  const megabytes = run.bytesOnDisk() / 1e6;
  const steps = tool.finish.map((step) => run.observe(step).end);
  return {
    programCpu: seen.cpuWithChildren - seen.cpu,
    megabytes,
    toReport: steps.reduce((sum, seconds) => sum + seconds, seen.end - seen.programEnd),
    peak: peakMegabytes(seen),
    whole: (1e6 * seen.cpu) / tool.count((reader) => run.output(reader)),
    ...(tool.record[0] === 'jitsight' && {
      started: run.costOfPart(seen, START_UP_SECONDS, seen.programEnd),
    }),
  };
}

/**
 * @param {Run} run
 * @param {Workload['ownProfiler']} profiler
 * @param {string[]} command
 * @returns {Figures}
 */
function measureOwn(run, { options, report }, [program, ...rest]) {
  return {
    programCpu: run.observe([program, ...options, ...rest]).cpuWithChildren,
    megabytes: run.bytesOnDisk() / 1e6,
    ...(report && { toReport: run.observe(report).end }),
  };
}

/** @param {number[]} perfs */
function tenthOf(perfs) {
  return { text: "a tenth of perf's", most: median(perfs) / 10 };
}

/**
 * @param {string} title
 * @param {Figures[][]} results Alone, and then under each tool.
 * @returns {Row[]}
 */
function rowsOf(title, [alone, ...tools]) {
  /** @param {string} key */
  const all = (key) => tools.map((runs) => runs.flatMap((figures) => figures[key] ?? []));
  const plain = alone.map((figures) => figures.programCpu);
  /** @param {number[]} runs */
  const percentMore = (runs) => runs.map((cpu) => 100 * (cpu / median(plain) - 1));
  const losses = all('programCpu').map(percentMore);
  const noise = percentMore(plain);
  const ownOutput = median(alone.map((figures) => figures.megabytes));
  const sizes = all('megabytes').map((runs) => runs.map((size) => size - ownOutput));

  const lossBar = {
    text: `${LOSS_BAR}, and perf's with the noise`,
    most: Math.min(LOSS_BAR, median(losses[1]) + Math.max(...noise) - Math.min(...noise)),
  };
  /** @type {[string, number, number[][], import('./rows').Bar?][]} */
  const rows = [
    ["the program's extra CPU time, %", 1, losses, lossBar],
    ['the same with no profiler (the noise), %', 1, [noise]],
    ['recorder CPU a sample, whole run, µs', 0, all('whole')],
    ['recorder CPU a sample, after start-up, µs', 0, all('started'), CPU_BAR],
    ["the recorder's peak memory, MB", 0, all('peak'), MEMORY_BAR],
    ['from exit to a report, s', 2, all('toReport'), tenthOf(all('toReport')[1])],
    ['on disk, MB', 2, sizes, tenthOf(sizes[1])],
  ];
  return rows.map(([text, decimals, runs, bar]) => ({
    figure: `${title}: ${text}`,
    decimals,
    runs,
    bar,
  }));
}

/**
 * @param {string} name Of a file in bench/workloads.
 * @param {boolean} hasBars
 * @returns {import('./rows').Part}
 */
function comparing(name, hasBars) {
  return (stage, rounds) => {
    /** @type {Workload} */
    const workload = require(`../workloads/${name}`);
    const command = workload.prepare(path.join(stage, `compared-${name}`));
    /** @type {((run: Run) => Figures)[]} */
    const ways = [
      (run) => ({
        programCpu: run.observe(command).cpuWithChildren,
        megabytes: run.bytesOnDisk() / 1e6,
      }),
      ...rivalsFor(workload).map(
        (tool) => (/** @type {Run} */ run) => measureRecorder(run, tool, command),
      ),
      (run) => measureOwn(run, workload.ownProfiler, command),
    ];
    const rows = rowsOf(
      name,
      interleave(rounds, ways, (way) => inRun(stage, way)),
    );
    return hasBars ? rows : rows.map((row) => ({ ...row, bar: undefined }));
  };
}

/**
 * The compiler repeats one job in one process. The spread is that of its last few windows.
 * @param {string[]} names
 * @returns {import('./rows').Part}
 */
function repeating(...names) {
  return (stage) =>
    names.map((name) => {
      /** @type {Required<Workload>} */
      const workload = require(`../workloads/${name}`);
      const command = workload.prepareRepeating(path.join(stage, `repeated-${name}`));
      const costs = inRun(stage, (run) => {
        const seen = run.observe([...rivalsFor(workload)[0].record, ...command]);
        return Array.from({ length: STEADY_WINDOWS }, (_, at) => {
          const end = seen.programEnd - at * WINDOW_SECONDS;
          return run.costOfPart(seen, end - WINDOW_SECONDS, end);
        });
      });
      const figure = `${name}: recorder CPU a sample, steady state, µs`;
      return { figure, decimals: 0, runs: [costs], bar: CPU_BAR };
    });
}

module.exports = { comparing, repeating };
