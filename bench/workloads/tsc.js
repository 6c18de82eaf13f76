// The TypeScript compiler checks its own declarations, on Node 20.
'use strict';

const fs = require('node:fs');
const path = require('node:path');

/** @type {import('../tools').Workload} */
module.exports = {
  prepare(folder) {
    fs.cpSync(path.dirname(require.resolve('typescript')), folder, { recursive: true });
    const options = ['--noEmit', '--lib', 'esnext,dom,dom.iterable'];
    return [process.execPath, `${folder}/tsc.js`, ...options, `${folder}/typescript.d.ts`];
  },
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
