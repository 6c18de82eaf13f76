// Usage: node new_code.js [SECONDS]
//
// Keeps compiling functions with new names, and now and then starts a process.
// `fresh_N` only ever calls `leaf_N`. Prints a line for each hundred, and ends after SECONDS or
// when its standard input does.
'use strict';

const { spawnSync } = require('node:child_process');

const BATCH = 100;
const BATCHES_BETWEEN_CHILDREN = 5;
const TURNS = 30_000;

function compile(number) {
  return new Function(`
    function leaf_${number}(x) { return (x * ${number} + 1) % 65521; }
    return function fresh_${number}(turns) {
      let x = 1;
      for (let i = 0; i < turns; i++) x = leaf_${number}(x);
      return x;
    };`)();
}

function churn(batch) {
  for (let i = 0; i < BATCH; i++) compile(batch * BATCH + i)(TURNS);
  if (batch % BATCHES_BETWEEN_CHILDREN === 0) spawnSync('true');
  console.log(`compiled ${(batch + 1) * BATCH}`);
  setImmediate(churn, batch + 1);
}

if (process.argv[2]) setTimeout(() => process.exit(), 1000 * Number(process.argv[2]));
else process.stdin.on('end', () => process.exit()).resume();
churn(0);
