// With --allow-natives-syntax: one function is never optimised, one is so again and again, and one
// just once.
'use strict';

const natives = (call) => new Function('f', `%${call}(f)`);
const never = natives('NeverOptimizeFunction');
const prepare = natives('PrepareFunctionForOptimization');
const optimise = natives('OptimizeFunctionOnNextCall');
const deoptimise = natives('DeoptimizeFunction');

function stuck(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (value + i) & 0xffff;
  return value;
}

function settled(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (Math.imul(value, 1664525) + 1013904223) | 0;
  return value & 0xffff;
}

function fickle(value) {
  return value + 1;
}

function makeOptimised(work) {
  prepare(work);
  work(10);
  work(10);
  optimise(work);
  work(10);
}

function runFor(seconds, work) {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < seconds * 1e6) work(500_000);
}

never(stuck);
never(runFor);
makeOptimised(settled);
for (let i = 0; i < 12; i++) {
  makeOptimised(fickle);
  deoptimise(fickle);
}
runFor(0.4, stuck);
runFor(0.2, settled);
runFor(0.4, stuck);
