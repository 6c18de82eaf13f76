// known_split.js -- ROUNDS: three callers take 50, 30 and 20 percent of the time of one callee.
/* global noInline, print */
'use strict';

const LEAST_UNIT = 10000;

function shared(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (Math.imul(value, 1664525) + 1013904223) | 0;
  return value & 0xffff;
}

function caller50(unit) {
  return shared(5 * unit) + 1;
}

function caller30(unit) {
  return shared(3 * unit) + 1;
}

function caller20(unit) {
  return shared(2 * unit) + 1;
}

function main(rounds) {
  let seed = 1;
  let sum = 0;
  for (let round = 0; round < rounds; round++) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    // The first rounds are short, and have the callers compiled.
    const unit = round < 1000 ? 1 : LEAST_UNIT + ((seed >>> 8) % LEAST_UNIT);
    sum += caller50(unit) + caller30(unit) + caller20(unit);
  }
  return sum;
}

for (const each of [shared, caller50, caller30, caller20]) noInline(each);
print('ready');
main(Number(arguments[0]));
