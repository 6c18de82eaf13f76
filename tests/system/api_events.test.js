// Markers, counters, thread names and orders from a program, and recorders that come and go.
'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');
const {
  IS_SANITIZED,
  NEEDS_NAMESPACES,
  assertAtLeast,
  assertAtMost,
  buildWithLibrary,
  sandbox,
  waitUntil,
  words,
} = require('./harness');

const FLOOD = 1_000_000;
const SAMPLES_OF_WORK = 100;

const shared = () => buildWithLibrary('api_events.c');

function markersOf(profile) {
  return profile.json('--verbose', '--sections', 'marker').marker?.markers ?? [];
}

function counterOf(profile, name) {
  const { counters } = profile.json('--sections', 'counter').counter;
  return counters.find((counter) => counter.name === name);
}

function assertWorked(profile, name) {
  assertAtLeast(profile.stacks().under(name).total, SAMPLES_OF_WORK, profile.stacks());
}

function assertAbsent(profile, ...names) {
  for (const name of names) assert.equal(profile.stacks().under(name).total, 0, name);
}

// The program `serve`, which obeys one letter at a time.
class Server {
  #count = 0;

  static async start(box, command, options = {}) {
    const job = box.start([...command, 'serve'], options);
    const server = Object.assign(new Server(), { box, job });
    await server.job.printed(/^ready$/m);
    return server;
  }

  // Gives how many rings it then has.
  async tell(letters) {
    this.#count += letters.length;
    this.job.stdin.write([...letters, ''].join('\n'));
    return Number((await this.job.printed(new RegExp(`done ${this.#count}, (\\d+) rings`)))[1]);
  }

  // Returns once the recorder has read what the program keeps.
  async attach(file, options = {}) {
    const command = ['record', '-p', `${this.job.pid}`, '-o', file];
    const recorder = this.box.startJitsight(command, options);
    const dump = () => this.box.jitsight(['dump', file], options).stdout;
    await waitUntil(() => recorder.ended || /^counter/m.test(dump()));
    const detach = async () => {
      recorder.signal('SIGINT');
      const run = await recorder.finished();
      assert.equal(run.status, 0, run.stderr);
      return this.box.profile(file, run);
    };
    return { recorder, detach };
  }
}

test('markers and counters arrive as they were sent', (t) => {
  const profile = sandbox(t).record([shared(), 'kinds']);
  const markers = Object.fromEntries(markersOf(profile).map((marker) => [marker.name, marker]));
  assert.deepEqual(Object.keys(markers), words('instant interval stack long coroutine'));
  const { instant, interval, long } = markers;
  assert.deepEqual([instant.category, instant.text, instant.duration_ns], ['test', 'some text', 0]);
  assertAtLeast(interval.duration_ns, 20e6);
  assertAtLeast(interval.time_ns, instant.time_ns);
  assert.deepEqual([instant.labels, interval.labels, long.labels], [{}, { request: '7' }, {}]);
  assert.match(long.text, /^é{2047}$/);
  const { first, last, unit } = counterOf(profile, 'queue');
  assert.deepEqual([first, last, unit], [-2, 2, 'items']);
  assert.equal(counterOf(profile, 'Queue').last, 9);
});

test("a marker's stack ends in its caller, and has the open labels", (t) => {
  const { markers } = sandbox(t).record([shared(), 'kinds']).dump();
  const physical = ({ frames }) =>
    frames.filter((frame) => frame.name && !frame.isInlined).map((frame) => frame.name);
  const find = (name) => markers.find((marker) => marker.name === name);
  const stack = physical(find('stack')).join(';');
  assert.match(stack, /^_start;.*;kinds;phase;marks_with_stack$/);
  assert(find('stack').isComplete);
  assert.equal(physical(find('coroutine')).at(-1), 'on_own_stack');
  assert.deepEqual(find('instant').frames, []);
});

for (const [where, wrapper, options] of [
  ['', [], {}],
  [' in a pid namespace', words('unshare --map-root-user --pid --fork'), NEEDS_NAMESPACES],
]) {
  test(`each marker is on the thread that sent it${where}`, options, (t) => {
    const markers = markersOf(sandbox(t).record([...wrapper, shared(), 'threads']));
    assert.equal(markers.length, 1200);
    assert.equal(new Set(markers.map((marker) => marker.tid)).size, 12);
    for (const { thread, text } of markers) assert.equal(thread, text);
  });
}

test('the marker of a child that execs at once is its own', (t) => {
  const [parent, child] = markersOf(sandbox(t).record([shared(), 'family']));
  assert.deepEqual([parent.name, child.name], ['parent', 'child']);
  assert.notEqual(child.pid, parent.pid);
  assert.equal(child.tid, child.pid);
});

