// With perf events denied, three callers still take 50, 30 and 20 percent of one callee.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertNear,
  buildCSharp,
  buildNative,
  javaCommand,
  jdks,
  program,
  sandbox,
  vm,
} = require('./harness');

const SHARES = [50, 30, 20];
const TOLERANCE = 3;
// With so many, the tolerance is four standard errors of a share of one half.
const LEAST_SAMPLES = 4445;
const SECONDS = '2.5';
const CALLEE = /\bshared\b/i;
const DENIED = { wrapper: [buildNative('deny.c'), '298'], options: ['-F', '2999'] };

function checkSplit(t, command) {
  const profile = sandbox(t).record([...command, SECONDS], DENIED);
  assert.equal(profile.json().header.sampler, 'suspend');
  const stacks = profile.stacks().under(CALLEE);
  assertAtLeast(stacks.total, LEAST_SAMPLES, profile.stacks());
  for (const share of SHARES) {
    const caller = new RegExp(`\\bcaller${share}\\b`, 'i');
    assertNear(stacks.share(/\bmain\b/i, caller, CALLEE), share, TOLERANCE, stacks);
  }
  assertAtLeast(stacks.shareOf(stacks.complete()), 99.5, stacks);
  assertAtLeast(stacks.shareOf(stacks.named()), 99.5, stacks);
  return profile;
}

for (const bits of [64, 32]) {
  test(`C, ${bits} bits: the split is within 3 points`, (t) => {
    checkSplit(t, [buildNative('known_split.c', { flags: [`-m${bits}`] })]);
  });
}

const ARGUMENTS = {
  node26: () => program('known_split.js'),
  dotnet10: (dotnet) => buildCSharp(dotnet, 'KnownSplit.cs'),
};

for (const [name, prepare] of Object.entries(ARGUMENTS)) {
  const runtime = vm(name);
  test(`${name}: the split is within 3 points`, { skip: runtime.skip }, (t) => {
    checkSplit(t, [runtime.path, prepare(runtime)]);
  });
}

for (const jdk of jdks(17)) {
  test(`${jdk.name}: the split is within 3 points, with its flag set`, { skip: jdk.skip }, (t) => {
    const profile = checkSplit(t, javaCommand(jdk, 'KnownSplit', [], []));
    assert.deepEqual(profile.problems(/DebugNonSafepoints/), []);
  });
}
