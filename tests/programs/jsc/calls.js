// calls.js: each function has one caller, and is reached in its own way. None is inlined.
/* global noInline */

function work(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (Math.imul(value, 31) + i) | 0;
  return value;
}

const shapes = [0, 1, 2, 3].map((number) => ({
  [`own${number}`]: number,
  plain: number,
  get slow() {
    return number * 3;
  },
}));

function properties(round) {
  const shape = shapes[round & 3];
  return shape.plain + shape.slow;
}

function missing(given, absent = 2) {
  return given + absent + work(3);
}

function fewArguments(round) {
  return missing(round) + 1;
}

function replacer(text) {
  return `${text.length}`;
}

function throughHost(round) {
  return round % 16 ? 0 : 'a bb ccc'.replace(/\w+/g, replacer).length + 1;
}

function jumpedTo(round, one, two, three) {
  return round + one + two + three;
}

function jumper(round) {
  'use strict';
  return jumpedTo(round, 1, 2, 3);
}

function tailCall(round) {
  return jumper(round) + 1;
}

function batch() {
  let sum = 0;
  for (let round = 0; round < 2000; round++) {
    sum += properties(round) + fewArguments(round) + throughHost(round) + tailCall(round);
  }
  return sum;
}

function main() {
  for (let count = 0; count < 4000; count++) batch();
}

const all = [work, properties, missing, fewArguments, replacer, throughHost, jumpedTo, jumper];
for (const each of [...all, tailCall, batch]) noInline(each);
main();