test('a flood of markers is counted, and costs no names of code', (t) => {
  const numberIn = (text) => Number(text.replace(/\D/g, ''));
  const options = ['--quiet', '--stack-size', '4K'];
  const profile = sandbox(t).record([shared(), 'flood'], { options });
  const { jit, marker, quality } = profile.json();
  assert.deepEqual(Object.keys(marker), ['total', 'kinds']);
  const note = quality.problems.find(({ cause }) => /events were dropped/.test(cause));
  assert.equal(marker.total + numberIn(note?.cause ?? '0'), FLOOD);
  assert.equal(jit.compiled_methods, 100);
  assertAtLeast(profile.stacks().under('compiled_in_flood').total, 5, profile.stacks());
  // A sanitized recorder is too slow to keep up.
  if (!IS_SANITIZED) assertAtMost(quality.lost, quality.total / 10);
});

test('start, clear, save and stop profile one region', (t) => {
  const box = sandbox(t);
  const profile = box.record([shared(), 'region'], { options: ['--paused'] });
  const saved = box.profile('moved.jitsight');
  for (const file of [profile, saved]) {
    assertWorked(file, 'saved_region');
    assertAbsent(file, 'before_region', 'cleared_region', 'after_region');
    assert.deepEqual(markersOf(file).map((marker) => marker.name), ['within']);
    assert.equal(counterOf(file, 'early').last, 1);
  }
  assertWorked(profile, 'last_region');
  assertAbsent(saved, 'last_region');
});

test('without a recorder, stop, clear and save say so and leave nothing', (t) => {
  const box = sandbox(t);
  const { status, stderr } = box.run([shared(), 'alone']);
  assert.deepEqual([status, stderr, box.files()], [0, '', []]);
});

for (const [kind, build] of [
  ['shared', {}],
  ['static', { isStatic: true }],
]) {
  test(`${kind}: each of three recorders in a row gets what came before it`, async (t) => {
    const server = await Server.start(sandbox(t), [buildWithLibrary('api_events.c', build)]);
    for (const [round, letters] of ['w', 'wm', 'wm'].entries()) {
      const { detach } = await server.attach(`${round}.jitsight`);
      await server.tell(letters);
      const profile = await detach();
      assertWorked(profile, 'compiled_early');
      assert.equal(counterOf(profile, 'level').last, 42);
      assert.equal(markersOf(profile).length, letters.length - 1);
      assert.match(`${profile.stacks('--threads')}`, /a server with a long name/);
    }
    assert.equal(await server.tell('m'), 0);
  });
}

test('a stripped, fully static program is found too', async (t) => {
  const program = buildWithLibrary('api_events.c', { isStatic: true, flags: ['-static', '-s'] });
  const server = await Server.start(sandbox(t), [program]);
  const { detach } = await server.attach('profile.jitsight');
  await server.tell('m');
  assert.equal(markersOf(await detach()).length, 1);
});

const NEEDS_NETWORKS = {
  skip: spawnSync('unshare', ['--net', 'true']).status !== 0 && 'needs root and network namespaces',
};

test('root reaches a program in another network namespace', NEEDS_NETWORKS, async (t) => {
  const server = await Server.start(sandbox(t), ['unshare', '--net', shared()], { root: true });
  const { detach } = await server.attach('profile.jitsight', { root: true });
  await server.tell('m');
  assert.equal(markersOf(await detach()).length, 1);
});

test('a program that cannot make a ring keeps its names, and the report says why', async (t) => {
  const server = await Server.start(sandbox(t), ['prlimit', '--fsize=4096', shared()]);
  const { detach } = await server.attach('profile.jitsight');
  await server.tell('mw');
  const profile = await detach();
  assertWorked(profile, 'compiled_early');
  assert.equal(profile.problems(/could not connect/).length, 1);
});

test('a killed recorder is noticed, its rings are freed, and another can come', async (t) => {
  const server = await Server.start(sandbox(t), [shared()]);
  for (const letters of ['f', '']) {
    const { recorder } = await server.attach(`killed${letters}.jitsight`);
    assert.equal(await server.tell('m'), 1);
    recorder.signal('SIGKILL');
    await recorder.finished();
    if (letters) assert.equal(await server.tell(letters), 0);
  }
  const { detach } = await server.attach('next.jitsight');
  await server.tell('mm');
  assert.equal(markersOf(await detach()).length, 2);
});

test('a second recorder takes nothing from the first, and follows the code', async (t) => {
  const box = sandbox(t);
  const server = await Server.start(box, [shared()]);
  const attached = [await server.attach('first.jitsight'), await server.attach('second.jitsight')];
  await server.tell('wmc');
  const dump = () => box.jitsight(['dump', 'second.jitsight']).stdout;
  for (let tries = 0; !dump().includes('compiled_later'); tries++) {
    assertAtMost(tries, 100);
    await server.tell('w');
  }
  await server.tell('w');
  const second = await attached[1].detach();
  await server.tell('m');
  const first = await attached[0].detach();
  for (const profile of [first, second]) assertWorked(profile, 'compiled_later');
  assert.deepEqual([markersOf(first).length, markersOf(second).length], [2, 0]);
  assert.equal(second.problems(/another recorder/).length, 1);
});
