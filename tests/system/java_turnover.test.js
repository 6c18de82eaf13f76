// Classes, code and whole JVMs that go away while they are read.
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const {
  assertAtLeast,
  assertStacks,
  bareName,
  javaCommand,
  jdks,
  lineOf,
  runTool,
  sandbox,
  waitUntil,
} = require('./harness');

const OPTIONS = ['-F', '2999'];
const JAVA_TIERS = ['interpreter', 'baseline', 'optimised'];
const MANIFEST = 'Premain-Class: Redefined\nCan-Redefine-Classes: true\n';
const LANES = 3;
const GENERATIONS = '200';
const STALLED_GENERATIONS = 20;
const GENERATIONS_A_COLLECTION = 8;
const ENDLESS = '999999';
const GENERATION = /^Churn\$Generation(\d{6})\.(?:(?:inner|outer)(\d{6})|applyAsInt|<init>)$/;
// Low thresholds get each generation through both compilers in its few milliseconds.
const CHURN_FLAGS = [
  '-XX:ReservedCodeCacheSize=6m',
  '-Xmx32m',
  '-Xbatch',
  '-XX:Tier4InvocationThreshold=1000',
  '-XX:Tier4MinInvocationThreshold=200',
  '-XX:Tier4CompileThreshold=2000',
  // In a lane, the test that turns a later generation away would count as the inlined one's code.
  '-XX:CompileCommand=quiet',
  '-XX:CompileCommand=dontinline,*::applyAsInt',
];
const COLLECTORS = { 8: 'Parallel', 11: 'G1', 17: 'Serial', 21: 'G1', 25: 'Z' };
const WITHOUT_COUNTERS = 21;
const KILL_DELAYS_MS = [0, 15, 40, 90, 170, 330, 610];
const KILLED = 128 + 9;

function churnCommand(jdk, generations) {
  const collector = `-XX:+Use${COLLECTORS[jdk.version] ?? 'G1'}GC`;
  const counters = `-XX:${jdk.version === WITHOUT_COUNTERS ? '-' : '+'}UsePerfData`;
  return javaCommand(jdk, 'Churn', [...CHURN_FLAGS, collector, counters], [generations]);
}

// The recorder is stopped before it has seen any generation, so it reads its first samples only
// after their classes have given way to others.
async function recordWithStall(box, command) {
  const recorder = box.startJitsight(['record', ...OPTIONS, '--', ...command, 'wait']);
  await recorder.printed(/^ready$/m);
  recorder.signal('SIGSTOP');
  recorder.stdin.end('\n');
  await recorder.printed(new RegExp(`^${STALLED_GENERATIONS} `, 'm'));
  recorder.signal('SIGCONT');
  const run = await recorder.finished();
  assert.equal(run.status, 0, run.stderr);
  return box.profile(undefined, run);
}

// The generation that was running at a time, by the program's own log.
function timetable(log) {
  const lives = [...log.matchAll(/^(\d+) (\d+) (\d+)$/gm)].map((row) => row.slice(1).map(BigInt));
  return (time) => Number(lives.find(([, start, end]) => start <= time && time <= end)?.[0]);
}

// A lane's call goes to its last callee, whose entry turns a new class away.
function isLastCallee(callee, generation) {
  const collections = (number) => Math.ceil(number / GENERATIONS_A_COLLECTION);
  return callee === generation - LANES && collections(callee) === collections(generation);
}

// Unknown frames may stand anywhere. A named one must be where, and when, it really ran.
function isRight({ time, frames }, generationAt) {
  const generation = generationAt(time);
  const names = frames.map(({ name }) => name);
  const lane = names.findIndex((name) => name.startsWith('Churn.lane'));
  if (lane >= 0 && names[lane] !== `Churn.lane${generation % LANES}`) return false;
  const order = ['applyAsInt', 'outer', 'inner'];
  return frames.every(({ name, tier }, at) => {
    if (!name.startsWith('Churn$Generation')) {
      const isJava = JAVA_TIERS.includes(tier) && /^\w+[.$]/.test(name);
      // The JVM may call a class loader from anywhere, but only by way of native frames.
      return !isJava || at === 0 || !/^Churn(\$Generation\d+\.[aio]|\.lane)/.test(names[at - 1]);
    }
    const [, ofClass, ofMethod = ofClass] = name.match(GENERATION) ?? [];
    const isEntry = name.endsWith('.applyAsInt') && at === frames.length - 1;
    if (isEntry && isLastCallee(Number(ofClass), generation)) return true;
    if (Number(ofClass) !== generation || ofMethod !== ofClass) return false;
    const depth = order.findIndex((method) => name.includes(`.${method}`));
    const caller = names[at - 1] ?? '[unknown';
    if (depth < 0 || caller.startsWith('[unknown')) return true;
    return caller.includes(order[depth - 1] ?? 'lane');
  });
}

