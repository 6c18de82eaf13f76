// The least that profiling costs: one sample, a program that does nothing, and none at all.
'use strict';

const path = require('node:path');
const { compile } = require('../compile');
const { JAVA_HOME, compileRepeat } = require('../javac');
const { PLAIN_SAMPLERS, runRound } = require('../samplers');
const { RATE } = require('../tools');
const { inRun, lookAt } = require('./observe');
const { atMost, interleave } = require('./rows');

/** These runs are brief, so there can be more of them. */
const BRIEF_RUNS_A_ROUND = 3;
const IDLE_SECONDS = 6;
const IDLE_WINDOWS = 3;
const MARGIN_SECONDS = 0.3;

/** @type {import('./rows').Part} */
function measureSpin(stage, rounds) {
  const program = compile(stage, 'spin', ['-fno-omit-frame-pointer']);
  const [results] = interleave(rounds * BRIEF_RUNS_A_ROUND, [PLAIN_SAMPLERS], (samplers) =>
    inRun(stage, (run) => runRound(run, program, samplers)),
  );
  /** @param {(cost: (typeof results)[0][0]) => number} figure */
  const all = (figure) => PLAIN_SAMPLERS.map((_, at) => results.map((round) => figure(round[at])));
  return [
    { figure: 'A spinning thread loses, µs a sample', decimals: 1, runs: all((of) => of.program) },
    {
      figure: 'A spinning thread loses, %',
      decimals: 2,
      runs: all((of) => (100 * of.program * Number(RATE)) / 1e6),
      bar: atMost(2),
    },
    {
      figure: 'A spinning thread: recorder CPU a sample, µs',
      decimals: 1,
      runs: all((of) => of.recorder),
      bar: atMost(20),
    },
  ];
}

/** @type {import('./rows').Part} The spread is that of the last seconds of one run. */
function measureIdle(stage) {
  const classes = compileRepeat(JAVA_HOME, path.join(stage, 'idle'));
  const programs = {
    native: ['sleep', `${IDLE_SECONDS}`],
    Node: [process.execPath, '-e', `setTimeout(() => {}, ${1000 * IDLE_SECONDS})`],
    JVM: [`${JAVA_HOME}/bin/java`, '-cp', classes, 'Repeat', `${IDLE_SECONDS}`],
  };
  return Object.entries(programs).map(([name, command]) => ({
    figure: `Idle ${name} program: recorder CPU, % of a core`,
    decimals: 3,
    runs: PLAIN_SAMPLERS.map(({ record }) => {
      const seen = inRun(stage, (run) => run.observe([...record, ...command]));
      return Array.from({ length: IDLE_WINDOWS }, (_, at) => {
        const end = IDLE_SECONDS - MARGIN_SECONDS - at;
        return 100 * (lookAt(seen, end).cpu - lookAt(seen, end - 1).cpu);
      });
    }),
    bar: atMost(0),
  }));
}

/** @type {import('./rows').Part} */
function measureTrue(stage, rounds) {
  const runs = interleave(rounds * BRIEF_RUNS_A_ROUND, ['jitsight', 'perf'], (tool) =>
    inRun(stage, (run) => 1000 * run.observe([tool, 'record', '--', 'true']).end),
  );
  return [{ figure: '`record -- true`, ms', decimals: 0, runs, bar: atMost(50) }];
}

module.exports = { measureIdle, measureSpin, measureTrue };
