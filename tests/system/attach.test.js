// An attach to several processes.
'use strict';

const assert = require('node:assert/strict');
const os = require('node:os');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertFailure,
  assertNear,
  buildNative,
  sandbox,
  startAttach,
  words,
} = require('./harness');

const SECONDS = 0.15;
const SAMPLES = SECONDS * 997;
// Above the kernel's highest.
const NO_PID = 2 ** 22 + 1;

async function startTasks(box, script, options) {
  const job = box.start([buildNative('tasks.c'), ...words(script)], options);
  await job.printed(/^ready \d+$/m);
  return job;
}

async function profileOf(box, recorder) {
  const run = await recorder.finished();
  assert.equal(run.status, 0, run.stderr);
  return box.profile(undefined, run);
}

// Neither missed nor counted twice.
function assertSampledOnce(profile, name) {
  const stacks = profile.stacks();
  assertNear(stacks.under('main', name).complete().total, SAMPLES, SAMPLES / 2, stacks);
}

for (const sampler of ['perf', 'suspend']) {
  test(`${sampler}: all pids are recorded to their end, though one is wrong`, async (t) => {
    const box = sandbox(t);
    const one = await startTasks(box, `say ready wait first ${SECONDS}`);
    const two = await startTasks(box, `say ready wait second ${SECONDS}`);
    const pids = `-p ${NO_PID},${one.pid} -p ${two.pid},${one.pid}`;
    const recorder = await startAttach(box, words(`--sampler ${sampler} ${pids}`));
    for (const job of [one, two]) {
      job.stdin.end('\n');
      assert.equal((await job.finished()).status, 0);
    }
    const profile = await profileOf(box, recorder);
    assertSampledOnce(profile, 'first');
    assertSampledOnce(profile, 'second');
    assert.match(profile.run.stderr, new RegExp(`^jitsight: there is no process ${NO_PID}\\.`));
    assert.equal(profile.problems(/there is no process/).length, 1);
    assert.match(profile.json().header.command, /wait first .* \(and 1 more process\)$/);
  });

  test(`${sampler}: --children adds those that run already, and later ones once`, async (t) => {
    const box = sandbox(t);
    const script = `fork fork say ready wait first ${SECONDS} fork second ${SECONDS}`;
    const job = await startTasks(box, script);
    const recorder = await startAttach(box, words(`--sampler ${sampler} --children -p ${job.pid}`));
    job.stdin.end('\n');
    const profile = await profileOf(box, recorder);
    assertSampledOnce(profile, 'first');
    assertSampledOnce(profile, 'second');
    assert.match(profile.json().header.command, /\(and 2 more processes\)$/);
  });
}

test('wall-clock time covers each process, and a child only with --children', async (t) => {
  const box = sandbox(t);
  const job = await startTasks(box, 'fork say ready wait');
  const waits = (options) =>
    box.attach(job.pid, words(`-e wall --duration 100ms ${options}`)).stacks()
      .under('wait_for_line').total;
  assert.equal(waits(''), 0);
  assert(waits('--children') > 0);
});

test('an attach to an idle parent points to --children', async (t) => {
  const box = sandbox(t);
  const job = await startTasks(box, 'fork say ready wait');
  job.signal('SIGSTOP');
  const run = box.jitsight(words(`record --duration 10ms -p ${job.pid}`));
  assert.match(run.stderr.replace(/\s+/g, ' '), /-F\. If its children do the work, add --children/);
});

test('a recorder that is among the descendants leaves itself out', (t) => {
  const box = sandbox(t);
  const wrapper = ['sh', '-c', '"$@" -p $$; exit $?', 'sh'];
  const run = box.jitsight(words('record --children --duration 10ms'), { wrapper });
  assert.equal(run.status, 0, run.stderr);
  assert.doesNotMatch(box.profile().json().header.command, /more process/);
});

test("a process of root's, or with too many threads, costs only itself", NEEDS_ROOT, async (t) => {
  const box = sandbox(t);
  const roots = await startTasks(box, 'say ready wait', { root: true });
  const ours = await startTasks(box, 'say ready wait');
  const crowded = await startTasks(box, `${'idle '.repeat(100)}say ready wait`);
  const pids = [roots, ours, crowded].map((job) => job.pid).join(',');
  const wrapper = ['prlimit', `--nofile=${128 + 8 * os.cpus().length}`];
  const run = box.jitsight(words(`record --duration 10ms -p ${pids}`), { wrapper });
  assert.equal(run.status, 0, run.stderr);
  const profile = box.profile();
  assert.equal(profile.problems(new RegExp(`process ${roots.pid} belongs to`)).length, 1);
  assert.equal(profile.problems(new RegExp(`threads of process ${crowded.pid}`)).length, 1);
  assert.match(profile.json().header.command, /tasks say ready wait$/);
});

test('with no process left, or a bad list, an attach fails and leaves no file', (t) => {
  const box = sandbox(t);
  assertFailure(box.jitsight(words(`record --children -p ${NO_PID},${NO_PID}`)), 1, /no process/);
  assertFailure(box.jitsight(words(`record -p ${NO_PID},`)), 2, /'' is not a process id/);
  assert.deepEqual(box.files(), []);
});
