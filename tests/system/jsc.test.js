'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertAtLeast, assertStacks, program, sandbox, vm } = require('./harness');
const checks = require('./harness/vm_checks');

const { path: JSC, skip } = vm('jsc');
const split = (rounds) => [program('jsc/known_split.js'), '--', `${rounds}`];

test('JavaScriptCore: the split is within 3 points, and no dump stays', { skip }, (t) => {
  const profile = sandbox(t).record([JSC, ...split(10000)], { options: checks.SPLIT_OPTIONS });
  checks.assertSplit(profile.stacks(), (share) => `caller${share}`);
  assert.match(profile.read('dump'), /^code .* tier=optimised compiler="(DFG|FTL)"/m);
  assert.deepEqual(checks.filesLeftInTmp(profile), []);
  assert.equal(profile.run.stdout, 'ready\n');
});

const CALLERS = {
  batch: ['main'],
  properties: ['batch'],
  fewArguments: ['batch'],
  missing: ['fewArguments'],
  work: ['missing'],
  throughHost: ['batch'],
  replacer: ['throughHost'],
  tailCall: ['batch'],
  jumper: ['tailCall'],
  jumpedTo: ['tailCall'],
};

function hasTrueCallers(frames) {
  if (frames.includes('(JavaScript function)')) return true;
  const own = frames.filter((frame) => frame === 'main' || Object.hasOwn(CALLERS, frame));
  return own.slice(1).every((name, index) => CALLERS[name].includes(own[index]));
}

test('JavaScriptCore: no kind of call skips a caller', { skip }, (t) => {
  const profile = sandbox(t).record([JSC, '--useLLInt=0', program('jsc/calls.js')], {
    options: checks.SPLIT_OPTIONS,
  });
  const stacks = profile.stacks().under('main').named();
  assertStacks(stacks, hasTrueCallers, { samples: 500 });
});

test("JavaScriptCore: TypeScript's compiler is named and complete", { skip }, (t) => {
  const box = sandbox(t);
  const copy = (file) => box.write(file.split('/').at(-1), fs.readFileSync(require.resolve(file)));
  const inputs = ['typescript/lib/typescript.js', 'typescript/lib/lib.es5.d.ts'].map(copy);
  const profile = box.record([JSC, program('jsc/transpile.js'), '--', ...inputs]);
  checks.assertNamedAndComplete(profile);
  assertAtLeast(profile.stacks().under('JSC::evaluate', /^parse[A-Z]/).total, 5);
  assert.match(profile.text('--sections', 'thread'), /compiler +JITWorker/);
});

test('JavaScriptCore: a JIT that is off stays off, and the report says so', { skip }, (t) => {
  const profile = sandbox(t).record([JSC, '--useJIT=0', ...split(1100)], {
    options: ['-F', '2999'],
  });
  assertAtLeast(profile.stacks().under('JSC::evaluate', '(interpreted JavaScript)').total, 100);
  assert.equal(profile.problems(/JIT is off.*useJIT/).length, 1);
});

test('JavaScriptCore: an attach says what would name its code', { skip }, async (t) => {
  const profile = await checks.attachBriefly(sandbox(t), [JSC, ...split(1e9)]);
  assertAtLeast(profile.share('JSC::evaluate', /^\[unknown/), 50, profile.stacks());
  assertAtLeast(profile.problems(/no names.*JSC_useJITDump=1/).length, 1);
});
