// The program behaves as it does without us, and we leave nothing but the recording.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  assertAtLeast,
  buildNative,
  jitsightPath,
  sandbox,
  waitUntil,
  words,
} = require('./harness');

const tasks = buildNative('tasks.c');
const QUIET = { options: ['-q'] };
const ESCAPE = '\x1b';

function onTerminal(command) {
  return [
    'script',
    '--quiet',
    '--return',
    '--command',
    `stty rows 24 cols 100; ${command}`,
    '/dev/null',
  ];
}

test("the standard streams and the arguments are the program's own", (t) => {
  const script = 'cat; printf "[%s]" "$@"; echo complaint >&2';
  const { run } = sandbox(t).record(['sh', '-c', script, 'sh', 'a b', '', '-o'], {
    ...QUIET,
    input: 'typed\n',
  });
  assert.equal(run.stdout, 'typed\n[a b][][-o]');
  assert.equal(run.stderr, 'complaint\n');
});

test('record exits as the program did', (t) => {
  const box = sandbox(t);
  box.record(['sh', '-c', 'exit 42'], { status: 42 });
  box.record(['sh', '-c', 'kill -USR1 $$'], { status: 128 + 10 });
  const killed = box.record(['sh', '-c', `${tasks} first 0.1; kill -KILL $$`], { status: 128 + 9 });
  assertAtLeast(killed.share('main', 'first'), 80);
});

test('signal masks, limits and descriptors are as without us', (t) => {
  const box = sandbox(t);
  const wrapper = words('env --ignore-signal=HUP --block-signal=USR2 prlimit --nofile=200:2000');
  for (const probe of [
    'grep ^Sig[BI] /proc/self/status',
    'cat /proc/self/limits',
    'ls /proc/self/fd',
  ]) {
    assert.equal(
      box.record(words(probe), { wrapper }).run.stdout,
      box.run([...wrapper, ...words(probe)]).stdout,
    );
  }
});

test("the user's variables reach the program", (t) => {
  const env = { MINE: 'a b', NODE_OPTIONS: '--no-warnings' };
  const { stdout } = sandbox(t).record(['env'], { env }).run;
  assert.match(stdout, /^MINE=a b$/m);
  assert.match(stdout, /^NODE_OPTIONS=.*--no-warnings/m);
});

test('Ctrl-C ends the program, and the recording is whole', async (t) => {
  const box = sandbox(t);
  const recorder = box.startJitsight(['record', '--', tasks, ...words('first 0.1 say ready wait')]);
  await recorder.printed(/ready/);
  recorder.signalGroup('SIGINT');
  assert.equal((await recorder.finished()).status, 128 + 2, recorder.stderr);
  assertAtLeast(box.profile().share('main', 'first'), 80);
  assert.equal(box.jitsight(['report']).stderr, '');
});

test('a signal sent to the recorder reaches the program, which may handle it', async (t) => {
  const box = sandbox(t);
  const script = 'trap "echo caught; exit 7" TERM; echo ready; while :; do sleep 0.05; done';
  const recorder = box.startJitsight(['record', '--', 'sh', '-c', script]);
  await recorder.printed(/ready/);
  recorder.signal('SIGTERM');
  const { status, stdout } = await recorder.finished();
  assert.deepEqual({ status, stdout }, { status: 7, stdout: 'ready\ncaught\n' });
});

test('if the recorder is killed, the program runs on and the file opens', async (t) => {
  const box = sandbox(t);
  const recorder = box.startJitsight([
    'record',
    '--',
    tasks,
    ...words('first 0.2 say ready wait say done'),
  ]);
  await recorder.printed(/ready/);
  await waitUntil(() => /;first;/.test(box.jitsight(words('export --to folded')).stdout));
  recorder.signal('SIGKILL');
  recorder.stdin.end();
  await recorder.printed(/done/);
  assert.match(box.jitsight(['report']).stderr, /^jitsight: /);
});

test('on a terminal the program keeps it, and a status line shows', (t) => {
  const box = sandbox(t);
  const probe = box.write('probe', `test -t 0 -a -t 1 -a -t 2 && echo on >/dev/tty; sleep 1.5`);
  const { status, stdout } = box.run(onTerminal(`${jitsightPath()} record -- sh ${probe}`), {
    env: { TERM: 'xterm' },
  });
  assert.equal(status, 0, stdout);
  assert.match(stdout, /on\r\n/);
  assert.match(stdout, /recording, [\d.]+ s, [\d,]+ samples/);
});

test('colour appears only on a terminal, and never with NO_COLOR', (t) => {
  const box = sandbox(t);
  const env = { TERM: 'xterm' };
  const { run } = box.record([tasks, 'first', '0.05'], { env });
  const report = onTerminal(`${jitsightPath()} report`);
  assert(box.run(report, { env }).stdout.includes(ESCAPE));
  assert(!box.run(report, { env: { ...env, NO_COLOR: '1' } }).stdout.includes(ESCAPE));
  assert(!(run.stderr + box.jitsight(['report'], { env }).stdout).includes(ESCAPE));
});

test('the recording is private, and is all that is left', (t) => {
  const box = sandbox(t);
  const profile = box.record([tasks, ...words('first 0.05 say pid')]);
  assert.deepEqual(box.files(), ['profile.jitsight']);
  assert.equal(fs.statSync(profile.file).mode & 0o777, 0o600);
  const pid = new RegExp(`-${profile.run.stdout.match(/\d+/)[0]}\\b`);
  assert.deepEqual(
    fs.readdirSync('/tmp').filter((name) => pid.test(name)),
    [],
  );
});

test('an earlier recording is kept as FILE.old', (t) => {
  const box = sandbox(t);
  for (const step of ['first', 'second'])
    box.record([tasks, step, '0.05'], { options: ['-o', 'out'] });
  assert.deepEqual(box.files(), ['out', 'out.old']);
  assertAtLeast(box.profile('out.old').share('first'), 50);
  assertAtLeast(box.profile('out').share('second'), 50);
});

test('recording works from a read-only directory', (t) => {
  const box = sandbox(t);
  fs.chmodSync(box.dir, 0o555);
  const profile = box.record([tasks, 'first', '0.1'], { options: ['-o', `${box.tmp}/out`] });
  assertAtLeast(profile.share('main', 'first'), 80);
  assert.deepEqual(box.files(), ['tmp/out']);
});
