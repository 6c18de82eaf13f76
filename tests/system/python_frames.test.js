// CPython's frames, read from outside. Its trampolines are in python.test.js.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  IS_SANITIZED,
  assertAtLeast,
  assertNear,
  assertStacks,
  buildNative,
  endAttach,
  letWork,
  program,
  sandbox,
  vm,
  waitUntil,
} = require('./harness');

const forBuild = (names) => names.slice(IS_SANITIZED ? -1 : 0).map(vm);
const VERSIONS = ['python3.11', 'python3.12', 'python3.13', 'python3.14'];
const newest = vm('python3.14');
const NEEDS_NEWEST = { skip: newest.skip };

const SHARES = [50, 30, 20];
const TOLERANCE = 3;
// With so many, the tolerance is five standard errors of a share of one half.
const LEAST_SAMPLES = 6945;
const AFTER_A_LINE =
  'import runpy, sys; print("ready", flush=True); input(); sys.argv.pop(0); ' +
  'runpy.run_path(sys.argv[0])';
const BUSY = `import time
def busy(end):
  while time.process_time() < end: sum(range(999))
busy(time.process_time() + 0.15)`;

for (const python of forBuild(VERSIONS)) {
  test(`${python.name}: an attach is within 3 points`, { skip: python.skip }, async (t) => {
    const box = sandbox(t);
    const job = box.start([python.path, '-c', AFTER_A_LINE, program('known_split.py'), '1.7']);
    const profile = await box.attachWhenReady(job, ['-F', '4999']);
    const stacks = profile.stacks().under('shared');
    // A crowded recorder loses some, and says so.
    assertAtLeast(stacks.total + profile.json().quality.lost, LEAST_SAMPLES, profile.stacks());
    for (const share of SHARES) {
      assertNear(stacks.share('main', `caller${share}`, 'shared'), share, TOLERANCE, stacks);
    }
    assertAtLeast(stacks.shareOf(stacks.complete().named()), 99.5, stacks);
  });
}

const SOURCE = fs.readFileSync(program('call_graph.py'), 'utf8').split('\n');
const shortName = (frame) => frame.name.split('.').at(-1);
const isMade = (frame) => /^made_\d$/.test(frame.name);