function reusedAddresses(codes) {
  const compiled = codes.filter((code) => GENERATION.test(code.name) && /^C/.test(code.compiler));
  return compiled.length - new Set(compiled.map(({ address }) => address)).size;
}

for (const jdk of jdks()) {
  const options = { skip: jdk.skip };

  test(`${jdk.name}: unloaded classes and flushed code lend no name`, options, async (t) => {
    const profile = await recordWithStall(sandbox(t), churnCommand(jdk, GENERATIONS));
    assertAtLeast(Number(profile.run.stdout.match(/^unloaded (\d+)/m)[1]), 50, 'unloaded classes');
    const generationAt = timetable(profile.run.stdout);
    const { codes, samples } = profile.dump();
    const wrong = samples.filter((sample) => !isRight(sample, generationAt));
    const shown = wrong.slice(0, 5).map(({ time, frames }) => {
      const inner = frames.slice(-6).map(({ name, tier }) => `${name} [${tier}]`);
      return `\n  in generation ${generationAt(time)}: ${inner.join(';')}`;
    });
    assert.equal(wrong.length, 0, `${wrong.length} of ${samples.length} are wrong:${shown}`);
    // To name nothing would be right too.
    const lanes = profile.stacks().under(/^Churn\.lane/);
    assertAtLeast(lanes.under(GENERATION).total, 300, profile.stacksOfThreadsIn('Churn.main'));
    assertAtLeast(reusedAddresses(codes), 1, 'addresses that the JVM used again');
  });

  test(`${jdk.name}: a redefined method has the lines of its version`, options, (t) => {
    const box = sandbox(t);
    const manifest = box.write('manifest', MANIFEST);
    runTool(path.join(jdk.javaHome, 'bin/jar'), ['cfm', box.path('agent.jar'), manifest]);
    const command = javaCommand(jdk, 'Redefined', ['-javaagent:agent.jar'], ['1']);
    const profile = box.record(command, { options: OPTIONS });
    assertAtLeast(Number(profile.run.stdout), 4, 'redefinitions');
    for (const [version, other] of ['AB', 'BA']) {
      const lines = ['swaps', 'spins', 'ends'].map((what) =>
        lineOf('java/Redefined.java', `// ${version} ${what}`),
      );
      const stacks = profile.stacks('--by', 'line').under(new RegExp(`^Redefined.while${version}`));
      const hasOwnLine = (frame) => {
        const line = bareName(frame).match(/^Redefined\$Version.\.work:(\d+)/)?.[1];
        return !line || lines.includes(Number(line));
      };
      assertStacks(stacks, (frames) => frames.every(hasOwnLine), { samples: 500 });
      assert.equal(stacks.share(new RegExp(`VersionB|spin${other}`)), 0, `${stacks}`);
      const spinning = stacks.under(new RegExp(`^Redefined.spin${version}`));
      assertAtLeast(spinning.share(/^Redefined\$VersionA\.work/), 99, spinning);
      assertAtLeast(spinning.share(new RegExp(`\\.work.*:${lines[1]}$`)), 25, spinning);
    }
    // The JVM's start has brief bursts beyond the stack's copy, which may be truncated.
    const stacks = profile
      .stacksOfThreadsIn('Redefined.main')
      .filter((frames) => !frames.some((frame) => frame.includes('create_vm')));
    assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks.under('[truncated]'));
  });
}

function assertWhole(profile) {
  assert.match(profile.read('dump'), /^end /m);
  assert.equal(profile.json().schema, 1);
}

for (const jdk of jdks(8, 25)) {
  const options = { skip: jdk.skip };

  test(`${jdk.name}: a launched JVM may be killed at any moment`, options, async (t) => {
    for (const delay of KILL_DELAYS_MS) {
      const box = sandbox(t);
      const shell = ['sh', '-c', 'echo $$; exec "$@"', 'sh', ...churnCommand(jdk, ENDLESS)];
      const recorder = box.startJitsight(['record', '-F', '9973', '--', ...shell]);
      const [pid] = await recorder.printed(/^\d+\n/);
      await sleep(delay);
      process.kill(Number(pid), 'SIGKILL');
      const { status, signal, stderr } = await recorder.finished();
      assert(status === KILLED || signal === 'SIGKILL', `${status} ${signal}: ${stderr}`);
      assertWhole(box.profile());
    }
  });

  test(`${jdk.name}: an attached JVM may be killed at any moment`, options, async (t) => {
    for (const delay of KILL_DELAYS_MS.slice(0, 4)) {
      const box = sandbox(t);
      const job = box.start(churnCommand(jdk, ENDLESS));
      await job.printed(/^10 /m);
      const recorder = box.startJitsight(['record', '-F', '9973', '-p', `${job.pid}`]);
      await waitUntil(() => recorder.ended || box.hasRecording());
      await sleep(delay);
      job.signal('SIGKILL');
      const { status, stderr } = await recorder.finished();
      assert.equal(status, 0, stderr);
      assertWhole(box.profile());
    }
  });
}
