// Pebble, the VM of examples/, which tells jitsight of itself through jitsight.h alone.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  BUILD,
  SOURCE,
  STAGE,
  Stacks,
  assertAtLeast,
  assertNear,
  assertStacks,
  jitsightPath,
  sandbox,
  waitUntil,
} = require('./harness');

const PEBBLE = path.join(STAGE, 'pebble');
fs.copyFileSync(path.join(BUILD, 'examples/pebble'), PEBBLE);

const script = (name) => fs.readFileSync(path.join(SOURCE, 'examples/pebble', name), 'utf8');
const SPLIT = script('split.pebble');
const REGION = script('region.pebble');

const TOLERANCE = 3;
// With so many, the tolerance is four standard errors of a share of one half.
const LEAST_SAMPLES = 4445;
const OPTIONS = ['-F', '1999'];
const MILLISECONDS = '3000';

function lineOf(text, source = SPLIT) {
  const index = source.split('\n').findIndex((line) => line.includes(text));
  assert(index >= 0, `the script has no ${text}`);
  return index + 1;
}

const interpreted = (name, text) => `${name}:${lineOf(text)} interpreter`;
const compiled = (name, text) => `${name}:${lineOf(text)} baseline`;

// Every frame from the VM's `main` on, with none between.
const TO_ROUND = ['main', 'interpret', interpreted('main', 'try(round'), 'builtin_try'];
const IN_COMPILED = [
  ...TO_ROUND,
  compiled('round', 'caller50(cpu'),
  compiled('caller50', 'stir(5000)'),
];
const IN_INTERPRETER = [
  ...TO_ROUND,
  compiled('round', 'caller30(cpu'),
  compiled('caller30', 'count(1500)'),
  'interpret',
];
const IN_BUILTIN = [
  ...TO_ROUND,
  compiled('round', 'caller20(cpu'),
  'interpret',
  interpreted('caller20', 'checksum(20000)'),
  'builtin_checksum',
];

// Stacks from `main` on, in which a script's frame is `name:line tier`.
function detailedStacks(samples) {
  const describe = ({ name, line, tier }) =>
    ['interpreter', 'baseline'].includes(tier) ? `${name}:${line} ${tier}` : name;
  const counts = new Map();
  for (const { frames } of samples) {
    const described = frames.map(describe);
    const stack = described.slice(Math.max(described.indexOf('main'), 0)).join(';');
    counts.set(stack, (counts.get(stack) ?? 0) + 1);
  }
  return new Stacks([...counts].map(([stack, count]) => ({ frames: stack.split(';'), count })));
}

const startsWith = (prefix) => (frames) => prefix.every((frame, at) => frames[at] === frame);

function checkSplit(profile) {
  const stacks = profile.stacks().under('builtin_try', 'round');
  assertAtLeast(stacks.total, LEAST_SAMPLES, profile.stacks());
  for (const share of [50, 30, 20]) {
    assertNear(stacks.share(`caller${share}`), share, TOLERANCE, stacks);
  }
  assertAtLeast(stacks.shareOf(stacks.complete().named()), 99.5, stacks);
}

// Each frame that matches the function stands on one of these lines, and each of those is seen.
function checkLines(stacks, name, expected) {
  const frames = stacks.rows.flatMap((row) => row.frames);
  const seen = new Set(frames.filter((frame) => frame.startsWith(`${name}:`)));
  for (const frame of expected.hot) assert(seen.delete(frame), `no ${frame} in${stacks}`);
  for (const frame of expected.rare) seen.delete(frame);
  assert.deepEqual([...seen], []);
}

function checkStacks(profile) {
  const stacks = detailedStacks(profile.dump().samples).under('builtin_try');
  const [stirring, counting] = [stacks.under(/^stir:.* baseline/), stacks.under(/^count:/)];
  assertStacks(stirring, startsWith(IN_COMPILED), { percent: 99 });
  assertStacks(counting, startsWith(IN_INTERPRETER), { percent: 99 });
  assertStacks(stacks.under('builtin_checksum'), startsWith(IN_BUILTIN), { percent: 99.5 });
  assertAtLeast(stacks.shareOf(stirring), 40, stacks);
  assertAtLeast(stacks.shareOf(counting), 20, stacks);

  const inlined = [compiled('stir', 'x = mix(x)'), compiled('mix', 'x * 31')];
  assertStacks(stirring.under(/^mix:/), (frames) => startsWith(inlined)(frames.slice(-2)));
  checkLines(stirring, 'stir', {
    hot: ['while 0 < n', 'x = mix(x)', 'n = n - 1'].map((text) => compiled('stir', text)),
    rare: ['fn stir', 'let x = 1', 'return x;'].map((text) => compiled('stir', text)),
  });
  checkLines(counting, 'count', {
    hot: ['while i < limit', 'i = i + 1'].map((text) => interpreted('count', text)),
    rare: [0, lineOf('fn count'), lineOf('let i = 0'), lineOf('i = i + 1') + 2].map(
      (line) => `count:${line} interpreter`,
    ),
  });
}

function checkTags(profile) {
  const [first, second] = [1, 2].map((tenant) => profile.stacks('--label', `tenant=${tenant}`));
  assertAtLeast(first.share('caller50'), 97, first);
  assertAtLeast(second.share(/^caller[23]0$/), 97, second);
  assertNear((100 * first.total) / (first.total + second.total), 50, TOLERANCE);
}

function recordSplit(t, options) {
  const box = sandbox(t);
  box.write('split.pebble', SPLIT);
  return box.record([PEBBLE, 'split.pebble', MILLISECONDS], { options: [...OPTIONS, ...options] });
}

