// What the recorder does about --trace, --gc-first and heap shots, whatever the VM.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast, assertFailure, buildNative, sandbox, vm, waitUntil, words,
} = require('./harness');

const tasks = (script) => [buildNative('tasks.c'), ...words(script)];

test('a wrong list runs nothing', (t) => {
  const box = sandbox(t);
  for (const [list, message] of [
    ['allocs', /'allocs'.*heapshot/],
    ['alloc=3', /'3'/],
    ['monitor=2', /no value/],
    ['call=/(/', /regular expression/],
    ['alloc,', /''/],
  ]) {
    assertFailure(box.jitsight(['record', '--trace', list, '--', 'touch', 'ran']), 2, message);
  }
  assert.deepEqual(box.files(), []);
});

for (const [name, list, message] of [
  ['node20', 'malloc,monitor', /Node cannot give --trace monitor\. It can give: malloc/],
  ['dotnet10', 'exception,heapshot', /cannot give --trace heapshot\./],
  ['jdk17', 'alloc=all,call=/a,b/', /cannot give --trace alloc=all,call\. It can give: alloc,/],
]) {
  test(`${name} is not run for what it cannot give`, { skip: vm(name).skip }, (t) => {
    const box = sandbox(t);
    const run = box.jitsight(['record', '--trace', list, '--', vm(name).path, '--version']);
    assertFailure(run, 125, message);
    assert.deepEqual(box.files(), []);
  });
}

test('a program that may start a VM runs, after a warning', (t) => {
  const { run } = sandbox(t).record(['echo', 'ran'], { options: words('-q --trace exception') });
  assert.equal(run.stdout, 'ran\n');
  assert.match(run.stderr, /'echo' is no VM/);
});

test('an attach says what it cannot trace, or ask for', async (t) => {
  const box = sandbox(t);
  const job = box.start(['cat']);
  const attach = (options) => ['record', '-q', '-p', `${job.pid}`, ...words(options)];
  assertFailure(box.jitsight(attach('--trace malloc')), 1, /when the program starts/);
  assertFailure(box.jitsight(attach('--inject --trace alloc')), 1, /without a VM cannot/);

  const recorder = box.startJitsight(attach('--gc-first'));
  await waitUntil(() => box.hasRecording());
  assertFailure(box.jitsight(['control', 'heapshot', '-p', `${recorder.pid}`]), 1, /heap shot/);
  job.stdin.end();
  await recorder.finished();
  assert.equal(box.profile().problems(/--gc-first/).length, 1);
});

test('each process has its resident memory as a counter', (t) => {
  const work = tasks('first 0.3').join(' ');
  const dump = sandbox(t).record(['sh', '-c', `${work} & ${work}; wait`]).read('dump');
  const lines = [...dump.matchAll(/process=(\d+) name="resident memory".* value=(\d+)/g)];
  assertAtLeast(new Set(lines.map(([, process]) => process)).size, 2);
  for (const [, , bytes] of lines) assert(bytes > 0 && bytes < 64 << 20, bytes);
});
