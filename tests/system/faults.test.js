// What goes wrong during a run harms neither the program nor the recording, under either sampler.
// docs/testing.md says where the other faults are tested.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const {
  NEEDS_ROOT,
  assertAtLeast,
  assertStacks,
  buildNative,
  endAttach,
  letWork,
  sandbox,
  startAttach,
  waitUntil,
  words,
} = require('./harness');

const SAMPLERS = ['perf', 'suspend'];
const STOP_MS = 10_000;
const faults = buildNative('faults.c');

function record(box, sampler, steps, status = 0) {
  return box.record([faults, ...words(steps)], { options: ['--sampler', sampler], status });
}

function startRecord(box, options, steps) {
  return box.startJitsight(['record', ...words(options), '--', faults, ...words(steps)]);
}

function stateOf(pid) {
  return fs.readFileSync(`/proc/${pid}/stat`, 'utf8').match(/\) (.)/)[1];
}

function assertSampled(profile, name) {
  assertAtLeast(profile.stacks().under('main', name).total, 10, profile.stacks());
}

// Proves that a program in `echo` runs.
async function askForEcho(job) {
  const count = () => job.stdout.split('.').length;
  const earlier = count();
  job.stdin.write('.');
  await waitUntil(() => count() > earlier, 'the program to go on');
}

describe('a stopped recorder', { concurrency: true }, () => {
  for (const sampler of SAMPLERS) {
    test(`${sampler}: the program works on through a stop of ten seconds`, async (t) => {
      const box = sandbox(t);
      const recorder = startRecord(box, `--sampler ${sampler}`, 'before 0.1 say ready echo');
      const pid = Number((await recorder.printed(/ready (\d+)/))[1]);
      recorder.signal('SIGSTOP');
      await askForEcho(recorder);
      // It rests meanwhile, to spare the machine.
      process.kill(pid, 'SIGSTOP');
      await sleep(STOP_MS);
      process.kill(pid, 'SIGCONT');
      await askForEcho(recorder);
      recorder.signal('SIGCONT');
      await letWork(pid, 0.2);
      recorder.stdin.end();
      const run = await recorder.finished();
      assert.equal(run.status, 0, run.stderr);
      for (const name of ['before', 'echo']) assertSampled(box.profile(), name);
    });
  }

  test('suspend: a stop that falls on a sample does not leave the program held', async (t) => {
    const recorder = startRecord(sandbox(t), '--sampler suspend -F 5000', 'say ready echo');
    const pid = Number((await recorder.printed(/ready (\d+)/))[1]);
    const isTraced = () => !/TracerPid:\t0\n/.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
    for (let caught = 0, round = 0; caught < 2; round++) {
      assert(round < 2000, 'no stop fell on a sample');
      recorder.signal('SIGSTOP');
      await sleep(5);
      if (stateOf(recorder.pid) === 'T' && isTraced()) caught++;
      await askForEcho(recorder);
      recorder.signal('SIGCONT');
      await sleep(3);
    }
    recorder.stdin.end();
    assert.equal((await recorder.finished()).status, 0, recorder.stderr);
  });
});

test("a killed recorder's folder stays while the program runs, and goes with it", async (t) => {
  const box = sandbox(t);
  // Node closes a child's input when that child dies, so the program's comes through `cat`.
  const job = box.startJitsight(['record', '--', faults, ...words('say ready echo')], {
    wrapper: ['sh', '-c', 'cat | "$@"; exit', 'sh'],
  });
  const pid = Number((await job.printed(/ready (\d+)/))[1]);
  const recorder = Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/PPid:\t(\d+)/)[1]);
  process.kill(recorder, 'SIGKILL');
  await askForEcho(job);
  assert.equal(fs.readdirSync(box.tmp).length, 1);
  job.stdin.end();
  await job.finished();
  await waitUntil(() => fs.readdirSync(box.tmp).length === 0);
});

