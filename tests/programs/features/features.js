// For Node, jsc and Firefox. See tests/system/runtimes.test.js.
/* global print */
'use strict';

const fs = typeof require === 'function' && require('node:fs');
const say = fs ? (text) => fs.writeSync(1, `${text}\n`) : print;

function inner(value, divisor) {
  return ((value / divisor + 3.5) / divisor + 7.5) / divisor + 1.5;
}

function hot(divisor) {
  let value = 1.5;
  for (let i = 0; i < 5000; i++) {
    value += 1;
    value = inner(value, divisor) / divisor + 2.5; // hot line
  }
  return value;
}

function rounds() {
  let sum = 0;
  for (let round = 0; round !== globalThis.lastRound; round++) {
    sum += hot(3.25);
    if (round % 200 === 0) sum += new Array(50000).fill(round).length;
    if (round === 400) say('ready');
  }
  return sum;
}

function cold() {
  const before = Math.random();
  return before + rounds(); // cold line
}

// In jsc, this keeps one function in the baseline tier.
globalThis.noDFG?.(rounds);
globalThis.result = cold();
