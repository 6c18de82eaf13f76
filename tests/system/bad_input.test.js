// Each failure is one line with the cause and the fix, and costs no earlier recording.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_NAMESPACES,
  NEEDS_ROOT,
  assertAtLeast,
  assertAtMost,
  assertFailure,
  buildNative,
  sandbox,
  words,
} = require('./harness');

const tasks = buildNative('tasks.c');
const deny = buildNative('deny.c');
const PERF_EVENT_OPEN = '298';
const PROCESS_VM_READV = '310';
const READERS = ['report', 'dump', 'export --to folded'].map(words);
const CAUSE_AND_FIX = /^jitsight: .+\. [A-Z].+\n$/;
// Where docs/format.md puts the format's version.
const VERSION_OFFSET = 8;

function assertRefused(box, args, { status, pattern, ...options }) {
  const earlier = { 'profile.jitsight': 'the last one', 'profile.jitsight.old': 'the one before' };
  for (const [name, contents] of Object.entries(earlier)) box.write(name, contents);
  const before = box.files();
  assertFailure(box.jitsight(['record', ...args], options), status, CAUSE_AND_FIX, pattern);
  assert.deepEqual(box.files(), before);
  for (const [name, contents] of Object.entries(earlier)) {
    assert.equal(fs.readFileSync(box.path(name), 'utf8'), contents);
  }
}

test('a command that does not exist', (t) => {
  assertRefused(sandbox(t), ['--', 'no-such-command'], { status: 127, pattern: /no-such-command/ });
});

test('a command that may not be run', (t) => {
  const box = sandbox(t);
  assertRefused(box, ['--', box.write('notes', '')], { status: 126, pattern: /notes/ });
});

test('a process that has ended', (t) => {
  const box = sandbox(t);
  const pid = `${box.run(['true']).pid}`;
  assertRefused(box, ['-p', pid], { status: 1, pattern: new RegExp(pid) });
});

test("another user's process", NEEDS_ROOT, (t) => {
  const box = sandbox(t);
  const { pid } = box.start([tasks, 'wait'], { root: true });
  assertRefused(box, ['-p', `${pid}`], { status: 1, pattern: /root|sudo|user/ });
});

test('perf_event_open denied by a filter', (t) => {
  const box = sandbox(t);
  const wrapper = [deny, PERF_EVENT_OPEN];
  const args = words('--sampler perf -- echo ran');
  assertRefused(box, args, { wrapper, status: 125, pattern: /seccomp/ });
  assert.match(box.jitsight(['doctor'], { wrapper }).stdout, /seccomp/);
});

test('where memory may not be read, shallow stacks are still whole', (t) => {
  const profile = sandbox(t).record([tasks, 'first', '0.1'], { wrapper: [deny, PROCESS_VM_READV] });
  assertAtLeast(profile.share('_start', 'main', 'first'), 80, profile.stacks());
});

for (const output of ['missing/out', '../out', '.']) {
  test(`an output that cannot be written: ${output}`, (t) => {
    const box = sandbox(t);
    fs.chmodSync(box.home, 0o555);
    assertRefused(box, ['-o', output, ...words('-- echo ran')], { status: 125, pattern: /-o\b/ });
  });
}

test('a wrong call exits with 2 and names what is wrong', (t) => {
  const box = sandbox(t);
  const calls = {
    reprot: /report/,
    'report --treee': /--tree/,
    'report --by colour': /colour/,
    'report --sections nothing': /nothing/,
    'report --time soon': /soon/,
    'export --to scroll': /folded/,
    record: /command/i,
    'record -p many': /many/,
  };
  for (const [call, pattern] of Object.entries(calls)) {
    assertFailure(box.jitsight(words(call)), 2, pattern);
  }
});

test('record runs nothing after a wrong option', (t) => {
  const box = sandbox(t);
  for (const option of [
    '-F 0',
    '--interval 1us',
    '--duration soon',
    '--event luck',
    '--stack-size 1G',
  ]) {
    const result = box.jitsight(words(`record ${option} -- echo ran`));
    assertFailure(result, result.status === 2 ? 2 : 125, CAUSE_AND_FIX);
  }
  assert.deepEqual(box.files(), []);
});

test('a file that is missing or is no profile', (t) => {
  const box = sandbox(t);
  box.write('empty', '');
  fs.mkdirSync(box.path('folder'));
  for (const file of ['missing', 'empty', 'folder', tasks]) {
    for (const reader of READERS) {
      assertFailure(box.jitsight([...reader, file]), 1, CAUSE_AND_FIX, new RegExp(file));
    }
  }
});

test('a recording of a newer format', (t) => {
  const box = sandbox(t);
  const bytes = fs.readFileSync(box.record(['true']).file);
  bytes[VERSION_OFFSET] += 100;
  box.write('future', bytes);
  for (const reader of READERS) {
    assertFailure(box.jitsight([...reader, 'future']), 1, CAUSE_AND_FIX, /newer/);
  }
});

test('a cut-off recording opens, with a warning', (t) => {
  const box = sandbox(t);
  const whole = box.record([tasks, ...words('first 0.2 sleep 1.5 second 0.1')]);
  box.write('cut', fs.readFileSync(whole.file).subarray(0, -5));
  for (const reader of READERS) {
    const { status, stderr } = box.jitsight([...reader, 'cut']);
    assert.equal(status, 0);
    assert.match(stderr, /^jitsight: .*cut.*\n$/);
  }
  assertAtLeast(box.profile('cut').stacks().under('main', 'first').total, 100);
});

// A calm start, and then more samples than the disk can hold.
const FILLS_DISK = [
  '--interval',
  '100us',
  '--',
  tasks,
  ...words('first 0.03 sleep 1.5 second 3 say done'),
];
const DISK_BYTES = 32768;

function assertKeptWhatFitted(box, run, cause) {
  assert.match(run.stdout, /^done/);
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.stderr, cause);
  assertAtMost(fs.statSync(box.path('profile.jitsight')).size, DISK_BYTES);
  assertAtLeast(box.profile().stacks().under('main', 'first').total, 50);
}

test('a limit on file size stops the recording and lets the program run on', (t) => {
  const box = sandbox(t);
  const run = box.jitsight(['record', ...FILLS_DISK], {
    wrapper: ['prlimit', `--fsize=${DISK_BYTES}`],
  });
  assertKeptWhatFitted(box, run, /File too large/);
});

test('so does a full disk', NEEDS_NAMESPACES, (t) => {
  const box = sandbox(t);
  const mount = `mkdir disk && mount -t tmpfs -o size=${DISK_BYTES} none disk`;
  const script = `${mount} && "$@" && cp disk/* .`;
  const run = box.jitsight(['record', '-o', 'disk/profile.jitsight', ...FILLS_DISK], {
    wrapper: [...words('unshare --map-root-user --mount sh -c'), script, 'sh'],
  });
  assertKeptWhatFitted(box, run, /No space left/);
});

test('a report that cannot be written fails', (t) => {
  const box = sandbox(t);
  box.record([tasks, 'first', '0.05']);
  for (const reader of READERS) {
    const result = box.jitsight(reader, { wrapper: ['sh', '-c', '"$@" >/dev/full', 'sh'] });
    assertFailure(result, 1, /No space left/);
  }
});
