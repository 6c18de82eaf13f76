// The flight recorder: a ring, rotation, steering, sudden ends, and what profiling costs.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertAtLeast,
  assertAtMost,
  assertFailure,
  assertNear,
  assertStacks,
  buildNative,
  program,
  sandbox,
  vm,
  waitUntil,
  words,
} = require('./harness');

const RING_BYTES = 256 << 10;
const node = vm('node20');
const NEEDS_NODE = { skip: node.skip };

const tasks = (script) => [buildNative('tasks.c'), ...words(script)];
const newCode = () => [node.path, program('new_code.js')];

function startRecorder(box, options, command) {
  return box.startJitsight(['record', '-q', ...words(options), '--', ...command]);
}

function control(box, recorder, order) {
  const result = box.jitsight(['control', ...words(order), '-p', `${recorder.pid}`]);
  assert.equal(result.status, 0, result.stderr);
  return result.stdout.trim();
}

// Lets the program go on from a `wait`, until it says `word`.
function proceed(recorder, word) {
  recorder.stdin.write('\n');
  return recorder.printed(new RegExp(`^${word} (\\d+)$`, 'm'));
}

async function finish(recorder) {
  recorder.stdin.end();
  const { status, stderr } = await recorder.finished();
  assert.equal(status, 0, stderr);
}

// The fields of each record of one type, as text.
function records(profile, type) {
  const lines = profile.read('dump').match(new RegExp(`^${type} .*`, 'gm')) ?? [];
  const fields = (line) => [...line.matchAll(/(\w+)=(?:"([^"]*)"|(\S+))/g)];
  return lines.map((line) =>
    Object.fromEntries(fields(line).map(([, key, text, word]) => [key, text ?? word])),
  );
}

const startOf = (profile) => BigInt(records(profile, 'run').at(-1).time);
const endOf = (profile) => BigInt(records(profile, 'end')[0].time);

function cpuSeconds(profile) {
  const used = records(profile, 'cpu_time').at(-1);
  return (Number(used.user_ns) + Number(used.kernel_ns)) / 1e9;
}

function assertSelfContained(profile) {
  assert.doesNotMatch(profile.text('--verbose'), /missing from the recording|\[unknown\] |damaged/);
  assert.equal(profile.json().sample.event, 'cpu');
}

function assertNewCodeIsNamed(profile) {
  assertSelfContained(profile);
  const stacks = profile.stacks();
  assertAtLeast(stacks.shareOf(stacks.named()), 99, stacks);
  assertStacks(stacks.under(/^leaf_/), (frames) => {
    const number = frames.find((frame) => frame.startsWith('leaf_')).match(/\d+/)[0];
    return frames.every((frame) => !/^fresh_/.test(frame) || frame === `fresh_${number}`);
  });
  assert.match(JSON.stringify(profile.json().header.runtimes), /node/);
}

// Waits until the ring has dropped its oldest segment twice, and checks its size all the while.
async function wrapTwice(box, recorder) {
  await recorder.printed(/^compiled/);
  let last = fs.statSync(box.path('profile.jitsight'));
  let drops = 0;
  await waitUntil(() => {
    const now = fs.statSync(box.path('profile.jitsight'));
    assertAtMost(now.size, RING_BYTES);
    drops += now.ino !== last.ino;
    last = now;
    return drops >= 2;
  });
}

test('a ring stays within its size, and its snapshot has every name', NEEDS_NODE, async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '--ring 256K', newCode());
  await wrapTwice(box, recorder);
  const snapshot = box.profile(control(box, recorder, 'snapshot'));
  await finish(recorder);
  assert.deepEqual(box.files(), ['profile-snapshot-000001.jitsight', 'profile.jitsight']);

  for (const profile of [snapshot, box.profile()]) {
    assertNewCodeIsNamed(profile);
    assert(startOf(profile) > BigInt(records(profile, 'process')[0].time) + 500_000_000n);
    const times = records(profile, 'sample').map(({ time }) => BigInt(time));
    const outside = times.filter((time) => time < startOf(profile) || time > endOf(profile));
    assertAtMost(outside.length, 5);
    const sampled = (times.length + profile.json().quality.lost) / 997;
    assertNear(cpuSeconds(profile), sampled, 0.25 + sampled / 3);
  }
});

test('a ring opens after its recorder is killed', NEEDS_NODE, async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '--ring 256K', newCode());
  await wrapTwice(box, recorder);
  recorder.signal('SIGKILL');
  recorder.stdin.end();
  await recorder.finished();
  assertNewCodeIsNamed(box.profile());
  assert.equal(box.profile().problems(/cut off/).length, 1);
});

for (const [options, file] of [
  ['', 'profile.jitsight'],
  ['--ring 1M', 'profile.jitsight'],
  ['--rotate 1h', 'profile-000001.jitsight'],
]) {
  test(`samples reach the disk unasked, with '${options}'`, async (t) => {
    const box = sandbox(t);
    const recorder = startRecorder(box, options, tasks('first 0.2 say done wait'));
    await recorder.printed(/^done/m);
    await waitUntil(() => box.profile(file).stacks().under('first').total >= 150);
    recorder.signalGroup('SIGKILL');
    await recorder.finished();
    assertAtLeast(box.profile(file).stacks().under('main', 'first').total, 150);
  });
}

