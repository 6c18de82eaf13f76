// Optimises functions, drops most, and has the collector move the rest. `callerN` inlines only
// `calleeN`, and all have the same size. It needs --allow-natives-syntax and --expose-gc.
'use strict';

const repeat = require('./repeat');

const KEPT = 20;

function make(number) {
  return new Function(`
    function callee${number}(steps) {
      let sum = 0;
      for (let i = 0; i < steps; i++) sum = (sum + i % 7) | 0;
      return sum;
    }
    function caller${number}(steps) {
      return callee${number}(steps) + 1;
    }
    %PrepareFunctionForOptimization(callee${number});
    %PrepareFunctionForOptimization(caller${number});
    caller${number}(9);
    %OptimizeFunctionOnNextCall(caller${number});
    caller${number}(9);
    return caller${number};`)();
}

const kept = [];
let made = 1000;

repeat(1, () => {
  for (let i = 0; i < 5; i++) {
    const fresh = make(made++);
    if (i === 0) kept[(made * 7919) % 97 % KEPT] = fresh;
    fresh(500_000);
  }
  globalThis.gc();
  kept.forEach((caller) => caller(100_000));
});
