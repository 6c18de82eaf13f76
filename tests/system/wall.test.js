// --event wall: every thread has a sample for each interval of its life, whatever it does.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  IS_SANITIZED,
  assertAtLeast,
  assertAtMost,
  assertNear,
  assertStacks,
  buildCSharp,
  buildNative,
  javaCommand,
  jdks,
  program,
  sandbox,
  vms,
  waitUntil,
  words,
} = require('./harness');

const SAMPLERS = ['perf', 'suspend'];
const STATES = ['running', 'runnable', 'blocked'];
const RATE = 997;
// A sanitized recorder looks at its threads less often.
const TOLERANCE = IS_SANITIZED ? 8 : 5;
const FIRST_WAIT_NS = 50e6;
const WAITING = /\bwaiting\b/i;
const WORKING = /\bworking\b/i;

const waits = (script, flags = []) => [buildNative('waits.c', { flags }), ...words(script)];
const wallOptions = (sampler) => ['--event', 'wall', '--sampler', sampler];
const isWhole = (frames) => !frames.some((frame) => /^\[(truncated|unknown)/.test(frame));

function record(t, sampler, command) {
  return sandbox(t).record(command, { options: wallOptions(sampler) });
}

// The sample records, each { time, thread, count, state, call, isComplete, hasStack }.
function runsOf(profile) {
  const lines = profile.read('dump').match(/^sample .*/gm);
  return lines.map((line) => {
    const field = (name) => line.match(new RegExp(` ${name}="?(\\w*)`))[1];
    return {
      time: Number(field('time')),
      thread: field('thread'),
      count: 1 + Number(field('repeats')),
      state: STATES[field('state')] ?? field('state'),
      call: field('call'),
      isComplete: field('flags') === '0',
      hasStack: field('stack') !== '0',
    };
  });
}

const total = (runs) => runs.reduce((sum, run) => sum + run.count, 0);
const share = (runs, predicate) => (100 * total(runs.filter(predicate))) / total(runs);

// Where a runnable thread stands is an estimate, and on a loaded machine that is much of its time.
function toleranceFor(profile) {
  const active = runsOf(profile).filter((run) => run.state !== 'blocked');
  return TOLERANCE + share(active, (run) => run.state === 'runnable') / 5;
}

// A VM's start and end are no part of the halves. All of its threads that block must be whole.
function checkHalves(profile, waiting = WAITING) {
  const all = profile.stacksOfThreadsIn(WORKING);
  const waited = all.under(waiting);
  const worked = all.under(WORKING);
  assertNear((100 * waited.total) / (waited.total + worked.total), 50, toleranceFor(profile), all);
  assertStacks(waited, isWhole, { percent: 98, samples: 200 });
  // The first wait may come before a sampler that polls has seen the libraries.
  const runs = runsOf(profile).filter((run) => run.call && run.hasStack);
  const read = runs.filter((run) => run.time > runs[0].time + FIRST_WAIT_NS);
  assertAtLeast(
    share(read, (run) => run.isComplete),
    99,
    profile.stacks().filter((frames) => !isWhole(frames)),
  );
}

for (const sampler of SAMPLERS) {
  for (const [kind, call, microseconds] of [
    ['sleep', 'clock_nanosleep', 20000],
    ['epoll', 'epoll_wait', 2000],
    ['futex', 'futex', 100],
    ['pipe', 'read', 100],
  ]) {
    test(`${sampler}: waits of ${microseconds} us in ${call} have their half`, (t) => {
      const profile = record(t, sampler, waits(`half ${kind} ${microseconds} 1.5`));
      checkHalves(profile);
      const main = runsOf(profile).filter((run) => run.thread === '1');
      assertAtLeast(total(main), 0.9 * 1.5 * RATE);
      const named = main.filter((run) => run.call);
      assertAtLeast(
        share(named, (run) => run.call === call && run.state === 'blocked'),
        90,
      );
    });
  }

  test(`${sampler}: short waits lose nothing to long ones`, (t) => {
    const stacks = record(t, sampler, waits('mixed 1.5')).stacks();
    // A sampler that polls gives a long wait a few points too many.
    const margin = TOLERANCE + (sampler === 'suspend' ? 3 : 0);
    assertNear(stacks.share('one_long_wait'), 50, margin, stacks);
    assertAtLeast(stacks.share('many_short_waits'), 35, stacks);
  });

  test(`${sampler}: threads on one processor are runnable while they take turns`, (t) => {
    const profile = record(t, sampler, waits('crowd 4 1'));
    const crowd = runsOf(profile).filter((run) => run.thread !== '1');
    assertAtLeast(total(crowd), 0.85 * 4 * RATE);
    assertAtLeast(
      share(crowd, (run) => run.state === 'runnable'),
      70,
    );
    assertAtLeast(profile.stacks().under('competing').total, 0.8 * total(crowd), profile.stacks());
  });

  test(`${sampler}: time in the kernel is counted, in a child too`, (t) => {
    const runs = runsOf(record(t, sampler, waits('fork kernel 0.5')));
    const child = runs.filter((run) => run.thread !== '1');
    const parent = runs.filter((run) => run.thread === '1');
    assertAtLeast(total(child), 0.9 * 0.5 * RATE);
    assertAtMost(total(child), 1.1 * total(parent));
    assertAtMost(
      share(child, (run) => run.state === 'blocked'),
      sampler === 'perf' ? 10 : 30,
    );
  });

  test(`${sampler}: a thousand blocked threads are seen, never woken, in few bytes`, async (t) => {
    const box = sandbox(t);
    const job = box.start(waits('idle 1000 say ready rest 600'));
    await job.printed(/^ready/m);
    const tasks = `/proc/${job.pid}/task`;
    const ofEach = (file) =>
      fs.readdirSync(tasks).map((tid) => fs.readFileSync(`${tasks}/${tid}/${file}`, 'utf8'));
    await waitUntil(() => ofEach('syscall').every((line) => /^\d/.test(line)));
    const before = ofEach('schedstat');
    const profile = box.attach(job.pid, [...wallOptions(sampler), '--duration', '1s']);
    assert(!job.ended, job.stderr);
    // To let go of a thread, ptrace may have to stop it.
    if (sampler === 'perf') assert.deepEqual(ofEach('schedstat'), before);

    const expected = (1001 * RATE * profile.json().header.duration_ns) / 1e9;
    assertNear(profile.stacks().total / expected, 1, 0.2);
    assertAtLeast(profile.share('start_thread', 'idling', 'epoll_wait'), 95, profile.stacks());
    assertAtMost(fs.statSync(profile.file).size, expected / 10);
  });
}

test('the samples of an idle thread are written as it waits, without a gap', (t) => {
  const runs = runsOf(record(t, 'perf', waits('rest 1.2'))).filter((run) => run.count > 20);
  assertAtLeast(runs.length, 2);
  assertAtMost(runs.length, 12);
  const period = (runs[1].time - runs[0].time) / runs[0].count;
  assertNear(period, 1e9 / RATE, 1);
});

for (const flags of [['-fno-omit-frame-pointer'], ['-m32'], ['-m32', '-fno-omit-frame-pointer']]) {
  test(`a blocked stack is whole with ${flags.join(' ')}`, (t) => {
    const profile = record(t, 'perf', waits('half futex 20000 0.6', flags));
    assertStacks(profile.stacks().under('by_futex'), (frames) =>
      /^_start;.*;main;.*half;waiting;by_futex/.test(frames.join(';')),
    );
    assert(runsOf(profile).some((run) => run.call === 'futex'));
  });
}

test('a blocked frame of varying size is truncated, and not left by a stale address', (t) => {
  const profile = record(t, 'perf', waits('varying 256 0.3'));
  const stacks = profile.stacks().under('varying', 'syscall');
  assertStacks(stacks, (frames) => frames.join(';') === '[truncated];varying;syscall', {
    percent: 90,
  });
  assert.equal(profile.problems(/varying size/).length, 1);
});

// The recorder misses waits while it first reads node, so the script starts once it has seen one.
async function recordScript(t, sampler, node, script) {
  const box = sandbox(t);
  const command = [node.path, program('waits.js'), ...words(script)];
  const job = box.startJitsight(['record', ...wallOptions(sampler), '--', ...command]);
  const isReading = () =>
    / thread=1 .* repeats=\d\d.* call="read"/.test(box.jitsight(['dump']).stdout);
  await waitUntil(() => job.ended || isReading());
  job.stdin.end();
  const run = await job.finished();
  assert.equal(run.status, 0, run.stderr);
  return box.profile();
}

for (const node of vms('node')) {
  test(`${node.name}: the event loop has its half`, { skip: node.skip }, async (t) => {
    checkHalves(await recordScript(t, 'perf', node, 'loop 10 1.2'), /^epoll_p?wait/);
  });

  test(`${node.name}: a waiting function has its half`, { skip: node.skip }, async (t) => {
    const sampler = node.name === 'node20' ? 'suspend' : 'perf';
    checkHalves(await recordScript(t, sampler, node, 'futex 5 1.2'));
  });
}

for (const [version, sampler, ...script] of [
  [8, 'perf', 'pipe', '2000'],
  [11, 'perf', 'epoll', '5000'],
  [17, 'suspend', 'sleep', '10000'],
  [21, 'perf', 'futex', '200'],
  [25, 'perf', 'sleep', '10000'],
]) {
  for (const jdk of jdks(version)) {
    test(`${jdk.name}, ${sampler}: ${script[0]} has its half`, { skip: jdk.skip }, (t) => {
      checkHalves(record(t, sampler, javaCommand(jdk, 'Waits', [], [...script, '1.2'])));
    });
  }
}

const PROGRAMS = {
  dotnet: (dotnet) => buildCSharp(dotnet, 'Waits.cs'),
  python: () => program('waits.py'),
};

for (const [family, prepare] of Object.entries(PROGRAMS)) {
  for (const vm of vms(family)) {
    test(`${vm.name}: a waiting function has its half`, { skip: vm.skip }, (t) => {
      checkHalves(record(t, 'perf', [vm.path, prepare(vm), '1']));
    });
  }
}
