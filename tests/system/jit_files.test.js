// Names from perf maps and jitdumps, written by tests/programs/tiny_jit.c.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const {
  NEEDS_NAMESPACES,
  NEEDS_ROOT,
  assertAtLeast,
  assertNear,
  assertStacks,
  buildNative,
  sandbox,
  words,
} = require('./harness');

const jit = buildNative(['tiny_jit.c', 'tiny_jit_code.S']);
const SOURCES = {
  'perf map': 'map',
  'jitdump 1': 'dump 1 monotonic',
  'jitdump 2': 'dump 2 monotonic',
  'jitdump timed by the TSC': 'dump 1 tsc',
};
const FIRST_SLOT = '10000000000';
const UNKNOWN = /^\[unknown/;

// The program prints the path of its map, which is its own to leave behind.
function removeMapAfter(t, output) {
  const [map] = output.match(/^\/tmp\/perf-\d+\.map$/m) ?? [];
  if (map) t.after(() => fs.rmSync(map, { force: true }));
  return map;
}

function recordJit(t, script, ...moreWords) {
  const profile = sandbox(t).record([jit, ...words(script), ...moreWords]);
  profile.map = removeMapAfter(t, profile.run.stdout);
  return profile;
}

function assertRan(profile, name, seconds) {
  const stacks = profile.stacks();
  assertNear(
    stacks.under('main', 'run_slot', name).complete().total,
    seconds * 1000,
    seconds * 300,
    `samples of ${name} in${stacks}`,
  );
}

function problems(profile) {
  return JSON.stringify(profile.json().quality.problems);
}

for (const [source, open] of Object.entries(SOURCES)) {
  describe(source, () => {
    test('a reused address keeps both names', (t) => {
      const profile = recordJit(t, `${open} load 0 alpha run 0 0.4 load 0 beta run 0 0.2`);
      assertRan(profile, 'alpha', 0.4);
      assertRan(profile, 'beta', 0.2);
    });

    test('names that reach the file only at exit still apply', (t) => {
      const profile = recordJit(t, `${open} buffer load 0 alpha load 1 beta run 0 1.2 run 1 0.2`);
      assertRan(profile, 'alpha', 1.2);
      assertRan(profile, 'beta', 0.2);
    });

    test('a forked child inherits the names', (t) => {
      assertRan(recordJit(t, `${open} load 0 alpha fork run 0 0.3`), 'alpha', 0.3);
    });
  });
}

// At this rate the map is mostly read before the news of the JIT's memory has had its turn.
test('a child that is forked at once inherits the names', (t) => {
  for (let round = 0; round < 5; round++) {
    const command = [jit, ...words('map load 0 alpha fork run 0 0.02')];
    const profile = sandbox(t).record(command, { options: words('-F 9000 --stack-size 4K') });
    removeMapAfter(t, profile.run.stdout);
    assert.equal(profile.stacks().under('run_slot', UNKNOWN).total, 0);
    assert(profile.stacks().under('alpha').total > 0);
  }
});

test('a jitdump that is written late still tells two lives of one address apart', (t) => {
  const profile = recordJit(
    t,
    'dump 1 monotonic buffer load 0 alpha run 0 0.4 load 0 beta run 0 0.2',
  );
  assertRan(profile, 'alpha', 0.4);
  assertRan(profile, 'beta', 0.2);
});

test('moved code keeps its name, and its old place may take another', (t) => {
  const profile = recordJit(
    t,
    'dump 1 monotonic load 0 alpha run 0 0.1 move 0 1 load 0 beta run 1 0.3 run 0 0.2',
  );
  assertRan(profile, 'alpha', 0.4);
  assertRan(profile, 'beta', 0.2);
});

test("a jitdump's lines divide a function's samples", (t) => {
  const profile = recordJit(t, 'dump 1 monotonic lines 0 toy.src load 0 alpha run 0 0.6');
  const { functions, total } = profile.json('--by', 'line').sample;
  for (const line of [10, 20]) {
    const row = functions.find((each) => each.file === 'toy.src' && each.line === line);
    assertNear((100 * row.self) / total, 50, 15, `line ${line}`);
  }
});

test("a jitdump's lines give the function its file", (t) => {
  const profile = recordJit(t, 'dump 1 monotonic lines 0 toy.src load 0 alpha run 0 0.1');
  assert.equal(profile.row('alpha').file, 'toy.src');
});

test("a jitdump's unwind data leads out of code with no frame pointer", (t) => {
  assertRan(
    recordJit(t, 'dump 1 monotonic frameless unwinding load 0 alpha run 0 0.3'),
    'alpha',
    0.3,
  );
});

test('without that data the stack is truncated, not guessed', (t) => {
  const profile = recordJit(t, 'dump 1 monotonic frameless load 0 alpha run 0 0.3');
  assertStacks(
    profile.stacks().endingIn('alpha'),
    (frames) => frames.join(';') === '[truncated];alpha' || frames.at(-2) === 'run_slot',
  );
  const { quality, sample } = profile.json();
  assert.equal(quality.complete, profile.stacks().complete().total);
  assert(
    quality.problems.some((each) => each.samples > sample.total / 2 && each.fix),
    problems(profile),
  );
});

test('the jit section counts every compilation, sampled or not', (t) => {
  const profile = recordJit(t, 'dump 1 monotonic load 0 alpha load 1 beta load 2 alpha run 2 0.1');
  const section = profile.json().jit;
  assert.equal(section.compiled_methods, 3);
  assert.equal(section.code_bytes, 3 * 24);
  assert.match(profile.text('--sections', 'jit'), /alpha/);
});

test('code that nobody names is unresolved, with a cause and a fix', (t) => {
  const profile = recordJit(t, 'load 0 alpha run 0 0.3');
  const { quality, sample } = profile.json();
  assertAtLeast(sample.unresolved, 0.9 * sample.total);
  assert.equal(quality.named, profile.stacks().named().total);
  assert(
    quality.problems.some((each) => each.samples >= 0.9 * sample.total && each.fix),
    problems(profile),
  );
});

test('bad lines in a map are counted and skipped', (t) => {
  const profile = recordJit(
    t,
    'map write',
    'nonsense\nzz 10 a\n10 zz b\n',
    ...words('load 0 alpha run 0 0.3 write'),
    '10000000100 1',
  );
  assertRan(profile, 'alpha', 0.3);
  assert.match(problems(profile), /\b[34] .*lines/);
});

test("a jitdump's cut-off tail costs nothing before it", (t) => {
  const profile = recordJit(t, 'dump 1 monotonic load 0 alpha run 0 0.3 write cut');
  assertRan(profile, 'alpha', 0.3);
  assert.match(problems(profile), /jit-\d+\.dump|jitdump/);
});

test("the program's own files are left alone, and the recording opens without them", (t) => {
  const profile = recordJit(t, 'map load 0 alpha run 0 0.2');
  fs.rmSync(profile.map);
  assertRan(profile, 'alpha', 0.2);
});

test('attaching reads the names that were written before', async (t) => {
  const box = sandbox(t);
  for (const open of ['map', 'dump 1 monotonic']) {
    const target = box.start([jit, ...words(`${open} load 0 alpha say ready run 0 100`)]);
    await target.printed(/ready/);
    removeMapAfter(t, target.stdout);
    const profile = box.attach(target.pid, ['--duration', '500ms']);
    await target.abort();
    assertAtLeast(profile.share('main', 'run_slot', 'alpha'), 90, profile.stacks());
  }
});

test('a hostile name stays text in every output', (t) => {
  const name = 'evil;\x1b[2J\x07"\\\r\u202e%s%n';
  const profile = recordJit(t, 'dump 1 monotonic load 0', `${name}\nend`, ...words('run 0 0.2'));
  const outputs = [
    profile.run.stderr,
    profile.text(),
    profile.text('--tree'),
    profile.text('--callers'),
    profile.read('dump'),
    profile.read('export', '--to', 'folded'),
  ];
  for (const output of outputs) {
    assert.match(output, /evil[^\n]*%s%n[^\n]*end/);
    assert.doesNotMatch(output, /[^\P{Cc}\n\t]|\u202e/u);
  }
  assertStacks(profile.stacks().under(/evil/), (frames) => frames.at(-2) === 'run_slot');
  assertAtLeast(profile.row(/^evil/).self, 100);
});

// There the program is process 1 and has a /tmp of its own, which holds it and `prepare`'s files.
describe('in its own mount and pid namespaces', NEEDS_NAMESPACES, () => {
  async function recordContained(t, script, prepare = () => {}) {
    const box = sandbox(t);
    fs.copyFileSync(jit, `${box.tmp}/contained`);
    await prepare(`${box.tmp}/perf-1.map`, box);
    return box.record([
      ...words('unshare --map-root-user --mount --pid --fork sh -c'),
      `mount --bind ${box.tmp} /tmp && cd /tmp && exec /tmp/contained ${script}`,
    ]);
  }

  function assertUnnamed(profile) {
    assertStacks(profile.stacks().under('run_slot'), (frames) => !frames.includes('alpha'));
    assertAtLeast(profile.share('run_slot', UNKNOWN), 80, profile.stacks());
  }

  for (const open of ['map', 'dump 1 monotonic']) {
    test(`its binary and its ${words(open)[0]} are found`, async (t) => {
      assertRan(await recordContained(t, `${open} load 0 alpha run 0 0.4`), 'alpha', 0.4);
    });
  }

  test('a map left by an earlier process of that id is not used', async (t) => {
    assertUnnamed(
      await recordContained(t, 'load 0 x run 0 0.4', async (map, box) => {
        box.write(map, `${FIRST_SLOT} 100 alpha\n`);
        // A file's birth cannot be back-dated.
        await sleep(2000);
      }),
    );
  });

  test("another user's map is not used", NEEDS_ROOT, async (t) => {
    const someoneElse = 1;
    const profile = await recordContained(t, 'map load 0 alpha run 0 0.4', (map) => {
      fs.writeFileSync(map, '');
      fs.chmodSync(map, 0o666);
      fs.chownSync(map, someoneElse, someoneElse);
    });
    assertUnnamed(profile);
    assert.match(problems(profile), /perf-1\.map/);
  });

  test("a FIFO in the map's place does not hang the recorder", async (t) => {
    const profile = await recordContained(t, 'load 0 x run 0 0.4', (map, box) => {
      assert.equal(box.run(['mkfifo', map]).status, 0);
    });
    assertAtLeast(profile.share('run_slot', UNKNOWN), 80, profile.stacks());
  });
});
