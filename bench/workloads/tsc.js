// The TypeScript compiler checks its own declarations, on Node 20.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

const REPEATING_SECONDS = 16;

/** @param {string} folder */
function copyCompiler(folder) {
  fs.cpSync(path.dirname(require.resolve('typescript')), folder, { recursive: true });
}

/** @type {import('../tools').Workload} */
module.exports = {
  prepare(folder) {
    copyCompiler(folder);
    const options = ['--noEmit', '--lib', 'esnext,dom,dom.iterable'];
    return [process.execPath, `${folder}/tsc.js`, ...options, `${folder}/typescript.d.ts`];
  },
  prepareRepeating(folder) {
    copyCompiler(folder);
    fs.copyFileSync(path.join(__dirname, '../programs/repeat_tsc.js'), `${folder}/repeat.js`);
    return [process.execPath, `${folder}/repeat.js`, `${REPEATING_SECONDS}`];
  },
  // Node has no command that reads the file.
  ownProfiler: { options: ['--cpu-prof', '--cpu-prof-interval=1003'] },
  perfEnvironment: { NODE_OPTIONS: '--perf-prof --interpreted-frames-native-stack' },
  perfNeedsInject: true,
  namelessInterpreted: /InterpreterEntryTrampoline/,
  bars: {
    strictlyNamed: { least: 99.9 },
    complete: { least: 99.5 },
    namelessInterpreted: { most: 0 },
    lost: { most: 0 },
    megabytes: { most: 1.8 },
    secondsToReport: { most: 0.5 },
  },
};
