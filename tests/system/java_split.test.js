// Three callers take 50, 30 and 20 percent of the time of one callee, and C2 inlines them all.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertAtMost,
  assertNear,
  javaCommand,
  jdks,
  sandbox,
} = require('./harness');

const SHARES = [50, 30, 20];
const TOLERANCE = 3;
// With so many, the tolerance is four standard errors of a share of one half.
const LEAST_SAMPLES = 4445;
const OPTIONS = ['-q', '-F', '2999'];
const SECONDS = '2';
const SHORT_SECONDS = '0.6';
const COLLECTORS = { Parallel: [8, 21], Serial: [11, 25], Z: [17, 25] };
const FLAG = 'DebugNonSafepoints';
const ESTIMATES = /neighbour's time/;
const UNLOCK = '-XX:+UnlockDiagnosticVMOptions';

function launch(t, jdk, flags, args = [SECONDS]) {
  return sandbox(t).record(javaCommand(jdk, 'KnownSplit', flags, args), { options: OPTIONS });
}

function attach(t, jdk, flags, seconds = SECONDS) {
  const box = sandbox(t);
  const job = box.start(javaCommand(jdk, 'KnownSplit', flags, [seconds, 'wait']));
  return box.attachWhenReady(job, OPTIONS);
}

// Of all the time in `round`, so that time which goes to none of the callers counts against it.
function assertSplit(profile) {
  const stacks = profile.stacks().under('KnownSplit.round');
  assertAtLeast(stacks.total, LEAST_SAMPLES, profile.stacks());
  assertAtLeast(profile.stacks().under('KnownSplit.run').shareOf(stacks), 90, profile.stacks());
  for (const share of SHARES) {
    const path = ['main', 'round', `caller${share}`, 'shared'].map((name) => `KnownSplit.${name}`);
    assertNear(stacks.share(...path), share, TOLERANCE, stacks);
  }
  assertAtLeast(stacks.shareOf(stacks.complete()), 99.5, stacks.under('[truncated]'));
  assertAtLeast(stacks.shareOf(stacks.named()), 99.5, stacks.under(/^\[unknown/));
}

function framesOfParts(profile) {
  const frames = profile.dump().samples.flatMap((sample) => sample.frames);
  return frames.filter(({ name }) => /^KnownSplit\.(caller|shared)/.test(name));
}

function assertInlinedSplit(profile) {
  assertSplit(profile);
  const parts = framesOfParts(profile);
  const inlined = parts.filter((frame) => frame.isInlined && frame.code.compiler === 'C2');
  assertAtLeast((100 * inlined.length) / parts.length, 75, 'percent inlined by C2');
  assert.equal(profile.problems(ESTIMATES).length, 1);
}

function assertInterpretedSplit(profile) {
  assertSplit(profile);
  assert.deepEqual([...new Set(framesOfParts(profile).map(({ tier }) => tier))], ['interpreter']);
}

function percentSparse(profile) {
  const samples = profile.problems(new RegExp(FLAG)).reduce((sum, row) => sum + row.samples, 0);
  return (100 * samples) / profile.stacks().under('KnownSplit.round').total;
}

for (const jdk of jdks()) {
  const options = { skip: jdk.skip };

  test(`${jdk.name}: by launch the split is within 3 points, and stderr is empty`, options, (t) => {
    const profile = launch(t, jdk, ['-XX:+UseG1GC']);
    assertInlinedSplit(profile);
    assert.equal(profile.run.stdout + profile.run.stderr, '');
    assertAtMost(percentSparse(profile), 1);
    const version = new RegExp(`^hotspot ${jdk.version}[.u]`);
    const runtimes = profile.json().header.runtimes.map((row) => `${row.name} ${row.version}`);
    assert.match(runtimes.join(), version);
  });

  test(`${jdk.name}: by attach under G1 the split is within 3 points`, options, async (t) => {
    // Only since JDK 10 does G1 itself ask for safepoints in counted loops.
    const safepoints = jdk.version < 10 ? ['-XX:+UseCountedLoopSafepoints'] : [];
    assertInlinedSplit(await attach(t, jdk, ['-XX:+UseG1GC', ...safepoints]));
  });

  test(`${jdk.name}: by launch under -Xint the split is within 3 points`, options, (t) => {
    assertInterpretedSplit(launch(t, jdk, ['-Xint']));
  });
}

for (const [collector, versions] of Object.entries(COLLECTORS)) {
  for (const jdk of jdks(...versions)) {
    test(`${jdk.name}: ${collector}GC's split is within 3 points`, { skip: jdk.skip }, (t) => {
      assertInlinedSplit(launch(t, jdk, [`-XX:+Use${collector}GC`, '-Xmx64m']));
    });
  }
}

for (const jdk of jdks(8, 25)) {
  const options = { skip: jdk.skip };

  test(`${jdk.name}: by attach under -Xint the split is within 3 points`, options, async (t) => {
    assertInterpretedSplit(await attach(t, jdk, ['-Xint']));
  });

  test(`${jdk.name}: by attach with sparse records, quality names the flag`, options, async (t) => {
    const profile = await attach(t, jdk, ['-XX:+UseParallelGC'], SHORT_SECONDS);
    assert.match(profile.text('--sections', 'quality'), new RegExp(`-XX:\\+${FLAG}`));
    assertAtLeast(profile.problems(new RegExp(FLAG))[0].samples, profile.json().quality.total / 2);
  });

  test(`${jdk.name}: attaching changes no flag`, options, async (t) => {
    const box = sandbox(t);
    const job = box.start(javaCommand(jdk, 'KnownSplit', [UNLOCK], ['0.3', FLAG, 'wait']));
    await box.attachWhenReady(job);
    assert.equal(job.stdout, 'ready\nfalse\n');
  });

  test(`${jdk.name}: below a shell the flag is set too, and stderr is empty`, options, (t) => {
    const java = javaCommand(jdk, 'KnownSplit', [UNLOCK], [SHORT_SECONDS, FLAG]);
    const command = ['sh', '-c', '"$@"; exit', 'sh', ...java];
    const profile = sandbox(t).record(command, { options: OPTIONS });
    assert.deepEqual([profile.run.stdout, profile.run.stderr], ['true\n', '']);
    assertAtMost(percentSparse(profile), 1);
  });

  test(`${jdk.name}: the user's own -XX:-${FLAG} is respected`, options, (t) => {
    const profile = launch(t, jdk, [UNLOCK, `-XX:-${FLAG}`], [SHORT_SECONDS, FLAG]);
    assert.deepEqual([profile.run.stdout, profile.run.stderr], ['false\n', '']);
    assert.match(profile.text('--sections', 'quality'), new RegExp(FLAG));
  });
}

for (const jdk of jdks().slice(-1)) {
  test('without inlining by C2, no note doubts inlined methods', { skip: jdk.skip }, (t) => {
    for (const flag of ['-XX:TieredStopAtLevel=1', '-XX:-Inline']) {
      assert.deepEqual(launch(t, jdk, [flag], [SHORT_SECONDS]).problems(ESTIMATES), []);
    }
  });
}
