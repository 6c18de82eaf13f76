// Needs --expose-gc and --allow-natives-syntax. The first thread and then
// a worker each collect, optimise one function ROUNDS times, make it bail out, and load a script.
'use strict';

const vm = require('node:vm');
const { Worker, isMainThread } = require('node:worker_threads');

const ROUNDS = 3;
const KEPT_ARRAYS = 40;
const MEBIBYTE_OF_DOUBLES = 1 << 17;

function work(name) {
  vm.runInThisContext(
    `function ${name}(object) { return object.x; }
    for (let round = 0; round < ${ROUNDS}; round++) {
      %PrepareFunctionForOptimization(${name});
      ${name}({ x: 1 });
      %OptimizeFunctionOnNextCall(${name});
      ${name}({ x: 1 });
      ${name}({ ['y' + round]: 1, x: 1 });
    }`,
    `/scripts/${name}.js`,
  );
  globalThis.kept = Array.from({ length: KEPT_ARRAYS }, () => Array(MEBIBYTE_OF_DOUBLES).fill(0.5));
  for (let round = 0; round < ROUNDS; round++) {
    globalThis.gc({ type: 'minor' });
    globalThis.gc();
  }
}

if (isMainThread) {
  work('inMain');
  new Worker(__filename).on('exit', () => globalThis.gc());
} else {
  work('inWorker');
}