// The first and last line of each function.
const FUNCTIONS = new Map(
  SOURCE.flatMap((line, at) => {
    const name = line.match(/def (\S+)\(/)?.[1];
    return name ? [[name, [at + 1, SOURCE.indexOf('', at)]]] : [];
  }),
);

function isOwnLine(frame) {
  const [first, last] = FUNCTIONS.get(shortName(frame));
  return frame.line >= first && frame.line <= last;
}

// Each made function calls from a line of its own, and they take turns at two callees.
function mayCall(caller, callee) {
  if (isMade(caller)) {
    const number = Number(caller.name.at(-1));
    return callee.name === ['even', 'odd'][number % 2] && caller.line === number + 2;
  }
  return SOURCE[caller.line - 1].includes(isMade(callee) ? 'made_' : shortName(callee));
}

// Each distinct step from one of its functions to the next, as [caller, callee].
function stepsOf(profile) {
  const steps = new Map();
  for (const frames of new Set(profile.dump().samples.map((sample) => sample.frames))) {
    const start = frames.findIndex(({ name }) => name === 'repeat' || name === 'descend');
    if (start < 0 || frames.some(({ name }) => name === '[unknown]')) continue;
    // A recursion repeats one frame.
    const ours = frames
      .slice(start)
      .filter((frame, at, all) => frame.code && frame !== all[at - 2])
      .filter((frame) => isMade(frame) || FUNCTIONS.has(shortName(frame)));
    ours.slice(1).forEach((callee, at) => {
      const step = [ours[at], callee];
      steps.set(step.map(({ name, line }) => `${name}:${line}`).join(' '), step);
    });
  }
  return steps;
}

const isInSource = ([caller, callee]) =>
  mayCall(caller, callee) && (!callee.line || isMade(callee) || isOwnLine(callee));

const BUILDS = ['python3.11-debian', 'python3.14t', ...VERSIONS];
for (const python of forBuild(BUILDS)) {
  test(`${python.name}: each step is in the source, on its line`, { skip: python.skip }, (t) => {
    const profile = sandbox(t).record([python.path, program('call_graph.py'), '0.08'], {
      options: ['-F', '1999'],
    });
    const steps = stepsOf(profile);
    assertAtLeast(steps.size, 15);
    assert.deepEqual([...steps.keys()].filter((key) => !isInSource(steps.get(key))), []);
    const stacks = profile.stacks();
    for (const path of [
      ['main', 'calls', 'Größe.__init__'],
      ['main', 'callbacks', 'Größe.排序', 'leaf'],
      ['main', 'churn', /^made_/, 'leaf'],
      ['in_child', 'callbacks'],
      ['Thread.run', 'in_thread', 'calls'],
    ]) {
      assertAtLeast(stacks.under(...path).total, 2, `${path}${stacks}`);
    }
    const shallow = stacks.under('repeat');
    assertAtLeast(shallow.shareOf(shallow.complete().named()), 98, shallow);

    // A C function that calls back stands between its caller and its callee, in place of neither.
    const sorting = python.name.endsWith('debian') ? /./ : /list_sort/;
    assertStacks(stacks.under('Größe.排序', 'leaf'), (frames) => {
      const between = frames.slice(frames.indexOf('Größe.排序') + 1, frames.indexOf('leaf'));
      return between.some((name) => sorting.test(name)) && !/EvalFrameDefault/.test(between);
    }, { samples: 5 });

    const depthOf = (frames) => frames.filter((name) => name === 'descend').length;
    const deep = stacks.under('deep', 'leaf');
    assertStacks(deep, (frames) => depthOf(frames) === 1500, { samples: 5 });
    assertAtLeast(stacks.under('[truncated]', 'descend', 'leaf').total, 5, stacks);
    assert.equal(profile.problems(/innermost 4,096/).length, 1);

    const { file, line } = profile.row('leaf');
    assert.deepEqual([file, SOURCE[line - 1]], [program('call_graph.py'), 'def leaf(steps):']);
    assert.equal(profile.json().jit.compiled_methods, 0);
    assert.deepEqual(profile.problems(/trampolines|no Python/), []);
  });
}

test('an embedded libpython is recognised, and its waits have frames', NEEDS_NEWEST, async (t) => {
  const flags = [`-L${newest.home}/lib`, `-Wl,-rpath,${newest.home}/lib`, '-lpython3.14'];
  const embedder = buildNative('python_embedder.c', { flags });
  const box = sandbox(t);
  const script = `def waiting(): print("ready", flush=True); input()\nwaiting()\n${BUSY}`;
  const job = box.start([embedder, '-c', script], { env: { PYTHONHOME: newest.home } });
  const stacks = (await box.attachWhenReady(job, ['--event', 'wall'])).stacks();
  assertAtLeast(stacks.under('main', '<module>', 'waiting', /read/).total, 1, stacks);
  assertAtLeast(stacks.under('main', '<module>', 'busy').total, 20, stacks);
});

test('a launch counts on reading from outside only where that will work', NEEDS_NEWEST, (t) => {
  const box = sandbox(t);
  const says = 'import os; print(os.environ.get("PYTHONPERFSUPPORT"))';
  const env = { PATH: `${newest.home}/bin:/usr/bin:/bin`, LSAN_OPTIONS: 'detect_leaks=0' };
  const choice = (command, rest = {}) => {
    const profile = box.record(command, { env, ...rest });
    return `${profile.json().header.sampler} ${profile.run.stdout.trim()}`;
  };
  const plain = ['python3', '-Sc', says];
  const script = box.write('tool', `#!/usr/bin/env python3\n${says}\n`, 0o755);
  const hidden = box.write('hidden', `#!/bin/sh\nexec python3 -Sc '${says}'\n`, 0o755);
  assert.equal(choice(['sh', '-c', `true;python3 -Sc '${says}'`]), 'suspend None');
  assert.equal(choice([script]), 'suspend None');
  assert.equal(choice([hidden]), 'perf 1');
  assert.equal(choice([hidden], { options: ['--sampler', 'suspend'] }), 'suspend None');
  assert.equal(choice(['echo', 'python3']), 'perf python3');
  assert.equal(choice(plain, { options: ['--event', 'page-faults'] }), 'perf 1');
  assert.equal(choice(plain, { options: ['-F', '9999'] }), 'perf 1');
  assert.equal(choice(plain, { wrapper: [buildNative('deny.c'), '101'] }), 'perf 1');
});

test('a VM behind a wrapper gets its stack size', (t) => {
  const sizeFor = (script) =>
    sandbox(t).record(['sh', '-c', script], { options: ['-F', '99'] }).json().header.stack_size;
  assertAtLeast(sizeFor('true||/opt/java -jar x'), sizeFor('true') + 1);
});

test("the user's own trampolines do not double a frame", NEEDS_NEWEST, (t) => {
  const script = `${BUSY}\nimport os; print(os.getpid())`;
  const profile = sandbox(t).record([newest.path, '-X', 'perf', '-c', script]);
  fs.unlinkSync(`/tmp/perf-${profile.run.stdout.trim()}.map`);
  assertStacks(profile.stacks().under('busy'), (frames) =>
    frames[0] !== '[truncated]' && frames.filter((name) => /^busy/.test(name)).length === 1);
  assert.equal(profile.row('busy').line, 2);
});

test('where ptrace is denied, an attach shows C frames and says why', NEEDS_NEWEST, async (t) => {
  const box = sandbox(t);
  const job = box.start([newest.path, '-c', 'print("ready", flush=True)\nwhile True: pass']);
  await job.printed(/ready/);
  const recorder = box.startJitsight(['record', '-p', `${job.pid}`], {
    wrapper: [buildNative('deny.c'), '101'],
    env: { LSAN_OPTIONS: 'detect_leaks=0' },
  });
  await waitUntil(() => recorder.ended || box.hasRecording());
  await letWork(job.pid, 0.25);
  const profile = await endAttach(box, recorder);
  assert.equal(profile.json().header.sampler, 'perf');
  assert.equal(profile.problems(/no Python functions.*needs ptrace/).length, 1);
});

test('an unbuffered Python loses none of its output to a stop', NEEDS_NEWEST, (t) => {
  const script = 'for i in range(60): print(*range(i, i + 9), sep=str(i) * 50000)';
  const pipeline = (python) => ['sh', '-c', `${python} -Sc '${script}' | cksum`, newest.path];
  const box = sandbox(t);
  const expected = box.run(pipeline('"$0"')).stdout;
  for (const python of ['"$0" -Bu', 'PYTHONUNBUFFERED=1 "$0"']) {
    const profile = box.record(pipeline(python), { options: ['--sampler', 'suspend'] });
    assert.equal(profile.run.stdout, expected);
  }
});
