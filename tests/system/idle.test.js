// The recorder uses no processor while it has nothing to do, and misses nothing by it.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { buildNative, sandbox, waitUntil, words } = require('./harness');

// Longer than the recorder ever waits while it is awake.
const QUIET_MS = 500;

function waitsOf(pid) {
  return fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^voluntary.*$/m)[0];
}

function fallsAsleep(pid) {
  let [waits, since] = ['', 0];
  return waitUntil(() => {
    const now = waitsOf(pid);
    if (now !== waits) [waits, since] = [now, Date.now()];
    return Date.now() - since > QUIET_MS;
  }, 'the recorder to stop waking');
}

test('the recorder sleeps while the program does, and a short burst is written', async (t) => {
  const box = sandbox(t);
  // Too few samples for the ring to wake the recorder, and no other news.
  const steps = words('idle say ready wait second 0.02 say done wait');
  const recorder = box.startJitsight(['record', '--', buildNative('tasks.c'), ...steps]);
  await recorder.printed(/ready/);
  await fallsAsleep(recorder.pid);
  const size = () => fs.statSync(box.path('profile.jitsight')).size;
  const before = size();
  recorder.stdin.write('\n');
  await recorder.printed(/done/);
  await waitUntil(() => size() > before, 'the burst to be written');
  recorder.stdin.end();
  assert.equal((await recorder.finished()).status, 0, recorder.stderr);
  const stacks = box.profile().stacks();
  assert(stacks.under('_start', 'main', 'second').total > 0, `${stacks}`);
});

test('an order waits for a free descriptor, and the recorder does not spin', async (t) => {
  const box = sandbox(t);
  const steps = words('say ready wait');
  const recorder = box.startJitsight(['record', '--', buildNative('tasks.c'), ...steps]);
  const limit = (files) =>
    assert.equal(box.run(['prlimit', `--pid=${recorder.pid}`, `--nofile=${files}:`]).status, 0);
  await recorder.printed(/ready/);
  const enough = fs.readdirSync(`/proc/${recorder.pid}/fd`).length + 50;
  limit(5);
  const order = box.startJitsight(['control', 'stop', '-p', `${recorder.pid}`]);
  await waitUntil(() => box.jitsight(['dump']).stdout.includes('had to wait'), 'the note');
  const state = () => fs.readFileSync(`/proc/${recorder.pid}/stat`, 'utf8').split(' ')[2];
  await waitUntil(() => state() === 'S', 'the recorder to wait');
  limit(enough);
  assert.equal((await order.finished()).status, 0, order.stderr);
  recorder.stdin.end();
  assert.equal((await recorder.finished()).status, 0, recorder.stderr);
});
