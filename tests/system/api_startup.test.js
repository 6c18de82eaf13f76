// A program that starts its own recorder: before main, or by jitsight_start.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertAtLeast,
  assertAtMost,
  buildNative,
  buildWithLibrary,
  installed,
  sandbox,
  waitUntil,
} = require('./harness');

const SAMPLES_OF_WORK = 100;
const STARTUP = { JITSIGHT_STARTUP: '1' };

const shared = () => buildWithLibrary('api_startup.c');
const linkedStatically = () => buildWithLibrary('api_startup.c', { isStatic: true });

// The recorder is nobody's child, so only its file tells that it has finished.
async function completed(box, file = 'profile.jitsight') {
  await waitUntil(() => /^end\b/m.test(box.jitsight(['dump', file]).stdout));
  return box.profile(file);
}

function assertWorked(stacks, ...names) {
  for (const name of names) assertAtLeast(stacks.under(name).total, SAMPLES_OF_WORK, stacks);
}

const WAYS = {
  shared: () => [shared(), {}],
  static: () => [linkedStatically(), { PATH: `.:/nowhere:${installed('bin')}` }],
  preloaded: () => [
    buildNative('api_startup.c', { flags: ['-DPRELOADED', `-I${installed('include')}`] }),
    { LD_PRELOAD: installed('lib/libjitsight.so') },
  ],
};

for (const [way, prepare] of Object.entries(WAYS)) {
  test(`${way}: the work before main is in the profile`, async (t) => {
    const box = sandbox(t);
    const [program, env] = prepare();
    const { status, stdout, stderr } = box.run([program, 'plain'], { env: { ...STARTUP, ...env } });
    assert.deepEqual([status, stdout, stderr], [0, 'worked\n', '']);
    assertWorked((await completed(box)).stacks(), 'before_main', 'first_part');
    assert.deepEqual(box.files(), ['profile.jitsight']);
  });
}

test('the program finds no child, signal, descriptor or thread of ours', async (t) => {
  const box = sandbox(t);
  const command = ['env', '--block-signal=CHLD', shared(), 'looks_around'];
  const alone = box.run(command).stdout;
  assert.match(alone, /^signal 0\nchildren 0\n/);
  assert.equal(box.run(command, { env: STARTUP }).stdout, alone);
  await completed(box);
});

test('a pipe that the program closes gives its reader the end', async (t) => {
  const box = sandbox(t);
  const script = '"$0" closes_streams 2>&1 3>&1 | { cat; echo closed; }';
  const job = box.start(['sh', '-c', `exec 4<&0; { ${script}; } <&4`, shared()], { env: STARTUP });
  await job.printed(/^closed$/m);
  job.stdin.end();
  await job.finished();
  await completed(box);
});

test("a child is in its parent's file, and starts no recorder", async (t) => {
  const box = sandbox(t);
  const env = { ...STARTUP, JITSIGHT_OUTPUT: 'of %p.jitsight' };
  const { pid, stderr } = box.run([shared(), 'parent'], { env });
  const file = `of ${pid}.jitsight`;
  assertWorked((await completed(box, file)).stacks(), 'in_child');
  assert.deepEqual([stderr, box.files()], ['', [file]]);
});

const FAILURES = {
  'a wrong option': [shared, { JITSIGHT_OPTIONS: '-F 99 --no-such' }, /--no-such/],
  'a missing folder': [shared, { JITSIGHT_OUTPUT: 'nowhere/file' }, /nowhere/],
  'a missing recorder': [linkedStatically, {}, /not found.*JITSIGHT_PROGRAM/],
  'a recorder that just ends': [shared, { JITSIGHT_PROGRAM: '/bin/false' }, /without a word/],
};

for (const [failure, [program, env, pattern]] of Object.entries(FAILURES)) {
  test(`${failure} is one line, and the program runs on`, (t) => {
    const box = sandbox(t);
    const run = box.run([program(), 'plain'], { env: { ...STARTUP, ...env } });
    assert.deepEqual([run.status, run.stdout, box.files()], [0, 'worked\n', []]);
    assert.match(run.stderr, /^jitsight: [^\n]+\n$/);
    assert.match(run.stderr, pattern);
  });
}

test('under jitsight record, no second recorder is started', (t) => {
  const box = sandbox(t);
  const profile = box.record(['env', 'JITSIGHT_STARTUP=1', shared(), 'plain']);
  assert.match(profile.run.stderr, /has one already/);
  assert.deepEqual(box.files(), ['profile.jitsight']);
});

test('a setuid program ignores the variables', NEEDS_ROOT, (t) => {
  const box = sandbox(t);
  fs.copyFileSync(linkedStatically(), box.path('setuid'));
  fs.chownSync(box.path('setuid'), 1, 1);
  fs.chmodSync(box.path('setuid'), 0o4755);
  const { status, stderr } = box.run(['./setuid', 'plain'], { env: STARTUP });
  // Were they heeded, it would say that it finds no recorder.
  assert.deepEqual([status, stderr], [0, '']);
});

test('jitsight_start starts a recorder if there is none', async (t) => {
  const box = sandbox(t);
  const { pid, stdout, stderr } = box.run([shared(), 'starts_itself']);
  assert.deepEqual([stdout, stderr], ['0 0\n', '']);
  const stacks = (await completed(box, `own-${pid}.jitsight`)).stacks();
  assertAtLeast(stacks.under('first_part').total, SAMPLES_OF_WORK / 2, stacks);
  assertAtMost(stacks.under('first_part').total, SAMPLES_OF_WORK, stacks);
  assert.equal(stacks.under(/before_main|second_part/).total, 0);
});

test('the start-up file and a later recording read as one timeline', async (t) => {
  const box = sandbox(t);
  const env = { ...STARTUP, JITSIGHT_OUTPUT: 'start.jitsight', JITSIGHT_OPTIONS: '--duration 2s' };
  const job = box.start([shared(), 'two_parts'], { env });
  const early = (await completed(box, 'start.jitsight')).stacks();
  const later = await box.attachWhenReady(job);
  const both = later.stacks('--threads', 'start.jitsight');
  assert.equal(both.total, early.total + later.stacks().total);
  assertWorked(both, 'second_part');
  assert.match(later.text('--sections', 'header'), /^Attached /);
  assert.match(later.text('--sections', 'header', 'start.jitsight'), /^Command /);
  assert.equal(new Set(both.rows.map(({ frames }) => frames.slice(0, 2).join())).size, 1);
  const first = later.stacks('start.jitsight', '--time', '0s-2s');
  assert.equal(first.under('before_main').total, early.under('before_main').total);
  assertAtLeast(first.under('before_main').total, 1);
  assert.equal(first.under('second_part').total, 0);
});
