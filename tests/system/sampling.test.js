// Rates, events and the kernel's limits.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  NOBODY,
  assertAtLeast,
  assertFailure,
  assertNear,
  assertStacks,
  buildNative,
  isRoot,
  sandbox,
  words,
} = require('./harness');

const tasks = buildNative('tasks.c');
const HARDWARE_EVENTS = words(
  'cycles instructions cache-misses cache-references branches branch-misses',
);

const hasCounters = fs
  .readdirSync('/sys/bus/event_source/devices')
  .some((device) => /^cpu(_core)?$/.test(device));
const hidesKernel = Number(fs.readFileSync('/proc/sys/kernel/perf_event_paranoid', 'utf8')) >= 2;

for (const [options, rate] of [
  ['', 997],
  ['-F 200', 200],
  ['--interval 250us', 4000],
]) {
  test(`'${options}' takes ${rate} samples a second`, (t) => {
    const { quality, sample } = sandbox(t)
      .record([tasks, 'first', '0.5'], { options: words(options) })
      .json();
    assert.equal(sample.event, 'cpu');
    assertNear(sample.total + quality.lost, rate / 2, rate / 8);
  });
}

test('at one sample in 25 µs, stacks are whole and what is missing is counted', (t) => {
  const profile = sandbox(t).record([tasks, 'first', '0.5'], { options: ['--interval', '25us'] });
  const { quality, sample } = profile.json();
  assertAtLeast(sample.total + quality.lost + quality.throttled, 10000);
  assertStacks(profile.stacks().under('first'), (frames) => frames[0] === '_start', {
    percent: 99,
    samples: 2000,
  });
});

test('--stack-size is what each sample copies', (t) => {
  const profile = sandbox(t).record([tasks, 'first', '0.1'], { options: ['--stack-size', '12K'] });
  assert.match(profile.read('dump'), /stack_size=12288\b/);
});

test('page faults fall on the function that touches new memory', (t) => {
  const profile = sandbox(t).record([tasks, ...words('first 0.2 touch 100000')], {
    options: ['--event', 'page-faults'],
  });
  assert.equal(profile.json().sample.event, 'page-faults');
  const stacks = profile.stacks();
  assertAtLeast(stacks.under('main', 'touch_pages').total, 20, stacks);
  assertAtLeast(stacks.under('touch_pages').total, 10 * stacks.under('first').total, stacks);
});

test(
  'without counters, each hardware event says so and names another',
  { skip: hasCounters && 'this machine has counters' },
  (t) => {
    const box = sandbox(t);
    for (const event of HARDWARE_EVENTS) {
      const result = box.jitsight(['record', '--event', event, '--', 'echo', 'ran']);
      assertFailure(result, 125, new RegExp(event), /hardware counters/, /--event cpu/);
    }
    assert.deepEqual(box.files(), []);
  },
);

test(
  'with counters, hardware events are sampled',
  { skip: !hasCounters && 'this machine has no counters' },
  (t) => {
    for (const event of ['cycles', 'instructions', 'branches']) {
      const profile = sandbox(t).record([tasks, 'first', '0.3'], { options: ['--event', event] });
      assert.equal(profile.json().sample.event, event);
      assertAtLeast(profile.share('main', 'first'), 50, profile.stacks());
    }
  },
);

test('with no locked memory to spare, the rings shrink and recording works', (t) => {
  const box = sandbox(t);
  fs.chmodSync(box.dir, 0o777);
  // The kernel's own small allowance is shared by all of a user's recorders, so be another user.
  const alone = isRoot
    ? words(`setpriv --reuid=${NOBODY - 1} --regid=${NOBODY} --clear-groups`)
    : [];
  const profile = box.record([tasks, 'first', '0.4'], {
    root: true,
    wrapper: ['prlimit', '--memlock=0', ...alone],
  });
  assertAtLeast(profile.stacks().under('_start', 'main', 'first').total, 50, profile.stacks());
});

test('samples that arrive while the recorder is stopped are kept or counted as lost', async (t) => {
  const box = sandbox(t);
  const recorder = box.startJitsight([
    'record',
    '-F',
    '10000',
    '--',
    tasks,
    ...words('say ready wait first 1 say done wait sleep 0.3 second 0.1'),
  ]);
  await recorder.printed(/ready/);
  recorder.signal('SIGSTOP');
  recorder.stdin.write('\n');
  await recorder.printed(/done/);
  recorder.signal('SIGCONT');
  recorder.stdin.end();
  assert.equal((await recorder.finished()).status, 0, recorder.stderr);
  const profile = box.profile();
  const { quality, sample } = profile.json();
  assertAtLeast(quality.lost, 1000);
  assertNear(sample.total + quality.lost, 11000, 3000);
  assert.match(quality.problems.find((problem) => problem.kind === 'lost').fix, /-F/);
  assert.match(recorder.stderr, /lost/);
  assertAtLeast(profile.stacks().under('_start', 'main', 'second').total, 100, profile.stacks());
});

test('root sees kernel frames below the function that made the call', NEEDS_ROOT, (t) => {
  const profile = sandbox(t).record([tasks, 'read', '0.4'], { root: true });
  assertAtLeast(profile.share('_start', 'main', 'read_zeros', /sys_read/), 70, profile.stacks());
});

test(
  'others are told how much time the kernel took unseen',
  { skip: !hidesKernel && 'every user may sample this kernel' },
  (t) => {
    const profile = sandbox(t).record([tasks, ...words('first 0.1 read 0.6')]);
    assertNear(profile.json().quality.unseen_kernel_ns, 0.6e9, 0.25e9);
    assert.match(profile.text('--sections', 'quality'), /kernel took \d[^]*perf_event_paranoid/);
  },
);