test('a ring is complete after its program is killed', async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '--ring 1M', tasks('first 0.2 say done wait'));
  process.kill(Number((await recorder.printed(/^done (\d+)/m))[1]), 'SIGKILL');
  assert.equal((await recorder.finished()).status, 137);
  assertAtLeast(box.profile().stacks().under('main', 'first').total, 150);
  assert.deepEqual(box.profile().problems(/cut off/), []);
});

test('rotated files stand alone, and join without a gap', (t) => {
  const box = sandbox(t);
  const command = tasks('first 0.4 fork second 0.4');
  const run = box.jitsight(['record', '--rotate', '200ms', '--', ...command]);
  assert.equal(run.status, 0, run.stderr);
  const files = box.files();
  assertAtLeast(files.length, 3);
  assert(run.stderr.includes(files.at(-1)), run.stderr);
  const profiles = files.map((file) => box.profile(file));
  profiles.slice(1).forEach((profile, at) => assert.equal(startOf(profile), endOf(profiles[at])));
  profiles.filter((profile) => records(profile, 'sample').length).forEach(assertSelfContained);

  const whole = JSON.parse(box.jitsight(['report', '--format', 'json', ...files]).stdout);
  assert.equal(BigInt(whole.header.duration_ns), endOf(profiles.at(-1)) - startOf(profiles[0]));
  assertNear(whole.sample.total, 800, 120);
  assertNear(
    profiles.reduce((sum, profile) => sum + cpuSeconds(profile), 0),
    0.8,
    0.15,
  );
});

test("--keep removes this run's old files, and no others", (t) => {
  const box = sandbox(t);
  box.write('profile-000007.jitsight', 'earlier');
  const options = words('record -q --rotate 100ms --keep 2 --');
  assert.equal(box.jitsight([...options, ...tasks('first 0.8')]).status, 0);
  const [earlier, ...kept] = box.files().map((file) => Number(file.match(/\d+/)[0]));
  assert.equal(earlier, 7);
  assertAtLeast(kept[0], 9);
  assert.deepEqual(kept, [kept[0], kept[0] + 1]);
});

test('only what runs between start and stop is sampled and counted', async (t) => {
  const box = sandbox(t);
  const pause = (word) => `second 0.2 say ${word} wait`;
  const work = (word) => `first 0.2 say ${word} wait`;
  const script = [pause('a'), work('b'), pause('c'), work('d'), pause('e')].join(' ');
  const recorder = startRecorder(box, '--paused', tasks(script));
  await recorder.printed(/^a /m);
  for (const [order, word] of Object.entries(['b', 'c', 'd', 'e'])) {
    control(box, recorder, order % 2 ? 'stop' : 'start');
    await proceed(recorder, word);
  }
  await finish(recorder);
  const profile = box.profile();
  assertNear(profile.stacks().under('main', 'first').total, 400, 60);
  assert.equal(profile.stacks().under('second').total, 0);
  assertNear(cpuSeconds(profile), 0.4, 0.08);
  assert.equal(profile.problems(/was paused for/).length, 1);
});

test('a recording that is never started says so', (t) => {
  const profile = sandbox(t).record(tasks('first 0.05'), { options: ['--paused'] });
  assert.equal(profile.json().header.duration_ns, 0);
  assert.equal(profile.problems(/paused from start to end/).length, 1);
});

test('a clear forgets the samples so far, and a snapshot keeps them', async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '', tasks('first 0.2 say a wait second 0.2 say b wait'));
  const [, target] = await recorder.printed(/^a (\d+)/m);
  assert.equal(control(box, { pid: target }, 'snapshot -o kept'), box.path('kept'));
  control(box, recorder, 'clear');
  assert.equal(records(box.profile(), 'sample').length, 0);
  await proceed(recorder, 'b');
  await finish(recorder);

  for (const [file, present, absent] of [
    ['kept', 'first', 'second'],
    ['profile.jitsight', 'second', 'first'],
  ]) {
    const profile = box.profile(file);
    assertSelfContained(profile);
    assertNear(profile.stacks().under('main', present).total, 200, 40);
    assert.equal(profile.stacks().under(absent).total, 0);
    assertNear(cpuSeconds(profile), 0.2, 0.06);
  }
});

test('a snapshot replaces only a recording, and its failure harms nothing', async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '', tasks('say ready wait first 0.1'));
  await recorder.printed(/^ready/m);
  const save = (file) => box.jitsight(['control', 'snapshot', '-p', `${recorder.pid}`, '-o', file]);
  box.write('notes', 'precious');
  assertFailure(save('notes'), 1, /is not a recording/);
  assertFailure(save('profile.jitsight'), 1, /is being recorded to/);
  assertFailure(save('nowhere/x'), 1, /No such file/);
  assert.equal(save('twice').status + save('twice').status, 0);
  await finish(recorder);
  assert.deepEqual(box.files(), words('notes profile.jitsight twice twice.old'));
  assert.equal(fs.readFileSync(box.path('notes'), 'utf8'), 'precious');
  assertAtLeast(box.profile().stacks().under('first').total, 70);
});

