// Compiles functions, drops most, and has the collector move the rest while they are on the stack.
// `callerN` calls only `calleeN`.
'use strict';

const repeat = require('./repeat');

const KEPT = 40;

function make(number) {
  return new Function(`
    function callee${number}() {
      let sum = 0;
      for (let i = 0; i < 3000; i++) sum += i % 7;
      return sum;
    }
    return function caller${number}(inside) {
      inside();
      return callee${number}();
    };`)();
}

const kept = [];
let made = 0;

repeat(1.5, () => {
  for (let i = 0; i < 200; i++) {
    const fresh = make(made++);
    if (i % 20 === 0) kept[(made * 7919) % KEPT] = fresh;
    fresh(Date.now);
  }
  kept.find(Boolean)(globalThis.gc);
  kept.forEach((caller) => caller(Date.now));
});
