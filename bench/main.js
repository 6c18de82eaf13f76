// main.js STAGE [--rounds=N] [NAME...]: see bench/run. Fails if jitsight misses a bar.
'use strict';

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { measureApi } = require('./api');
const { measureCycles } = require('./cycles');
const { measureDiff } = require('./diff');
const { TABLE_PARTS, measureTable } = require('./figures');
const { measureMono } = require('./mono');
const { measurePerfData } = require('./perf_data');
const { Workplace } = require('./process');
const { measurePython } = require('./python');
const { measureReport } = require('./report');
const { measureSamplers } = require('./samplers');
const { judgeBar, printTable } = require('./table');
const { toolsFor } = require('./tools');
const { measureViewer } = require('./viewer');

/** @typedef {import('./tools').Workload} Workload */

const USUAL_ROUNDS = 3;

/** @type {Record<string, (stage: string) => boolean | Promise<boolean>>} With their own tables. */
const COSTS = {
  api: measureApi,
  cycles: measureCycles,
  diff: measureDiff,
  mono: measureMono,
  'perf-data': measurePerfData,
  python: measurePython,
  report: measureReport,
  samplers: measureSamplers,
  viewer: measureViewer,
};

// Both tools are judged by these, not by what they say of themselves.
const UNKNOWN = /^\[unknown/;
const UNKNOWN_OR_OFFSET = /^\[unknown|\+0x[0-9a-f]+$/;
const THREAD_ROOT =
  /^(_start|_dl_start(_user)?|__libc_start_(call_)?main.*|start_thread|_*clone3?)( \(.*)?$/;

/** @type {Record<string, { label: string, decimals: number }>} */
const FIGURES = {
  samples: { label: 'Samples', decimals: 0 },
  named: { label: 'Named: no [unknown] frame, %', decimals: 2 },
  strictlyNamed: { label: 'Strictly named: no lib+0x either, %', decimals: 2 },
  complete: { label: 'Reaches its root, %', decimals: 2 },
  namelessInterpreted: { label: 'Has a nameless interpreted frame, %', decimals: 2 },
  lost: { label: 'Samples lost', decimals: 0 },
  megabytes: { label: 'Recording on disk, MB', decimals: 2 },
  secondsToReport: { label: 'From exit to a report, s', decimals: 2 },
  microsecondsPerSample: { label: 'Recorder CPU a sample, µs', decimals: 1 },
  peakMegabytes: { label: 'Peak memory up to the report, MB', decimals: 0 },
};

/**
 * @param {import('./tools').Stack[]} stacks
 * @param {Workload} workload
 */
function judgeStacks(stacks, workload) {
  /** @param {typeof stacks} some */
  const count = (some) => some.reduce((sum, stack) => sum + stack.count, 0);
  const samples = count(stacks);
  /** @param {RegExp} pattern */
  const percentWith = (pattern) =>
    (100 * count(stacks.filter(({ frames }) => frames.some((name) => pattern.test(name))))) /
    samples;
  return {
    samples,
    named: 100 - percentWith(UNKNOWN),
    strictlyNamed: 100 - percentWith(UNKNOWN_OR_OFFSET),
    complete: percentWith(THREAD_ROOT),
    namelessInterpreted: percentWith(workload.namelessInterpreted),
  };
}

/**
 * @param {import('./tools').Tool} tool
 * @param {Workload} workload
 * @param {string[]} command
 * @param {Workplace} place
 * @returns {Promise<Record<string, number>>}
 */
async function measure(tool, workload, command, place) {
  const recorder = await place.measure(
    [...tool.record, ...place.watched(command)],
    tool.environment,
  );
  const megabytes = place.bytesOnDisk() / 1e6;
  const costs = [recorder];
  for (const step of tool.finish) costs.push(await place.measure(step));
  const secondsToReport = (performance.now() - place.programEnd) / 1000;
  const { stacks, lost } = tool.read((reader) => place.output(reader));
  const judged = judgeStacks(stacks, workload);
  return {
    ...judged,
    lost,
    megabytes,
    secondsToReport,
    microsecondsPerSample: recorder.cpuNanoseconds / 1000 / judged.samples,
    peakMegabytes: Math.max(...costs.map((cost) => cost.peakBytes)) / 1e6,
  };
}

/**
 * @param {string} stage
 * @param {string} name
 * @returns {Promise<boolean>} Whether all its bars are met.
 */
async function compare(stage, name) {
  /** @type {Workload} */
  const workload = require(`./workloads/${name}`);
  const command = workload.prepare(path.join(stage, name));
  const tools = toolsFor(workload);
  /** @type {Record<string, number>[]} */
  const results = [];
  for (const tool of tools) {
    console.error(`==> ${name} under ${tool.title}`);
    const place = new Workplace(path.join(stage, 'work'));
    results.push(await measure(tool, workload, command, place).finally(() => place.remove()));
  }
  const rows = Object.entries(FIGURES).map(([key, { label, decimals }]) => {
    const verdicts = tools.flatMap(({ bars }, at) =>
      key in bars ? [judgeBar(results[at][key], bars[key])] : [],
    );
    const figures = results.map((result) => result[key].toFixed(decimals));
    return {
      met: verdicts.every(({ met }) => met),
      cells: [label, ...figures, verdicts.map(({ text }) => text).join('; ')],
    };
  });
  printTable([[name, ...tools.map((tool) => tool.title), 'Bar'], ...rows.map((row) => row.cells)]);
  return rows.every((row) => row.met);
}

async function main() {
  const [stage, ...words] = process.argv.slice(2);
  const setting = words.find((word) => /^--rounds=[1-9]\d*$/.test(word));
  const names = words.filter((word) => word !== setting);
  const chosen = (names.length > 0 ? names : ['table']).flatMap((name) =>
    name === 'table' ? TABLE_PARTS : name,
  );
  const workloads = fs.readdirSync(path.join(__dirname, 'workloads'));
  const known = [...workloads.map((file) => path.parse(file).name), ...Object.keys(COSTS)];
  if (!chosen.every((name) => known.includes(name) || TABLE_PARTS.includes(name))) {
    const all = ['table', ...TABLE_PARTS, ...known].join(' ');
    console.error(`Usage: bench/run [--rounds=N] [NAME...]\nNames: ${all}`);
    process.exit(2);
  }
  console.log(
    `${os.cpus().length} x ${os.cpus()[0].model}, Linux ${os.release()}, ` +
      `Node ${process.versions.node}, load ${os.loadavg()[0].toFixed(1)}`,
  );
  const parts = TABLE_PARTS.filter((name) => chosen.includes(name));
  const rounds = Number(setting?.split('=')[1] ?? USUAL_ROUNDS);
  if (parts.length > 0 && !measureTable(stage, parts, rounds)) process.exitCode = 1;
  for (const name of chosen.filter((other) => known.includes(other))) {
    const met = await (name in COSTS ? COSTS[name](stage) : compare(stage, name));
    if (!met) process.exitCode = 1;
  }
}

main();
