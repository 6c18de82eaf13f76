// .NET programs that were started with no settings.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  IS_SANITIZED,
  assertAtLeast,
  assertNear,
  assertStacks,
  buildCSharp,
  buildNative,
  endAttach,
  letWork,
  sandbox,
  startAttach,
  vm,
  waitUntil,
  words,
} = require('./harness');

const PROCESS_VM_READV = '310';
const TOLERANCE = 3;
// With so many, the tolerance is five standard errors of a share of one half.
const LEAST_SAMPLES = 6945;

// One thread of this name serves the socket, and each session has another.
function countSessions(pid) {
  const nameOf = (tid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/task/${tid}/comm`, 'utf8');
    } catch {
      return '';
    }
  };
  return fs.readdirSync(`/proc/${pid}/task`).filter((tid) => /EventPipe/.test(nameOf(tid))).length - 1;
}

function assertSplit(profile) {
  const stacks = profile.stacks().under('KnownSplit.Shared');
  assertAtLeast(stacks.total, LEAST_SAMPLES, profile.stacks());
  for (const share of [50, 30, 20]) {
    const chain = ['KnownSplit.Main', `KnownSplit.Caller${share}`, 'KnownSplit.Shared'];
    assertNear(stacks.share(...chain), share, TOLERANCE, stacks);
  }
  assertAtLeast(stacks.shareOf(stacks.complete().named()), 99, stacks);
  assert.equal(profile.row('KnownSplit.Shared').module, 'KnownSplit');
}

for (const dotnet of [...(IS_SANITIZED ? [] : ['dotnet8']), 'dotnet10'].map(vm)) {
  const options = { skip: dotnet.skip };

  test(`${dotnet.name}: the split holds, though another recorder dies`, options, async (t) => {
    const box = sandbox(t);
    const { pid } = box.start([dotnet.path, buildCSharp(dotnet, 'KnownSplit.cs'), '1000']);
    await letWork(pid, 0.3);
    const files = box.files();
    const killed = await startAttach(box, words(`-p ${pid}`), 'killed');
    const kept = await startAttach(box, words(`-F 4999 --stack-size 8K -p ${pid}`));
    await waitUntil(() => countSessions(pid) === 2);
    // This program has no events, so a closed socket alone would not end its session.
    killed.signalGroup('SIGKILL');
    await waitUntil(() => countSessions(pid) === 1);
    await letWork(pid, IS_SANITIZED ? 2.5 : 1.7);
    assert.equal(countSessions(pid), 1);
    const profile = await endAttach(box, kept);
    await waitUntil(() => countSessions(pid) === 0);
    assert.deepEqual(box.files(), ['killed', 'profile.jitsight', ...files]);
    assertSplit(profile);
    assert.deepEqual(profile.problems(/events|did not list/), []);
  });

  test(`${dotnet.name}: old and new code has its name, assembly and tier`, options, async (t) => {
    const box = sandbox(t);
    const env = { DOTNET_TieredCompilation: '0' };
    const job = box.start([dotnet.path, buildCSharp(dotnet, 'Attached.cs')], { env });
    await job.printed(/^ready$/m);
    const recorder = await startAttach(box, words(`-p ${job.pid}`));
    job.stdin.write('\n');
    await job.printed(/^done$/m);
    const profile = await endAttach(box, recorder);
    for (const [caller, leaf, module, tier] of [
      ['Attached.Spend', 'Attached.OldLeaf', 'Attached', 'optimised'],
      ['Attached.Spend', 'Attached.NewLeaf', 'Attached', 'baseline'],
      ['Attached.OldLibrary', /^System\.Random\./, 'System.Private.CoreLib', 'precompiled'],
      ['Attached.NewLibrary', /BigIntegerCalculator\./, 'System.Runtime.Numerics', 'precompiled'],
    ]) {
      const stacks = profile.stacks().endingIn(leaf).complete();
      assertStacks(stacks, (frames) => frames.includes(caller), { samples: 5 });
      assert.equal(profile.row(leaf).module, module);
      assert.equal(profile.row(leaf).tier, tier);
    }
    assertAtLeast(profile.stacks().shareOf(profile.stacks().named()), 95, profile.stacks());
  });
}

const newest = vm('dotnet10');

test("without the process's memory, code is still named", { skip: newest.skip }, async (t) => {
  const box = sandbox(t);
  const { pid } = box.start([newest.path, buildCSharp(newest, 'KnownSplit.cs'), '1000']);
  await letWork(pid, 0.3);
  const wrapper = [buildNative('deny.c'), PROCESS_VM_READV];
  const recorder = await startAttach(box, words(`-p ${pid}`), undefined, { wrapper });
  await letWork(pid, 0.1);
  const profile = await endAttach(box, recorder);
  const stacks = profile.stacks();
  assertAtLeast(stacks.complete().endingIn('KnownSplit.Shared').total, 20, stacks);
  assert.equal(profile.problems(/left by its frame pointer/).length, 1);
});
