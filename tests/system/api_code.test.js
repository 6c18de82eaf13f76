// JIT code that is announced through jitsight.h.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertStacks,
  buildWithLibrary,
  installed,
  runTool,
  sandbox,
} = require('./harness');

function record(t, situation, options = []) {
  return sandbox(t).record([buildWithLibrary('api_code.c'), situation], { options });
}

// The frame that `enter` called.
function entered(frames) {
  return frames[frames.indexOf('enter') + 1];
}

test('each unwind rule leads to the caller, from prologue to epilogue', (t) => {
  const profile = record(t, 'rules', ['-F', '5000']);
  for (const name of ['analysed', 'linked', 'fixed', 'tabled']) {
    const stacks = profile.stacks().under(name);
    assertStacks(stacks, (frames) => frames[0] === '_start' && entered(frames) === name);
    assertAtLeast(stacks.under('leaf_a').total, 20, stacks);
    assertAtLeast(stacks.endingIn(name).total, 20, stacks);
  }
  assert.deepEqual(profile.problems(/frame pointer/), []);
});

test('inlined functions are frames, each at its line', (t) => {
  const profile = record(t, 'inlines');
  const paths = new Set();
  for (const { frames } of profile.dump().samples) {
    const own = frames.filter(({ tier }) => tier === 'optimised');
    const path = own.map(({ name, line }) => `${name}:${line}`).join(';');
    if (frames.some(({ name }) => name === 'leaf_a')) assert.equal(path, 'outer:11;middle:22');
    paths.add(path);
  }
  assert(paths.has('outer:11;middle:22') && paths.has('outer:11;middle:21;inner:31'));
  const { module, file, line } = profile.row('inner');
  assert.deepEqual([module, file, line], ['toy', 'a.toy', 30]);
});

test('a function in two pieces is one function, and one compilation', (t) => {
  const profile = record(t, 'pieces');
  const { sample, jit } = profile.json('--verbose');
  assert.equal(sample.functions.filter(({ name }) => name.startsWith('split')).length, 1);
  assert.equal(jit.compiled_methods, 1);
  const pieces = profile.dump().samples.map(({ frames }) => frames.at(-1).code);
  assert.equal(new Set(pieces.filter((code) => code?.name === 'split')).size, 2);
  // The hot piece has 12 bytes, and the cold one 18.
  assert.deepEqual([jit.code_bytes, jit.recompiled], [12 + 18, []]);
  assertStacks(profile.stacks().under('split'), (frames) => entered(frames) === 'split');
});

test('an address has the name of the code that stood there at the time', (t) => {
  const stacks = record(t, 'turnover').stacks();
  assertStacks(stacks.under('leaf_a'), (frames) => entered(frames) === 'old');
  assertAtLeast(stacks.under('new', 'leaf_b').total, 20, stacks);
  assertAtLeast(stacks.under(/^\[unknown/, 'leaf_b').total, 20, stacks);
  assert.equal(stacks.under('old', 'leaf_b').total, 0, stacks);
});

test('a recorder that comes later knows the code, where it has moved, with its rule', async (t) => {
  const box = sandbox(t);
  const profile = await box.attachWhenReady(box.start([buildWithLibrary('api_code.c'), 'waits']));
  assertStacks(profile.stacks().under('leaf_a'), (frames) => entered(frames) === 'early');
  assert.equal(profile.json().jit.compiled_methods, 1);
});

test('threads and a forked child announce code side by side', (t) => {
  const profile = record(t, 'crowd');
  const stacks = profile.stacks();
  for (const letter of 'ab') {
    assertStacks(stacks.under(`leaf_${letter}`), (frames) =>
      frames[frames.indexOf(`leaf_${letter}`) - 1].startsWith(`${letter} `),
    );
  }
  for (const name of ['a threaded', 'b threaded', 'b forked', 'a inherited'])
    assertAtLeast(stacks.under(name).total, 5, stacks);
  assert.equal(profile.json().jit.compiled_methods, 1 + 5 * 200);
});

test('wrong descriptions are refused, stale ids do nothing, and older structs serve', (t) => {
  const profile = record(t, 'mistakes');
  assert.equal(profile.run.stdout, '');
  assertStacks(profile.stacks().under('leaf_a'), (frames) => entered(frames) === 'good');
});

test('without a recorder a program runs as ever, and leaves nothing behind', (t) => {
  const box = sandbox(t);
  const { status, stdout, stderr } = box.run([buildWithLibrary('api_code.c'), 'crowd']);
  assert.deepEqual([status, stdout, stderr, box.files()], [0, '', '', []]);
});

test('the header is clean C99 and C++11', (t) => {
  const source = sandbox(t).write(
    'use.c',
    `#include <jitsight.h>
     void use(jitsight_name name) {
       JITSIGHT_SCOPE("one", JITSIGHT_TIER_NONE);
       JITSIGHT_LABEL(two, name);
       jitsight_label_set_line(&two, 1);
     }\n`,
  );
  const flags = ['-Wall', '-Wextra', '-Wconversion', '-Wshadow', '-pedantic', '-Werror', '-O2'];
  const input = [`-I${installed('include')}`, '-c', source, '-o', `${source}.o`];
  for (const compiler of ['gcc', 'clang']) {
    runTool(compiler, ['-std=c99', ...flags, ...input]);
    runTool(compiler, ['-std=c++11', '-xc++', '-Wold-style-cast', ...flags, ...input]);
  }
});
