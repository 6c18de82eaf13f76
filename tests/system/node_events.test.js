'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertFailure,
  assertNear,
  assertStacks,
  program,
  sandbox,
  vms,
} = require('./harness');

const MEBIBYTE = 1 << 20;
const ROUNDS = 3;
const KEPT_BYTES = 40 * MEBIBYTE;

// V8 compiles on the program's own threads, and prints what it does.
const FLAGS = [
  ...['--expose-gc', '--allow-natives-syntax', '--no-concurrent-recompilation', '--no-use-osr'],
  ...['--trace-gc', '--trace-opt', '--trace-deopt'],
  // There is then no scavenge during Node's start-up, before the hook can be loaded.
  '--min-semi-space-size=16',
];

function countOf(text, pattern) {
  return text.match(pattern)?.length ?? 0;
}

function checkPauses(gc, log) {
  const counts = Object.fromEntries(gc.kinds.map(({ name, count }) => [name, count]));
  assert.deepEqual(Object.keys(counts).sort(), ['Mark-Compact', 'Scavenge']);
  assert.equal(counts['Mark-Compact'], countOf(log, / ms: (Incremental )?Mark-Compact/g), log);
  assert.equal(counts.Scavenge, countOf(log, / ms: Scavenge/g), log);
  const forced = gc.pauses.filter(({ name, cause }) => name !== 'Scavenge' && cause === 'forced');
  assert.equal(forced.length, 2 * ROUNDS + 1);
  assert(gc.pauses.every((pause) => pause.duration_ns > 0));

  // Both heaps count while the worker lives, and then only one.
  const [used] = gc.heap_used;
  assertAtLeast(used.maximum, 2 * KEPT_BYTES);
  assertAtLeast(gc.heap_size[0].maximum, used.maximum);
  const [, lastMebibytes] = [...log.matchAll(/Mark-Compact.* -> ([\d.]+) /g)].at(-1);
  assertNear(used.last / MEBIBYTE, Number(lastMebibytes), 1, log);
}

// V8 prints three times for each compilation, and rounds each to a microsecond.
function checkCompilations(jit, log, name) {
  const pattern = new RegExp(`<JSFunction ${name} .* took (\\S+), (\\S+), (\\S+) ms`, 'g');
  const times = [...log.matchAll(pattern)].flatMap((match) => match.slice(1).map(Number));
  const row = jit.compile_time.methods.find((method) => method.name.startsWith(`${name} `));
  assert.match(row.name, new RegExp(`^${name} /scripts/${name}.js:1:\\d+$`));
  assert.equal(row.count, ROUNDS);
  assertAtLeast(row.code_bytes, 1);
  const milliseconds = times.reduce((sum, time) => sum + time, 0);
  assertNear(row.total_ns / 1e6, milliseconds, 0.002 * times.length, log);
}

for (const node of vms('node')) {
  const options = { skip: node.skip };

  test(`${node.name}: pauses, compilations and scripts agree with V8's log`, options, (t) => {
    const box = sandbox(t);
    const profile = box.record([node.path, ...FLAGS, program('node/activity.js')]);
    const log = profile.run.stdout;
    const { gc, jit, metadata } = profile.json('--sections', 'gc,jit,metadata', '--verbose');
    checkPauses(gc, log);
    for (const name of ['inMain', 'inWorker']) {
      checkCompilations(jit, log, name);
      assert.equal(metadata.loaded.find((row) => row.name === `/scripts/${name}.js`).count, 1);
    }
    assert.equal(metadata.loaded.find((row) => row.name === program('node/activity.js')).count, 2);
    assertAtLeast(jit.deoptimisations.count, 2 * ROUNDS);
    assert.equal(jit.deoptimisations.count, countOf(log, /\[bailout \(/g), log);
    assert.deepEqual(box.files(), ['profile.jitsight']);
  });

  test(`${node.name}: --gc-first reaches an idle thread and a busy one`, options, async (t) => {
    const box = sandbox(t);
    const command = [node.path, '--trace-gc', program('node/collected.js')];
    const recorder = box.startJitsight(['record', '--paused', '--gc-first', '--', ...command]);
    await recorder.printed(/^ready$/m);
    const started = box.jitsight(['control', 'start', '-p', `${recorder.pid}`]);
    assert.equal(started.status, 0, started.stderr);
    recorder.stdin.end();
    const { status, stdout, stderr } = await recorder.finished();
    assert.equal(status, 0, stderr);
    const isolates = [...stdout.matchAll(/\[\d+:(\w+)\].*low memory notification/g)];
    assert.equal(new Set(isolates.map((match) => match[1])).size, 2, stdout);
    assert.deepEqual(box.profile().problems(/gc-first/), []);
  });
}

for (const node of vms('node').slice(-1)) {
  test(`${node.name}: bytecode that V8 writes to keeps its name`, { skip: node.skip }, (t) => {
    const stacks = sandbox(t).record([node.path, program('node/feedback.js')]).stacks();
    const isNamed = (frames) => frames.includes('throughout');
    assertStacks(stacks.complete().under('phase'), isNamed, { percent: 99 });
  });
}

test('what Node cannot give is refused before the run', (t) => {
  const result = sandbox(t).jitsight(['record', '--trace', 'alloc', '--', 'node', '-p', '1']);
  assertFailure(result, 125, /Node cannot give --trace alloc/, /malloc/);
});