// In a network namespace of its own, where no other test's recorder is to be seen.
test('one recorder needs no -p, and several are listed', NEEDS_ROOT, (t) => {
  const box = sandbox(t);
  const script = `
    start() {
      "$0" record -q -o "$1" -- sh -c "touch $1.up; exec sleep 100" &
      until [ -e "$1.up" ]; do sleep 0.01; done
    }
    "$0" control stop; start one; first=$!
    "$0" control snapshot; start two
    "$0" control stop; echo $first $!; kill $first $!; wait`;
  const wrapper = ['unshare', '--net', 'sh', '-c', script];
  const { stdout, stderr } = box.jitsight([], { wrapper, root: true });
  const [saved, pids] = stdout.split('\n');
  assert.equal(saved, box.path('one-snapshot-000001'), stderr);
  assert.match(stderr, /no recorder is running.*\n.*several recorders.*-p PID/);
  for (const pid of words(pids)) assert.match(stderr, new RegExp(`${pid} records \\d+`));
});

// Connects to a recorder's socket, sends the bytes of argv[2], and prints what comes back.
const RAW_CLIENT = `
import re, socket, sys
sockets = open('/proc/net/unix').read()
name = re.search(r'@(jitsight-control-\\d+-%s-\\S+)' % sys.argv[1], sockets)[1]
clients = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(int(sys.argv[3]))]
for client in clients: client.connect('\\0' + name)
print('connected', flush=True)
try:
    if sys.argv[2]: clients[-1].send(bytes.fromhex(sys.argv[2]))
    print(clients[-1].recv(4096))
except OSError: print(b'')`;
const python = vm('python3.12');
const rawClient = (recorder, bytes, count = 1) => [
  ...[python.path, '-c', RAW_CLIENT],
  ...[`${recorder.pid}`, bytes, `${count}`],
];

test('silent and confused clients do not stall a recorder', { skip: python.skip }, async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '', tasks('say ready wait first 0.1 say done wait'));
  await recorder.printed(/^ready/m);
  await box.start(rawClient(recorder, '', 100)).printed(/connected/);
  assert.match(box.run(rawClient(recorder, 'ff41')).stdout, /an order that it does not know/);
  await proceed(recorder, 'done');
  assertAtLeast(box.profile(control(box, recorder, 'snapshot')).stacks().under('first').total, 70);
  await finish(recorder);
});

test('another user cannot steer', { skip: NEEDS_ROOT.skip || python.skip }, async (t) => {
  const box = sandbox(t);
  const recorder = startRecorder(box, '', tasks('say ready wait first 0.1'));
  await recorder.printed(/^ready/m);
  const stop = box.jitsight(['control', 'stop', '-p', `${recorder.pid}`], { root: true });
  assertFailure(stop, 1, /belongs to user 65534/);
  assert.equal(box.run(rawClient(recorder, '0100'), { root: true }).stdout, "connected\nb''\n");
  await finish(recorder);
  assertAtLeast(box.profile().stacks().under('first').total, 70);
});

test('a wrong call says what would be right', (t) => {
  const box = sandbox(t);
  for (const [call, pattern] of [
    ['record --ring 5M -- true', /not a power of two. Use 4M or 8M/],
    ['record --ring 4K -- true', /is not from 256/],
    ['record --keep 2 -- true', /Add --rotate/],
    ['record --ring 1M --rotate 1s -- true', /Choose one/],
    ['record --paused --delay 1s -- true', /Choose one/],
    ['control', /start, stop, clear, snapshot or heapshot/],
    ['control stop -o x', /Leave out -o/],
  ]) {
    assertFailure(box.jitsight(words(call)), 2, pattern);
  }
  assertFailure(box.jitsight(words('record --ring 1M -o /dev/null -- true')), 125, /need a file/);
  assertFailure(box.jitsight(['control', 'stop', '-p', `${process.pid}`]), 1, /no recorder has/);
  assert.deepEqual(box.files(), []);
});

test('overhead is measured for each sample, and the slowdown says how', (t) => {
  const profile = sandbox(t).record(tasks('first 0.4'), { options: words('--ring 1M') });
  const last = Object.fromEntries(records(profile, 'overhead').map((row) => [row.name, row]));
  const { total } = profile.json().sample;
  for (const { name, count, minimum, maximum, total: sum } of Object.values(last)) {
    assert(minimum > 0 && minimum * count <= sum && sum <= maximum * count, name);
  }
  assert.equal(Number(last.unwind.count), total);
  assertNear(last.interval.total / last.interval.count, 1e9 / 997, 2e5);
  assert.match(last.slowdown.unit, /by timing/);
  assert.equal(last.hold, undefined);
  assert.equal(Number(last.ring_size.total), 1 << 20);
  assertAtMost(Number(last.ring_use.total), fs.statSync(profile.file).size);
  assertAtMost(Number(last.kernel_buffer_use.maximum), Number(last.kernel_buffer_size.total));
  assert(last.write && last.recorder_cpu && last.recorder_peak_memory);
});