for (const sampler of SAMPLERS) {
  test(`${sampler}: a program that closes every descriptor and then crashes is recorded`, (t) => {
    const box = sandbox(t);
    const profile = record(box, sampler, 'before 0.1 close after 0.1 crash', 128 + 11);
    for (const name of ['before', 'after']) assertSampled(profile, name);
    assert.equal(box.jitsight(['report']).stderr, '');
    assert.deepEqual(box.files(), ['profile.jitsight']);
  });

  test(`${sampler}: a daemon outlives the recording, and is left alone`, (t) => {
    const profile = record(sandbox(t), sampler, 'before 0.1 daemon after 0.2 say done');
    assert.match(profile.run.stdout, /^done/);
    assertSampled(profile, 'before');
  });

  test(`${sampler}: a set-user-ID program has its rights`, NEEDS_ROOT, (t) => {
    const box = sandbox(t);
    fs.copyFileSync(faults, box.path('setuid'));
    fs.chownSync(box.path('setuid'), 1, 1);
    fs.chmodSync(box.path('setuid'), 0o4755);
    if (box.run(['./setuid', 'user']).stdout !== 'user 1\n') return t.skip('mounted with nosuid');
    const profile = record(box, sampler, 'exec ./setuid after 0.2 user');
    assert.equal(profile.run.stdout, 'user 1\n');
    assert.equal(profile.problems(/^setuid.*rights/).length, 1, profile.text());

    // A long exec draws samples, and the kernel grants nothing to a thread that is traced.
    const steps = `before 0.05 exec ./setuid user${' after 0'.repeat(5000)} say end`;
    assert.match(record(box, sampler, steps).run.stdout, /^user 1\nend \d+\n$/);
  });

  test(`${sampler}: a coroutine's stack and its scheduler's are never joined`, (t) => {
    const stacks = record(sandbox(t), sampler, 'turns 0.3').stacks();
    assertStacks(stacks.under('on_own_stack'), (frames) => !frames.includes('main'));
    assertStacks(stacks.under('on_own_stack'), (frames) => frames[0] !== '[truncated]', {
      percent: 80,
    });
    assertStacks(stacks.under('on_main_stack'), (frames) => frames.includes('take_turns'), {
      percent: 80,
    });
  });
}

test('recorders of both samplers share a target, and each has its samples', async (t) => {
  const box = sandbox(t);
  const job = box.start([faults, ...words('say ready echo')]);
  await job.printed(/ready/);
  const hasYama = fs.existsSync('/proc/sys/kernel/yama/ptrace_scope');
  const samplers = [...SAMPLERS, ...SAMPLERS].filter((name) => name === 'perf' || !hasYama);
  const recorders = [];
  for (const [index, sampler] of samplers.entries()) {
    recorders.push(await startAttach(box, words(`-p ${job.pid} --sampler ${sampler}`), `${index}`));
  }
  await letWork(job.pid, 0.3);
  for (const [index, recorder] of recorders.entries()) {
    const profile = await endAttach(box, recorder, `${index}`);
    assertSampled(profile, 'echo');
    assert.deepEqual(profile.problems(/traced|ptrace failed/), []);
  }
  await askForEcho(job);
  job.stdin.end();
  assert.equal((await job.finished()).status, 0);
});

test("when the recording's reader goes, the program runs on and the cause is told", (t) => {
  const script = '{ "$@" 3>&1 >&4; echo status $? >&4; } | head -c 1 >/dev/null';
  const steps = words('before 0.05 exec /bin/sh -c').concat('sleep 1; echo done');
  const run = sandbox(t).jitsight([...words('record -o /dev/fd/3 --'), faults, ...steps], {
    wrapper: ['sh', '-c', `exec 4>&1; ${script}`, 'sh'],
  });
  assert.equal(run.stdout, 'done\nstatus 0\n');
  assert.match(run.stderr, /Broken pipe/);
});