async function checkProfile(t, profile) {
  await t.test('the split is within 3 points', () => checkSplit(profile));
  await t.test('both tiers stand in order among native frames, on their lines', () =>
    checkStacks(profile),
  );
  await t.test('tags select the work of one tenant', () => checkTags(profile));
  await t.test('the thread has its whole name', () => {
    const names = profile.json().thread.threads.map((thread) => thread.name);
    assert.deepEqual(names, ['pebble running split.pebble']);
  });
}

test('by launch', async (t) => {
  const profile = recordSplit(t, []);
  await checkProfile(t, profile);

  await t.test('a function in two pieces and two tiers is one function, compiled once', () => {
    assert.equal(profile.dump().codes.filter((code) => code.name === 'caller50').length, 2);
    const { sample, jit } = profile.json();
    const rows = sample.functions.filter((row) => row.name.startsWith('caller50'));
    assert.deepEqual(
      rows.map(({ name, file, line }) => [name, path.basename(file), line]),
      [['caller50', 'split.pebble', lineOf('fn caller50')]],
    );
    assert.deepEqual(jit.recompiled, []);
  });

  await t.test('each compilation is a marker, and raises the counter', () => {
    const dump = profile.read('dump');
    const marked = [...dump.matchAll(/^marker .*name="compile".* text="(\w+)" duration=[1-9]/gm)];
    const names = marked.map((match) => match[1]);
    assert.deepEqual(names.sort(), ['caller30', 'caller50', 'mix', 'round', 'stir']);
    const counted = [...dump.matchAll(/^counter .*name="machine code".* value=(\d+)/gm)];
    const values = counted.map((match) => Number(match[1]));
    assert.equal(new Set(values).size, names.length);
    assertAtLeast(values.at(-1), profile.json().jit.code_bytes);
  });
});

test('under the suspend sampler', async (t) => {
  const profile = recordSplit(t, ['--sampler', 'suspend']);
  assert.match(profile.json().header.sampler, /suspend/);
  await checkProfile(t, profile);
});

test('by attach, once labels are open and code is compiled', async (t) => {
  const box = sandbox(t);
  box.write('split.pebble', SPLIT.replace('warm_up(30);', '$& round(200); print(0); read();'));
  const job = box.start([PEBBLE, 'split.pebble', MILLISECONDS]);
  await job.printed(/^0$/m);
  const recorder = box.startJitsight(['record', '-p', `${job.pid}`, ...OPTIONS]);
  await waitUntil(() => recorder.ended || box.hasRecording());
  job.stdin.end('\n');
  for (const { status, stderr } of [await recorder.finished(), await job.finished()]) {
    assert.equal(status, 0, stderr);
  }
  await checkProfile(t, box.profile());
});

test('frames that a throw has left are gone from later stacks', (t) => {
  const box = sandbox(t);
  box.write(
    'throw.pebble',
    `interpreted fn inner() { throw(); }
     interpreted fn outer(x) { inner(); }
     fn after() { while cpu_time() < 300000 { checksum(20000); } }
     fn main() { print(try(outer, 0)); after(); }`,
  );
  const profile = box.record([PEBBLE, 'throw.pebble']);
  assert.equal(profile.run.stdout, '1\n');
  assertStacks(
    detailedStacks(profile.dump().samples).under('builtin_checksum'),
    startsWith(['main', 'interpret', 'main:4 interpreter', 'interpret', 'after:3 interpreter']),
  );
  assert.match(profile.read('dump'), /^marker .*name="throw".* stack=[1-9]/m);
});

test('a script profiles one region of itself, with no wrapper', (t) => {
  const box = sandbox(t);
  box.write('region.pebble', REGION);
  const env = { PATH: `${path.dirname(jitsightPath())}:/usr/bin:/bin` };
  const run = box.run([PEBBLE, 'region.pebble'], { env });
  assert.deepEqual([run.status, run.stdout], [0, '6765\n'], run.stderr);
  assert.doesNotMatch(run.stderr, /^pebble:/m);
  const profile = box.profile('region.jitsight');
  const stacks = profile.stacks();
  assertAtLeast(stacks.total, 200, stacks);
  assertAtLeast(stacks.share('steady_state', 'work', 'fibonacci'), 90, stacks);
  const line = lineOf('steady_state();', REGION);
  assertStacks(
    detailedStacks(profile.dump().samples).under(/^work:/),
    startsWith(['main', 'interpret', `main:${line} interpreter`, 'interpret']),
  );
  assert.equal(stacks.under(/^(set_up|warm_up|tear_down)$/).total, 0, `${stacks}`);
});

test('compiled code gives what the interpreter gives', (t) => {
  const box = sandbox(t);
  // `sum` is compiled before its `else` has run, so that is cold, with a call inlined.
  const source = (mode) => `
    ${mode} fn scale(a, b) { let c = a - b; return c * 3; }
    ${mode} fn sum(n) { if n < 50 { return n + 1; } else { n = scale(n, 7); } return n; }
    fn main() {
      let n = 0; let all = 0;
      while n < 100 { all = all + sum(n); n = n + 1; }
      print(all);
    }`;
  for (const mode of ['', 'interpreted']) {
    assert.equal(box.run([PEBBLE, box.write('sum.pebble', source(mode))]).stdout, '11400\n');
  }
});

test('a mistake in a script is told with its line', (t) => {
  const box = sandbox(t);
  box.write('wrong.pebble', 'fn main() {\n  missing(1);\n}\n');
  const run = box.run([PEBBLE, 'wrong.pebble']);
  assert.equal(run.status, 1);
  assert.equal(run.stderr, "pebble: wrong.pebble:2: 'missing' is not defined\n");
});
