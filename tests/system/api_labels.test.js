// Labels and tags of jitsight.h. In these programs each leaf is only called under one stack, so a
// single sample with another is a failure.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { assertAtLeast, assertNear, assertStacks, buildWithLibrary, sandbox } = require('./harness');

const FAST = ['-F', '5000'];

function record(t, situation, { options = [], ...build } = {}) {
  return sandbox(t).record([buildWithLibrary('api_labels.c', build), situation], { options });
}

// The frames from `first` up to the leaf, without the positions that tell namesakes apart.
function between(frames, first, leaf) {
  const names = frames.map((frame) => frame.replace(/ \(.*/, ''));
  return names.slice(names.indexOf(first), names.indexOf(leaf) + 1).join(';');
}

// All stacks through the last function of `path` have just these frames.
function assertPath(stacks, path) {
  const names = path.split(';');
  const [first, leaf] = [names[0], names.at(-1)];
  assertStacks(stacks.under(leaf), (frames) => between(frames, first, leaf) === path);
}

for (const [name, build] of Object.entries({
  shared: {},
  static: { isStatic: true },
  'wholly static': { isStatic: true, flags: ['-static'] },
  unoptimised: { flags: ['-O0'] },
})) {
  test(`${name}: labels stand at their depth, also between inlined functions`, (t) => {
    const stacks = record(t, 'nested', build).stacks();
    assertPath(stacks, 'nested;outer;middle;inner;leaf_a');
    assertPath(stacks, 'nested;outer;inlined_above;between;inlined_below;leaf_b');
    assertPath(stacks, 'nested;leaf_bare');
  });
}

test('a stripped program keeps its labels', (t) => {
  const stacks = record(t, 'nested', { isStatic: true, flags: ['-s'] }).stacks();
  assertAtLeast(stacks.share('outer', /^api_labels\+0x/, 'inner'), 20, stacks);
});

test('a label has its tier', (t) => {
  const profile = record(t, 'nested');
  assertNear(profile.stacks('--by', 'tier').share('gc'), profile.share('between'), 0.1);
  assertAtLeast(profile.share('between'), 20, profile.stacks());
});

test('labels that last for nanoseconds are never popped or half-written ones', (t) => {
  const stacks = record(t, 'flicker', { options: FAST }).stacks();
  assertPath(stacks, 'flicker;call_under;a;leaf_a');
  assertPath(stacks, 'flicker;call_under;b;leaf_b');
  assertPath(stacks, 'flicker;leaf_bare');
  assert.equal(stacks.named().total, stacks.total, stacks);
});

test('a label that changes under the same return addresses is seen to change', (t) => {
  const profile = record(t, 'halves', { options: FAST });
  const labels = profile
    .dump()
    .samples.map(({ frames }) => frames.find(({ name }) => /^(first|second)$/.test(name))?.name)
    .filter(Boolean);
  assertNear(profile.share('first'), profile.share('second'), 15, profile.stacks());
  assertAtLeast(labels.filter((name, i) => name !== labels[i - 1]).length, 100);
});

test('a script frame has its file, lines and tier, and the time of its interpreter', (t) => {
  const profile = record(t, 'script');
  const row = profile.row('scripted');
  const { sample } = profile.json();
  assert.deepEqual([row.file, row.line], ['script.toy', 10]);
  assert.equal(sample.managed, row.self);
  assertAtLeast(row.self, sample.total / 2, profile.stacks());
  for (const { frames } of profile.dump().samples) {
    const label = frames.find(({ name }) => name === 'scripted');
    if (label) assert.equal(label.tier, 'interpreter');
    if (frames.some(({ name }) => name === 'leaf_a')) assert.equal(label.line, 12);
  }
  assertAtLeast(profile.stacks('--by', 'line').endingIn(/^scripted.*:11/).total, row.self * 0.9);
});

test('names that are freed at once stay right, up to the end of the process', (t) => {
  const stacks = record(t, 'fleeting', { options: FAST }).stacks();
  for (const letter of 'ab') {
    const path = new RegExp(`^call_under;${letter}\\d+;leaf_${letter}$`);
    assertStacks(stacks.under(`leaf_${letter}`), (frames) =>
      path.test(between(frames, 'call_under', `leaf_${letter}`)),
    );
  }
  assertAtLeast(stacks.under(/^[ab]19\d\d$/).total, 1, stacks);
});

test('labels that a longjmp has left are gone, though their records are still there', (t) => {
  const stacks = record(t, 'jumps').stacks();
  assertPath(stacks, 'jumps;kept;over_old_frames;leaf_a');
  assertPath(stacks, 'jumps;kept;call_under;later;leaf_b');
});

test('an exception closes the scopes of C++, and the labels inside them', (t) => {
  const profile = sandbox(t).record([buildWithLibrary('api_scopes.cpp')]);
  assertPath(profile.stacks(), 'main;all;recover;recovering;leaf_a');
});

for (const [situation, what] of [
  ['reused_stack', 'an earlier thread on the same stack'],
  ['neighbour', 'the thread whose stack lies beyond its own'],
]) {
  test(`a thread does not get the labels of ${what}`, (t) => {
    const stacks = record(t, situation).stacks().under('work_bare');
    assertStacks(stacks, (frames) => !frames.some((frame) => /abandoned|neighbour/.test(frame)));
  });
}

test('labels beyond the copy of the stack are read with the rest of it', (t) => {
  const stacks = record(t, 'deep').stacks().under('leaf_a');
  assertPath(stacks.complete(), `deep;top;${'descend;level;'.repeat(300)}leaf_a`);
  assertStacks(stacks, (frames) => frames.includes('level'));
});

test('labels beyond the copy that keep changing truncate the stack', (t) => {
  const stacks = record(t, 'restless').stacks().under(/^leaf_[ab]$/);
  const isWrong = (frames) => frames.includes(frames.includes('leaf_a') ? 'b' : 'a');
  assertStacks(stacks, (frames) => !isWrong(frames), { percent: 85 });
});

test('a signal handler has its labels inside those that it interrupted', (t) => {
  const stacks = record(t, 'signals').stacks();
  assertPath(stacks, 'handle;handling;leaf_b');
  assert.equal(stacks.under('interrupted', 'handle', 'leaf_b').total, stacks.under('leaf_b').total);
});

test('each coroutine has its own labels', (t) => {
  const stacks = record(t, 'coroutines').stacks();
  assertPath(stacks, 'coroutines;scheduling;middle;inner;leaf_a');
  assertPath(stacks, 'generate;generating;leaf_b');
  assert.equal(stacks.under('scheduling', 'generate').total, 0);
});

test('a forked child has the labels of its parent, and its own', (t) => {
  const stacks = record(t, 'forks').stacks();
  assertPath(stacks, 'forks;before;leaf_a');
  assertPath(stacks, 'forks;before;call_under;in child;leaf_b');
});

test('a recorder that comes later knows the labels that are open, and their names', async (t) => {
  const box = sandbox(t);
  const job = box.start([buildWithLibrary('api_labels.c'), 'waits']);
  const stacks = (await box.attachWhenReady(job)).stacks();
  assertPath(stacks, 'waits;open all along;call_under;made early;leaf_a');
});

test('each recorder in turn has the labels from its first sample on', async (t) => {
  const box = sandbox(t);
  const job = box.start([buildWithLibrary('api_labels.c'), 'busy']);
  await job.printed(/ready/);
  for (let turn = 0; turn < 2; turn++)
    assertPath(box.attach(job.pid, ['--duration', '1s']).stacks(), 'busy;open all along;leaf_a');
});

// Every sample in the leaf has just these tags, as `dump` writes them.
function assertTags(profile, leaf, tags) {
  const samples = profile
    .dump()
    .samples.filter(({ frames }) => frames.some(({ name }) => name === leaf));
  assertAtLeast(samples.length, 20);
  assert.deepEqual([...new Set(samples.map((sample) => sample.tags))], [tags]);
}

test("a sample has its own thread's tags, as they were at its time", (t) => {
  const profile = sandbox(t).record([buildWithLibrary('api_tags.c'), 'changes'], { options: FAST });
  assertTags(profile, 'leaf_a', 'request=a=1\\x0auser=ann\\x0auser-id=7');
  assertTags(profile, 'leaf_b', 'user=bob');
  assertTags(profile, 'leaf_bare', '');
});

for (const [situation, what] of [
  ['mistakes', 'a value that is refused ends the one before, and harms no other tag'],
  ['forks', 'a forked child has the tags of the thread that made it'],
]) {
  test(what, (t) => {
    const profile = sandbox(t).record([buildWithLibrary('api_tags.c'), situation]);
    assertTags(profile, 'leaf_b', 'user=bob');
  });
}

test('wall-clock time that is found by polling has the tags that go with its stack', (t) => {
  const options = ['--event', 'wall', '--sampler', 'suspend'];
  const profile = sandbox(t).record([buildWithLibrary('api_tags.c'), 'dozes'], { options });
  const [work, rest] = ['work', 'rest'].map((phase) => profile.stacks('--label', `phase=${phase}`));
  assertAtLeast(rest.under('usleep').total, 20, rest);
  assert.deepEqual([work.under('usleep').total, rest.under('leaf_a').total], [0, 0]);
});

test('a recorder that comes later knows the tags', async (t) => {
  const box = sandbox(t);
  const job = box.start([buildWithLibrary('api_tags.c'), 'waits']);
  assertTags(await box.attachWhenReady(job), 'leaf_b', 'user=bob');
});
