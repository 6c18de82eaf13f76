// Which threads and processes are followed, and when.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertAtMost,
  assertNear,
  assertStacks,
  buildNative,
  sandbox,
  waitUntil,
  words,
} = require('./harness');

const tasks = buildNative('tasks.c');

// At the default rate, a second of CPU is about a thousand samples.
function assertSeconds(stacks, seconds) {
  assertNear(stacks.complete().total, seconds * 1000, seconds * 300, stacks);
}

async function startTasks(box, script) {
  const target = box.start([tasks, ...words(script)]);
  await target.printed(/ready/);
  return target;
}

test('every thread is sampled from its root, also after the main thread has gone', (t) => {
  const profile = sandbox(t).record([tasks, ...words('thread one 0.2 thread two 0.4 leave')]);
  const stacks = profile.stacks().under('thread_main', 'in_thread');
  assertSeconds(stacks, 0.6);
  assertStacks(stacks, (frames) => /clone|^libc\.so\.6\+0x/.test(frames[0]));
  assertSeconds(profile.stacks('--thread', 'one'), 0.2);
  assertSeconds(profile.stacks('--threads').under(/\btwo\b/, 'in_thread'), 0.4);
  assert.match(profile.text('--sections', 'thread'), /\btwo\b[^]*\bone\b|\bone\b[^]*\btwo\b/);
});

test('a forked child is sampled, and --process chooses it', (t) => {
  const profile = sandbox(t).record([tasks, ...words('first 0.2 fork say child second 0.3')]);
  assertSeconds(profile.stacks().under('main', 'first'), 0.2);
  const child = profile.stacks('--process', profile.run.stdout.match(/child (\d+)/)[1]);
  assertSeconds(child.under('main', 'second'), 0.3);
  assert.equal(child.under('first').total, 0);
});

test('exec replaces the names, even at the same addresses and with another word size', (t) => {
  const [before, after] = ['-m64', '-m32'].map((size) =>
    buildNative('tasks.c', { flags: [size, '-no-pie'] }),
  );
  const last = buildNative('known_split.c', { flags: ['-no-pie'] });
  const stacks = sandbox(t)
    .record([before, ...words(`first 0.2 exec ${after} second 0.3 exec ${last} 0.4`)])
    .stacks();
  for (const [name, seconds] of Object.entries({ first: 0.2, second: 0.3, shared: 0.4 })) {
    assertSeconds(stacks.under('main', name), seconds);
  }
});

test('children that live for a few milliseconds have whole, named stacks', (t) => {
  const script = `for i in $(seq 100); do ${tasks} first 0.004; done`;
  const stacks = sandbox(t).record(['sh', '-c', script]).stacks();
  assertAtLeast(stacks.under('_start', 'main', 'first').total, 250, stacks);
  assertStacks(stacks, (frames) => !frames.some((frame) => frame.startsWith('[')), { percent: 95 });
});

test('a program is followed through wrappers, and after its parent has gone', (t) => {
  const script = `(env nice ${tasks} first 0.3 &) | cat`;
  assertSeconds(sandbox(t).record(['sh', '-c', script]).stacks().under('main', 'first'), 0.3);
});

test('--delay leaves out the start', (t) => {
  const command = [tasks, ...words('first 0.05 sleep 1.5 second 0.2')];
  const stacks = sandbox(t)
    .record(command, { options: ['--delay', '1s'] })
    .stacks();
  assert.equal(stacks.under('first').total, 0);
  assertSeconds(stacks.under('main', 'second'), 0.2);
});

test('--duration ends the recording and lets the command finish', (t) => {
  const command = [tasks, ...words('first 0.1 sleep 1.5 second 0.1 say done')];
  const profile = sandbox(t).record(command, { options: ['--duration', '1s'] });
  assert.match(profile.run.stdout, /done/);
  assertSeconds(profile.stacks().under('first'), 0.1);
  assert.equal(profile.stacks().under('second').total, 0);
});

test('attaching covers existing threads for the duration, and leaves them running', async (t) => {
  const box = sandbox(t);
  const target = await startTasks(box, 'thread worker 100 say ready first 100');
  const profile = box.attach(target.pid, ['--delay', '200ms', '--duration', '600ms']);
  assert(!target.ended && process.kill(target.pid, 0));
  await target.abort();
  assertAtLeast(profile.share('_start', 'main', 'first'), 10, profile.stacks());
  assertAtLeast(profile.stacks('--thread', 'worker').share('thread_main', 'in_thread'), 95);
  const { duration_ns: duration, command } = profile.json().header;
  assertAtLeast(duration, 550e6);
  assertAtMost(duration, 5e9);
  assert.match(command, /tasks/);
});

test('attaching covers later threads and children, and ends with the target', async (t) => {
  const box = sandbox(t);
  const target = await startTasks(box, 'say ready wait fork thread late 0.2 second 0.3 leave');
  const recorder = box.startJitsight(['record', '-p', `${target.pid}`]);
  await waitUntil(() => box.hasRecording());
  target.stdin.end('\n');
  assert.equal((await recorder.finished()).status, 0, recorder.stderr);
  assertSeconds(box.profile().stacks().under('main', 'second'), 0.3);
  assertSeconds(box.profile().stacks().under('in_thread'), 0.2);
});

test('a process whose main thread has gone can be attached to, by either sampler', async (t) => {
  const box = sandbox(t);
  const target = await startTasks(box, 'thread worker 100 say ready leave');
  await waitUntil(() => /\) Z /.test(fs.readFileSync(`/proc/${target.pid}/stat`, 'utf8')));
  for (const sampler of ['perf', 'suspend']) {
    const stacks = box.attach(target.pid, ['--sampler', sampler, '--duration', '400ms']).stacks();
    assertAtLeast(stacks.under('thread_main', 'in_thread').complete().total, 1, stacks);
  }
  await target.abort();
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  test(`${signal} ends an attach with a whole recording`, async (t) => {
    const box = sandbox(t);
    const target = await startTasks(box, 'say ready wait first 0.2 say done wait');
    const recorder = box.startJitsight(['record', '-p', `${target.pid}`]);
    await waitUntil(() => box.hasRecording());
    target.stdin.write('\n');
    await target.printed(/done/);
    recorder.signal(signal);
    assert.equal((await recorder.finished()).status, 0, recorder.stderr);
    assertSeconds(box.profile().stacks().under('main', 'first'), 0.2);
    assert.equal(box.jitsight(['report']).stderr, '');
    target.stdin.end();
    assert.equal((await target.finished()).status, 0);
  });
}
