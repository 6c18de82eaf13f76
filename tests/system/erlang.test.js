'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { assertAtLeast, assertStacks, program, sandbox, vm, vms } = require('./harness');
const checks = require('./harness/vm_checks');

const OLDEST = vm('erlang25');
// Idle schedulers would spin, and use up the CPU time for which the programs work.
const QUIET = ['+sbwt', 'none', '+sbwtdcpu', 'none', '+sbwtdio', 'none'];
const ROOT = '(Erlang process)';
const MODULES = ['known_split', 'compile_all', 'swap'];
const beams = new Map();

// Newer releases load what the oldest has compiled.
function build(box) {
  const erlc = path.join(path.dirname(OLDEST.path), 'erlc');
  const built = box.run([erlc, ...MODULES.map((module) => program(`erlang/${module}.erl`))]);
  assert.equal(built.status, 0, built.stdout + built.stderr);
  for (const module of MODULES) beams.set(module, fs.readFileSync(box.path(`${module}.beam`)));
}

function erlangCommand(box, erlang, module, ...rest) {
  if (beams.size === 0) build(box);
  box.write(`${module}.beam`, beams.get(module));
  return [erlang.path, ...QUIET, '-noshell', '-run', module, ...rest];
}

// A return address that `decoy` left behind must not pass for a caller.
function isTrueToSource(frames) {
  const own = frames.filter((frame) => frame.startsWith('known_split:')).join(' ');
  const calls = /^main\/1 rounds\/2 caller\d0\/1 shared\/2( decoy\/1){0,3}$/;
  return frames[0] === ROOT && calls.test(own.replaceAll('known_split:', ''));
}

test('Erlang: the split is within 3 points, with files and lines', { skip: OLDEST.skip }, (t) => {
  const box = sandbox(t);
  const command = erlangCommand(box, OLDEST, 'known_split', 'main', checks.SPLIT_SECONDS);
  const profile = box.record(command, { options: checks.SPLIT_OPTIONS });
  checks.assertSplit(profile.stacks(), (share) => `known_split:caller${share}/1`);
  assertStacks(profile.stacks().endingIn(/^known_split:(shared|decoy)/), isTrueToSource);
  const { file, line } = profile.row('known_split:caller30/1');
  assert.deepEqual([path.basename(file), line], ['known_split.erl', 23]);
  assert.deepEqual(profile.json().header.runtimes, [{ name: 'erlang', version: '25' }]);
  assert.equal(profile.run.stdout, 'ready\n');
});

test('Erlang: with perf, a BIF has its caller and no others', { skip: OLDEST.skip }, (t) => {
  const box = sandbox(t);
  const command = erlangCommand(box, OLDEST, 'known_split', 'in_bif', '0.3');
  const profile = box.record(command, { options: ['--sampler', 'perf'] });
  const tail = /^\[truncated\];known_split:hash\/1;global::\w+;phash_2\b/;
  assertStacks(
    profile.stacks().under('phash_2'),
    (frames) => tail.test(frames.join(';')),
    { percent: 90 },
  );
  assert.match(profile.problems(/callers are not captured/)[0].fix, /--sampler suspend/);
});

for (const erlang of [...vms('erlang'), vm('erlang29')]) {
  const skip = erlang.skip || OLDEST.skip;
  test(`${erlang.name}: its compiler is named and complete`, { skip }, (t) => {
    const box = sandbox(t);
    const source = program('erlang/known_split.erl');
    const profile = box.record(erlangCommand(box, erlang, 'compile_all', 'main', '1.2', source));
    checks.assertNamedAndComplete(profile);
    const inCollector = profile.stacks().under('global::garbage_collect');
    assertStacks(inCollector, (frames) => frames[0] === ROOT, { percent: 50, samples: 10 });
    assertAtLeast(profile.stacks().under(ROOT, /^compile:/, /^beam_ssa/).total, 50);
    assert.match(profile.read('dump'), /^location .* tier=gc /m);
  });
}

test("Erlang: a module has its own names in a purged one's place", { skip: OLDEST.skip }, (t) => {
  const box = sandbox(t);
  const stacks = box.record(erlangCommand(box, OLDEST, 'swap', 'main')).stacks();
  for (const bif of ['adler32', 'phash2']) {
    const named = stacks.under(/^swapped:/, `${bif}_1`);
    assertStacks(named, (frames) => frames.includes(`swapped:${bif}/2`));
  }
});

for (const erlang of vms('erlang')) {
  const skip = erlang.skip || OLDEST.skip;
  test(`${erlang.name}: a fleeting module never has another's names`, { skip }, (t) => {
    const box = sandbox(t);
    const stacks = box.record(erlangCommand(box, erlang, 'swap', 'briefly')).stacks();
    assertAtLeast(stacks.under(/^(crc32|adler32)_1/).total, 50, stacks);
    const isWrong = (frames) =>
      frames.some((f) => f.startsWith('crc32')) && frames.includes('swapped:adler32/2');
    assert.equal(stacks.filter(isWrong).total, 0);
  });
}

test('Erlang: an attach names all, and needs no flag', { skip: OLDEST.skip }, async (t) => {
  const box = sandbox(t);
  const command = erlangCommand(box, OLDEST, 'known_split', 'main', '100.0');
  const stacks = (await checks.attachBriefly(box, command)).stacks();
  assertStacks(stacks, isTrueToSource, { percent: 80 });
});
