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

test('JavaScriptCore: frames that replace an inlined call have their callers', { skip }, (t) => {
  const command = [JSC, '--useConcurrentJIT=0', program('jsc/given_up.js')];
  const stacks = sandbox(t).record(command).stacks().under('inlined');
  assertStacks(stacks.under('work'), (frames) => frames.includes('main'));
});

test("JavaScriptCore: TypeScript's compiler is named and complete", { skip }, (t) => {
  const box = sandbox(t);
  const copy = (file) => box.write(file.split('/').at(-1), fs.readFileSync(require.resolve(file)));
  const inputs = ['typescript/lib/typescript.js', 'typescript/lib/lib.es5.d.ts'].map(copy);
  const profile = box.record([JSC, program('jsc/transpile.js'), '--', ...inputs]);
  // 99.4% are named, which a thousand samples tell from 98% but not from 99%.
  checks.assertNamedAndComplete(profile, { named: 98 });
  assertAtLeast(profile.stacks().under('JSC::evaluate', /^parse[A-Z]/).total, 5);
  assert.match(profile.text('--sections', 'thread'), /compiler +JITWorker/);
});

test('JavaScriptCore: a JIT that is off stays off, and the report says so', { skip }, (t) => {
  const profile = sandbox(t).record([JSC, '--useJIT=0', ...split(1100)], {
    options: ['-F', '2999'],
  });
  assertAtLeast(profile.stacks().under('JSC::evaluate', '<global>', 'caller50').total, 30);
  assert.equal(profile.problems(/JIT is off.*useJIT/).length, 1);
});

test('JavaScriptCore: a function is one, interpreted and compiled', { skip }, (t) => {
  const loop = 'let x = 0; for (let i = 0; i < n; i++) x = (x + i * i) % 7; return x; /* é */';
  const script = `function Café(n) { ${loop} } function called(n) { ${loop} }
    for (let i = 0; i < 600; i++) { new Café(1e4); called(1e4); }`;
  const late = ['--useDFGJIT=0', '--thresholdForJITAfterWarmUp=800000', '--useConcurrentJIT=0'];
  const box = sandbox(t);
  const profile = box.record([JSC, ...late, box.write('tiers.js', script)], {
    options: ['-F', '2999'],
  });
  const frames = profile.dump().samples.flatMap((sample) => sample.frames);
  for (const name of ['Café', 'called']) {
    const tiers = new Set(frames.filter((f) => f.name.startsWith(name)).map((f) => f.tier));
    assert.deepEqual([...tiers].sort(), ['baseline', 'interpreter']);
    const rows = profile.json().sample.functions.filter((row) => row.name.startsWith(name));
    assert.deepEqual(rows.map((row) => row.name), [name]);
  }
});

test('JavaScriptCore: only a command that shows it gets its switch', { skip }, (t) => {
  const box = sandbox(t);
  const says = 'echo "[$JSC_useJITDump]"';
  const output = (...command) => box.record(command).run.stdout;
  assert.equal(output('sh', '-c', says), '[]\n');
  assert.equal(output('sh', box.write('run', `${says}\n: /usr/bin/jsc\n`)), '[1]\n');
});

test('JavaScriptCore: an attach says what would name its code', { skip }, async (t) => {
  const profile = await checks.attachBriefly(sandbox(t), [JSC, ...split(1e9)]);
  assertAtLeast(profile.share('JSC::evaluate', /^\[unknown/), 50, profile.stacks());
  assertAtLeast(profile.problems(/no names.*JSC_useJITDump=1/).length, 1);
});
