// inlining.js TurboFan|Maglev SECONDS [wait]: that compiler inlines all that `round` calls, but
// `apart`. Three callers take 50, 30 and 20 percent of the time of `shared`. Half way through, V8
// gives up the code of `round` while that waits for `apart`.
// It needs --allow-natives-syntax, and --no-compilation-cache to load the library twice.
'use strict';

const fs = require('node:fs');

const LEAST_UNIT = 10000;
const LIBRARY = require.resolve('./inlining_library');
const [compiler, seconds, wait] = process.argv.slice(2);
const native = (name, subject) => new Function('subject', `%${name}(subject)`)(subject);

const { inferred, litter, nameless, shared } = require(LIBRARY);
delete require.cache[LIBRARY];
const interpreted = require(LIBRARY);

let isForsaking = false;

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function forsaken() {
  native('DeoptimizeFunction', round);
  for (const end = cpuSeconds() + 0.05; cpuSeconds() < end;);
}

function apart(steps) {
  if (isForsaking) forsaken();
  let value = 0;
  for (let i = 0; i < steps; i++) value ^= i;
  return value;
}

function caller50(unit) {
  return shared(5 * unit) + 1; // the call in caller50
}

function caller30(unit) {
  return inferred(3 * unit) + 1; // the call in caller30
}

function caller20(unit) {
  return nameless(2 * unit) + 1;
}

function leaver(unit) {
  return apart(unit >> 5) + 1; // the call of apart
}

function round(unit, bin) {
  let sum = caller50(unit); // the call of caller50
  sum += caller30(unit);
  sum += caller20(unit);
  sum += leaver(unit);
  for (let i = 0; i < unit; i += 4) litter(bin);
  return sum;
}

function optimise(bin) {
  const inlined = [caller50, caller30, caller20, leaver, inferred, litter, nameless, shared];
  for (const each of [round, ...inlined]) native('PrepareFunctionForOptimization', each);
  for (let i = 0; i < 20; i++) round(32, bin);
  native(compiler === 'Maglev' ? 'OptimizeMaglevOnNextCall' : 'OptimizeFunctionOnNextCall', round);
  round(32, bin);
}

function work(bin) {
  let seed = 1;
  for (const end = cpuSeconds() + seconds / 2; cpuSeconds() < end;) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    round(LEAST_UNIT + ((seed >>> 8) % LEAST_UNIT), bin);
    interpreted.inferred(100);
    interpreted.nameless(100);
  }
}

function main() {
  const bin = { last: {} };
  for (const each of [optimise, work, apart, ...Object.values(interpreted)]) {
    native('NeverOptimizeFunction', each);
  }
  optimise(bin);
  if (wait) {
    console.log('ready');
    fs.readSync(0, Buffer.alloc(1));
  }
  work(bin);
  isForsaking = true;
  round(32, bin);
  isForsaking = false;
  optimise(bin);
  work(bin);
}

main();
