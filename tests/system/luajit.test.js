'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { assertStacks, program, sandbox, vm } = require('./harness');
const checks = require('./harness/vm_checks');

const { path: LUAJIT, skip } = vm('luajit');
const LINES = { 50: 3, 30: 9, 20: 15 };
const leaf = (share) => `known_split.lua:${LINES[share]}`;
const split = (...rest) => [program('lua/known_split.lua'), ...rest];

function placesOf(profile, name) {
  const frames = profile.dump().samples.flatMap((sample) => sample.frames);
  return new Set(frames.filter((frame) => frame.name === name).map((f) => `${f.tier} ${f.line}`));
}

test('LuaJIT: three traces are within 3 points, by file and line', { skip }, (t) => {
  const profile = sandbox(t).record([LUAJIT, ...split(checks.SPLIT_SECONDS)], {
    options: checks.SPLIT_OPTIONS,
    env: { LUA_INIT: 'print("own")' },
  });
  checks.assertSplit(profile.stacks(), leaf);
  assert(placesOf(profile, leaf(30)).has('optimised 11'));
  assert.equal(profile.run.stdout, 'own\nready\n');
  assert.deepEqual(profile.problems(/JIT is off/), []);
});

test('LuaJIT: a JIT that is off stays off, and interpreted code has names', { skip }, (t) => {
  const profile = sandbox(t).record([LUAJIT, '-joff', ...split('0.4')], {
    options: ['-F', '2999'],
  });
  assert(placesOf(profile, leaf(50)).has('interpreter 5'));
  assert.equal(profile.json().jit.compiled_methods, 0);
  assert.equal(profile.problems(/JIT is off.*-joff/).length, 1);
});

test('LuaJIT: a trace never has the name of one that was flushed', { skip }, (t) => {
  const stacks = sandbox(t)
    .record([LUAJIT, program('lua/flush.lua'), '0.6'])
    .stacks();
  assertStacks(stacks.under(/^flush\.lua/, /sinh/), (frames) => frames.includes('flush.lua:7'));
  assertStacks(stacks.under(/^flush\.lua/, /erf/), (frames) => frames.includes('flush.lua:14'));
});

test('LuaJIT: its disassembler is named and complete', { skip }, (t) => {
  const profile = sandbox(t).record([LUAJIT, program('lua/disassemble.lua'), '1.5', LUAJIT]);
  checks.assertNamedAndComplete(profile);
  const entry = (frames) => frames.filter((frame) => frame === 'lua_pcall').length === 1;
  assertStacks(profile.stacks().under(/^dis_x86\.lua:\d+/).complete(), entry, { samples: 100 });
});

test('LuaJIT: an attach names the traces that are there', { skip }, async (t) => {
  const profile = await checks.attachBriefly(sandbox(t), [LUAJIT, ...split('100')]);
  assertStacks(profile.stacks(), (frames) => /^_start;.*;known_split/.test(frames.join(';')), {
    percent: 80,
  });
});
