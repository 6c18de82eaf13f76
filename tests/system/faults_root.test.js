// Root records another user's process, which has prepared its files for that.
'use strict';

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertFailure,
  buildNative,
  runTool,
  sandbox,
  steadyCommand,
  vm,
  words,
} = require('./harness');

const AS_ROOT = { root: true };

test("another user's FIFO or link in the output's place gets nothing", NEEDS_ROOT, async (t) => {
  const box = sandbox(t);
  const job = box.start([buildNative('tasks.c'), ...words('say ready wait')]);
  await job.printed(/ready/);
  runTool('mkfifo', ['-m', '600', box.path('roots')]);
  box.run(['sh', '-c', 'mkfifo fifo && ln -s roots link']);
  for (const output of ['fifo', 'link']) {
    const reader = fs.openSync(box.path(output), fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    t.after(() => fs.closeSync(reader));
    const run = box.jitsight(words(`record -p ${job.pid} --duration 10ms -o ${output}`), AS_ROOT);
    assertFailure(run, 1, /another user's/);
    assert.equal(fs.readSync(reader, Buffer.alloc(1)), 0);
  }
});

test("root's scratch folder is not in another user's TMPDIR", NEEDS_ROOT, (t) => {
  const box = sandbox(t);
  const list = () => box.jitsight([...words('record -q -- ls'), box.tmp], AS_ROOT).stdout;
  assert.equal(list(), '');
  fs.chownSync(box.tmp, 0, 0);
  assert.match(list(), /^jitsight-/);
});

test(
  "root does not connect to another's socket in the place of .NET's",
  { skip: NEEDS_ROOT.skip || vm('dotnet10').skip },
  async (t) => {
    const box = sandbox(t);
    const job = box.start(steadyCommand('dotnet10'));
    await job.printed(/sum/);
    const name = fs.readdirSync(box.tmp).find((entry) => entry.startsWith('dotnet-diagnostic'));
    let connections = 0;
    const server = net.createServer((client) => {
      connections++;
      client.destroy();
    });
    t.after(() => server.close());
    await once(server.listen(box.path('socket')), 'listening');
    fs.renameSync(box.path('socket'), path.join(box.tmp, name));
    const recorder = box.startJitsight(words(`record -p ${job.pid} --duration 200ms`), AS_ROOT);
    assert.equal((await recorder.finished()).status, 0, recorder.stderr);
    assert.equal(connections, 0);
    assert.notEqual(box.profile().problems(/another user has its diagnostics socket/).length, 0);
  },
);
