// Sampled stacks against what the JVM says of itself.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertStacks,
  bareName,
  javaCommand,
  jdks,
  lineOf,
  sandbox,
} = require('./harness');

const SOURCE = 'java/Walked.java';
const PATHS = 11;
// StackWalker leaves these out.
const HIDDEN = /\$\$Lambda|^java\.lang\.invoke\./;

const MODES = {
  interpreted: { flags: ['-Xint'], holds: (frame) => frame.tier === 'interpreter' },
  C1: { flags: ['-XX:TieredStopAtLevel=1'], holds: (frame) => frame.code.compiler === 'C1' },
  'C2-inlined': { flags: [], holds: (frame) => frame.code.compiler === 'C2' && frame.isInlined },
};

function record(t, jdk, flags, seconds) {
  const command = javaCommand(jdk, 'Walked', ['-Xbatch', ...flags], [seconds]);
  return sandbox(t).record(command, { options: ['-F', '2999'] });
}

// The callers of `probe`, as `name:line`.
function pathOf(frames) {
  const shown = frames
    .map((frame) => bareName(frame).replace(/ at \S+:/, ':'))
    .filter((frame) => !HIDDEN.test(frame));
  const [first, last] = ['Walked.main:', 'Walked.probe:'].map((start) =>
    shown.findIndex((frame) => frame.startsWith(start)),
  );
  return shown.slice(first, last).join(';');
}

// Each path has 9% of the samples. Frames that serve only a method handle's first calls have few.
function namesOnPaths(profile) {
  const stacks = profile.stacks().under('Walked.main', 'Walked.spin');
  const names = stacks.rows.flatMap(({ frames }) => frames.slice(frames.indexOf('Walked.main')));
  const common = [...new Set(names)].filter((name) => stacks.share(name) >= 3);
  return common.map(bareName).sort();
}

for (const jdk of jdks()) {
  const options = { skip: jdk.skip };

  for (const [mode, { flags, holds }] of Object.entries(MODES)) {
    test(`${jdk.name}: names and lines of ${mode} frames are the JVM's own`, options, (t) => {
      const profile = record(t, jdk, flags, '0.7');
      const told = profile.run.stdout.trimEnd().split('\n');
      const paths = new Set(told.map((line) => pathOf(line.split(';'))));
      assert.equal(paths.size, PATHS);

      const spinning = profile.stacks('--by', 'line').under(/^Walked\.spin:/);
      const stacks = spinning.complete();
      assertAtLeast(spinning.shareOf(stacks), 99, spinning.under('[truncated]'));
      assertStacks(stacks, (frames) => paths.has(pathOf(frames)), { samples: 1000 });
      assert.deepEqual(new Set(stacks.rows.map((row) => pathOf(row.frames))), paths);
      assert.equal(stacks.share(`Walked.probe:${lineOf(SOURCE, 'probe spins')}`), 100, `${stacks}`);
      assertAtLeast(stacks.share(`Walked.spin:${lineOf(SOURCE, 'spin loops')}`), 85, stacks);

      const frames = profile.dump().samples.flatMap((sample) => sample.frames);
      const probes = frames.filter((frame) => frame.name === 'Walked.probe');
      assertAtLeast((100 * probes.filter(holds).length) / probes.length, 50, `percent ${mode}`);
    });
  }

  test(`${jdk.name}: functions have a position, and one name in every run`, options, (t) => {
    // Without the shared archive, hidden classes get other numbers and addresses.
    const [profile, again] = ['auto', 'off'].map((sharing) =>
      record(t, jdk, ['-Xint', `-Xshare:${sharing}`], '0.3'),
    );
    const positionOf = ({ file, line }) => `${file}:${line}`;
    const at = (text) => `Walked.java:${lineOf(SOURCE, text)}`;
    assert.equal(positionOf(profile.row('Walked.spin')), at('spin starts'));
    assert.match(positionOf(profile.row('java.util.Optional.ifPresent')), /Optional\.java:\d{3}$/);
    const { functions } = profile.json().sample;
    const overloads = functions.filter((row) => row.name.startsWith('Walked.overloaded'));
    assert.deepEqual(overloads.map(positionOf).sort(), [at('of an int'), at('of a String')]);
    assert.notEqual(overloads[0].name, overloads[1].name);
    assert.match(profile.text(), new RegExp(`Walked\\.lambda\\S* \\(${at('the lambda')}\\)`));

    assert.deepEqual(namesOnPaths(again), namesOnPaths(profile));
    assert.doesNotMatch(namesOnPaths(profile).join('\n'), /0x[0-9a-f]{6}|\d{6}/);
  });
}
