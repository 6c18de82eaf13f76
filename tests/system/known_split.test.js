// In each language, three callers take 50, 30 and 20 percent of the time of one callee.
'use strict';

const { test } = require('node:test');
const {
  assertAtLeast,
  assertNear,
  assertStacks,
  buildCSharp,
  buildMono,
  buildNative,
  program,
  sandbox,
  vms,
} = require('./harness');

const SHARES = [50, 30, 20];
const TOLERANCE = 3;
// With so many, the tolerance is four standard errors of a share of one half.
const LEAST_SAMPLES = 4445;
const RATE = '2999';
const SECONDS = '2.5';
const CALLEE = /\bshared\b/i;

function checkSplit(t, command) {
  const all = sandbox(t)
    .record([...command, SECONDS], { options: ['-F', RATE] })
    .stacks();
  const stacks = all.under(CALLEE);
  assertAtLeast(stacks.total, LEAST_SAMPLES, all);
  for (const share of SHARES) {
    const caller = new RegExp(`\\bcaller${share}\\b`, 'i');
    assertNear(stacks.share(/\bmain\b/i, caller, CALLEE), share, TOLERANCE, stacks);
  }
  assertStacks(stacks, (frames) => frames[0] !== '[truncated]', {
    percent: 99.5,
  });
  assertAtLeast(stacks.shareOf(stacks.named()), 99.5, stacks);
}

for (const bits of [64, 32]) {
  test(`C, ${bits} bits, no frame pointers: the split is within 3 points`, (t) => {
    checkSplit(t, [buildNative('known_split.c', { flags: [`-m${bits}`] })]);
  });
}

const COMMANDS = {
  node: () => program('known_split.js'),
  dotnet: (dotnet) => buildCSharp(dotnet, 'KnownSplit.cs'),
  mono: () => buildMono('KnownSplit.cs'),
};

for (const [family, prepare] of Object.entries(COMMANDS)) {
  for (const vm of vms(family)) {
    test(`${vm.name}: the split is within 3 points`, { skip: vm.skip }, (t) => {
      checkSplit(t, [vm.path, prepare(vm)]);
    });
  }
}
