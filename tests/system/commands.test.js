// Help, version, doctor, and the checks of record's options.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { assertFailure, buildNative, sandbox, words } = require('./harness');

const PERF_EVENT_OPEN = '298';
const PTRACE = '101';

test('--version prints one line', (t) => {
  const { status, stdout } = sandbox(t).jitsight(['--version']);
  assert.equal(status, 0);
  assert.match(stdout, /^jitsight \d+\.\d+\.\d+\n$/);
});

test('each command is in the overview, and has help with examples', (t) => {
  const box = sandbox(t);
  const overview = box.jitsight(['--help']).stdout;
  for (const command of words('record report export control dump doctor')) {
    assert.match(overview, new RegExp(`^ +${command} `, 'm'));
    const { status, stdout } = box.jitsight([command, '--help']);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`Examples[^]*jitsight ${command}`));
  }
});

test('a mistyped command gets a suggestion', (t) => {
  assertFailure(sandbox(t).jitsight(['recrod']), 2, /jitsight record/);
});

test("--help after the command is the program's", (t) => {
  const run = sandbox(t).jitsight(words('record -q -- printf x%s --help'));
  assert.equal(run.stdout, 'x--help');
});

test('a wrong option of record runs nothing and writes nothing', (t) => {
  const box = sandbox(t);
  const wrong = [
    ['-F 0', /'0'/],
    ['-F 40001', /40001/],
    ['--interval 24us', /24us/],
    ['--duration 0s', /no time/],
    ['--delay soon', /soon/],
    ['--stack-size 1M', /1M/],
    ['--event cycels', /cycles/],
    ['--duraton 1s', /--duration/],
    ['-o -', /file/],
    [`-p ${process.pid}`, /both/],
  ];
  for (const [options, pattern] of wrong) {
    assertFailure(box.jitsight(words(`record ${options} -- touch ran`)), 2, pattern);
  }
  assertFailure(box.jitsight(['record']), 2, /nothing to record/);
  assert.deepEqual(box.files(), []);
});

test('a recording into a pipe is whole, and is not read back', (t) => {
  const box = sandbox(t);
  const wrapper = ['sh', '-c', '"$0" "$@" 3>&1 | cat > profile.jitsight'];
  const run = box.jitsight(words('record -o /dev/fd/3 -- true'), { wrapper });
  assert.match(run.stderr, /^jitsight: .*no summary\.\n$/);
  assert.equal(box.profile().json().header.command, 'true');
});

test('a recording goes into a file that the shell has opened', (t) => {
  const box = sandbox(t);
  const wrapper = ['sh', '-c', '"$0" "$@" 3> profile.jitsight'];
  assert.equal(box.jitsight(words('record -o /dev/fd/3 -- true'), { wrapper }).status, 0);
  assert.equal(box.profile().json().header.command, 'true');
});

test('an output that is full from the start has a fix', (t) => {
  assertFailure(sandbox(t).jitsight(words('record -o /dev/full -- true')), 125, /space.*\. [A-Z]/);
});

test('the summary tells of a daemon that outlives the command', (t) => {
  const box = sandbox(t);
  const { stdout, stderr } = box.record(['sh', '-c', 'sleep 100 >&- 2>&- & echo $!']).run;
  process.kill(Number(stdout));
  assert.match(stderr, new RegExp(`pid ${Number(stdout)}\\) outlived`));
  assert.doesNotMatch(box.record(['sh', '-c', 'sleep 0 & wait']).run.stderr, /outlived/);
});

test('doctor passes this machine and a process of ours, and leaves no file', (t) => {
  const box = sandbox(t);
  const { pid } = box.start(words('sleep 100'));
  for (const options of [[], ['-p', `${pid}`]]) {
    const { status, stdout } = box.jitsight(['doctor', ...options]);
    assert.equal(status, 0, stdout);
    assert.match(stdout, /jitsight can record/);
  }
  assert.deepEqual(box.files(), []);
});

test('doctor fails for a process that has ended, and where sampling is denied', (t) => {
  const box = sandbox(t);
  const ended = box.jitsight(['doctor', '-p', `${box.run(['true']).pid}`]);
  assert.equal(ended.status, 1);
  assert.match(ended.stdout, /cannot record this process/);
  const wrapper = [PERF_EVENT_OPEN, PTRACE].flatMap((call) => [buildNative('deny.c'), call]);
  // The leak checker needs ptrace too.
  const denied = box.jitsight(['doctor'], { wrapper, env: { LSAN_OPTIONS: 'detect_leaks=0' } });
  assert.equal(denied.status, 1);
  assert.match(denied.stdout, /seccomp[^]*cannot record here/);
});
