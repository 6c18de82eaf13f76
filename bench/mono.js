// jitsight beside Mono's log profiler and mprof-report, while mcs compiles a generated program.
'use strict';

const fs = require('node:fs');
const { Workplace } = require('./process');
const { judgeBar, printTable } = require('./table');

const ROUNDS = 5;
const CLASSES = 1500;
const RATE = 997;
const LOG_FRAMES = 32;
const BAR = { most: 0.5 };

/**
 * @typedef {object} Tool
 * @property {string[]} run The program's file and arguments follow.
 * @property {string[]} [report]
 * @property {string} [file]
 *
 * @typedef {{ seconds: number, megabytes: number, secondsToReport: number }} Figures
 */

/** @param {string[]} options @returns {Tool} */
function jitsight(...options) {
  return {
    run: ['jitsight', 'record', '--quiet', '-F', `${RATE}`, ...options, '--', 'mono'],
    report: ['jitsight', 'report'],
    file: 'profile.jitsight',
  };
}

/** @param {string} option @param {string} section @returns {Tool} */
function logProfiler(option, section) {
  return {
    run: ['mono', `--profile=log:${option},maxframes=${LOG_FRAMES},output=output.mlpd`],
    report: ['mprof-report', `--reports=${section}`, '--traces', 'output.mlpd'],
    file: 'output.mlpd',
  };
}

const MODES = [
  { title: 'sampling', event: 'cpu', tools: [jitsight(), logProfiler(`sample=${RATE}`, 'sample')] },
  {
    title: 'alloc=all',
    event: 'alloc',
    tools: [jitsight('--trace', 'alloc=all'), logProfiler('alloc', 'alloc')],
  },
];

/** @param {number} number */
function classText(number) {
  return `public class C${number} {
    List<int> items = new List<int>();
    public int Sum(int n) {
      var names = new Dictionary<string, int>();
      for (int i = 0; i < n; i++) { names["k" + i] = i * ${number}; items.Add(i); }
      try { return items.Where(x => x > n).Select(x => x + names.Count).Sum(); }
      catch (Exception e) { Console.WriteLine("{0}", e); return 0; }
    }
  }`;
}

/** @param {string} stage @returns {string[]} The program's file and arguments. */
function prepare(stage) {
  const source = `${stage}/generated.cs`;
  const classes = Array.from({ length: CLASSES }, (_, number) => classText(number));
  const head = 'using System; using System.Collections.Generic; using System.Linq;';
  fs.writeFileSync(source, [head, ...classes].join('\n'));
  return ['/usr/lib/mono/4.5/mcs.exe', '-target:library', '-out:generated.dll', source];
}

/**
 * @template T
 * @param {string} stage
 * @param {(place: Workplace) => Promise<T>} work
 */
function inWorkplace(stage, work) {
  const place = new Workplace(`${stage}/work`);
  return work(place).finally(() => place.remove());
}

/**
 * The run counts until the tool has ended, so that neither is spared its start or its last writes.
 * @param {Workplace} place
 * @param {Tool} tool
 * @param {string[]} program
 * @returns {Promise<Figures>}
 */
async function measure(place, { run, report, file }, program) {
  const start = performance.now();
  await place.measure([...run, ...program]);
  const end = performance.now();
  if (report) await place.measure(report);
  return {
    seconds: (end - start) / 1000,
    megabytes: file ? fs.statSync(`${place.folder}/${file}`).size / 1e6 : 0,
    secondsToReport: (performance.now() - end) / 1000,
  };
}

/**
 * @param {Workplace} place
 * @param {string} event
 */
function describeDepth(place, event) {
  const folded = place.output(['jitsight', 'export', '--to', 'folded', '--event', event]);
  let [count, frames, deep] = [0, 0, 0];
  for (const line of folded.trimEnd().split('\n')) {
    const weight = Number(line.slice(line.lastIndexOf(' ')));
    const depth = line.split(';').length;
    count += weight;
    frames += weight * depth;
    if (depth > LOG_FRAMES) deep += weight;
  }
  const share = ((100 * deep) / count).toFixed(0);
  return `whole: ${(frames / count).toFixed(0)} on average, ${share}% over ${LOG_FRAMES}`;
}

/** @param {Figures[]} rounds @param {keyof Figures} key */
function median(rounds, key) {
  return rounds.map((round) => round[key]).sort((a, b) => a - b)[rounds.length >> 1];
}

/**
 * @param {string} stage
 * @param {(typeof MODES)[number]} mode
 * @param {string[]} program
 */
async function compare(stage, { title, event, tools }, program) {
  console.error(`==> mcs, ${title}`);
  const all = [...tools, { run: ['mono'] }];
  /** @type {Figures[][]} */
  const rounds = all.map(() => []);
  let depth = '';
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, tool] of all.entries()) {
      await inWorkplace(stage, async (place) => {
        rounds[at].push(await measure(place, tool, program));
        depth ||= describeDepth(place, event);
      });
    }
  }
  const plain = median(rounds[tools.length], 'seconds');
  /** @type {[string, (figures: Figures[]) => number][]} */
  const figures = [
    [`Slowdown of ${plain.toFixed(2)} s, %`, (of) => 100 * (median(of, 'seconds') / plain - 1)],
    ['File, MB', (of) => median(of, 'megabytes')],
    ['Time to a report, s', (of) => median(of, 'secondsToReport')],
  ];
  const rows = figures.map(([label, figure]) => {
    const [ours, theirs] = rounds.map(figure);
    const ratio = theirs > 0 ? ours / theirs : Infinity;
    const { met, text } = judgeBar(ratio, BAR);
    return { met, cells: [label, ...[ours, theirs, ratio].map((x) => x.toFixed(2)), text] };
  });
  printTable([
    [`mcs, ${title}`, 'jitsight', 'log profiler', 'Ratio', 'Bar'],
    ...rows.map((row) => row.cells),
    ['Frames a stack', depth, `the innermost ${LOG_FRAMES} managed ones`, '', ''],
  ]);
  return rows.every((row) => row.met);
}

/**
 * @param {string} stage
 * @returns {Promise<boolean>} Whether all bars are met.
 */
async function measureMono(stage) {
  const program = prepare(stage);
  let met = true;
  for (const mode of MODES) met = (await compare(stage, mode, program)) && met;
  return met;
}

module.exports = { measureMono };
