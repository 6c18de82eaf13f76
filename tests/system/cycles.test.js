// Attaches to a busy program and leaves, again and again. `bench/run cycles` does a hundred.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const {
  IS_SANITIZED,
  STEADY_FUNCTION,
  STEADY_LINE,
  assertAtLeast,
  endAttach,
  letWork,
  sandbox,
  startAttach,
  steadyCommand,
  vm,
  waitUntil,
  words,
} = require('./harness');

const CYCLES = Number(process.env.JITSIGHT_CYCLES ?? 3);
const OLDER_VMS = IS_SANITIZED ? [] : ['node20', 'dotnet8'];
const VMS = [...OLDER_VMS, 'node26', 'dotnet10', 'python3.13', 'jdk21'];
const SECONDS = 0.08;
// A VM's own threads and descriptors come and go: .NET's compiler thread lingers for 4 s.
const SETTLING_MS = 20_000;
const FILE = 'profile.jitsight';

// The ways to leave, taken in turn. Each gives the profile, if there is one.
const LEAVINGS = [
  async (box, pid) => {
    const recorder = await startAttach(box, ['-q', '-p', `${pid}`]);
    await letWork(pid, SECONDS);
    return endAttach(box, recorder);
  },
  async (box, pid) => {
    const recorder = await startAttach(box, ['-q', '-p', `${pid}`]);
    await letWork(pid, SECONDS);
    recorder.signalGroup('SIGKILL');
    await recorder.finished();
  },
  async (box, pid) => {
    fs.rmSync(box.path(FILE));
    const run = await box.startJitsight(words(`record -p ${pid} --duration ${SECONDS}`)).finished();
    assert.equal(run.status, 0, run.stderr);
    return box.profile(FILE, run);
  },
];

function holdings(box, pid) {
  const isItsOwn = (name) => new RegExp(`(^|\\D)${pid}(\\D|$)`).test(name);
  return {
    threads: fs.readdirSync(`/proc/${pid}/task`).length,
    descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
    files:
      box.files().filter((name) => name !== FILE).length +
      fs.readdirSync('/tmp').filter(isItsOwn).length,
  };
}

async function settledHoldings(box, pid, most) {
  const exceeds = (held) => Object.keys(most).some((key) => held[key] > most[key]);
  for (const deadline = Date.now() + SETTLING_MS; ; await sleep(10)) {
    const held = holdings(box, pid);
    if (!exceeds(held)) return held;
    assert(Date.now() < deadline, `${JSON.stringify(held)} exceeds ${JSON.stringify(most)}`);
  }
}

async function printsMore(job) {
  const { length } = job.stdout;
  await waitUntil(() => job.ended || job.stdout.length > length);
  assert(!job.ended, job.stderr);
}

for (const name of VMS) {
  test(`${name}: attaching and leaving does no harm`, { skip: vm(name).skip }, async (t) => {
    const box = sandbox(t);
    const job = box.start(steadyCommand(name));
    await job.printed(/^sum .*\nsum /m);
    const before = holdings(box, job.pid);
    let first;
    let named = 0;
    for (let cycle = 0; cycle < CYCLES; cycle++) {
      const profile = await LEAVINGS[cycle % LEAVINGS.length](box, job.pid);
      named += profile?.stacks().under(STEADY_FUNCTION).total ?? 0;
      await printsMore(job);
      first ??= holdings(box, job.pid);
    }
    const last = await settledHoldings(box, job.pid, first);
    assert.equal(last.files, before.files);
    assert.deepEqual(new Set(job.stdout.split('\n').slice(0, -1)), new Set([STEADY_LINE]));
    assert.equal(job.stderr, '');
    assertAtLeast(named, CYCLES, 'samples in the busy function');
    for (const key of Object.keys(last)) {
      const counts = [before, first, last].map((held) => held[key]).join(', ');
      t.diagnostic(`${key} after 0, 1 and ${CYCLES} cycles: ${counts}`);
    }
  });
}
