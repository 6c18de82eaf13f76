// --trace on HotSpot, by the JVMTI agent, and what the JVM's attach interface gives without one.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertFailure,
  bareName,
  buildNative,
  javaCommand,
  jdks,
  sandbox,
  waitUntil,
} = require('./harness');

// As in Traced.java.
const ROUNDS = 300;
const WAITS = 20;
const WAIT_NS = 5e6;
const KEPT = 5000;
const SMALL = { count: ROUNDS * 40_000, size: 32 };
const LARGE = { count: ROUNDS * 50, size: 32_768 };

// Each kind of object gets over 10,000 samples, so 5% is more than five standard errors.
const ALLOC = 'alloc=16K';
const TOLERANCE = 0.05;

const FLAGS = ['-Xcheck:jni', '-Xmx64m'];
const SAMPLES_ALLOCATIONS = 11;
// JDK 8's own launcher earns this one.
const LAUNCHER_WARNING = /^WARNING.* from CallStaticObjectMethod\n/m;

const rowOf = (section, name) =>
  section.types.find((row) => row.name === name) ?? assert.fail(`no type ${name}`);

function assertNoJniWarning(stdout) {
  assert.doesNotMatch(stdout.replace(LAUNCHER_WARNING, ''), /warning|fatal/i);
}

function assertAllocated({ alloc }, site, type, { count, size }) {
  const row = alloc.sites.find((found) => found.name === site && found.type === type);
  for (const ratio of [row.count / count, row.bytes / (count * size)]) {
    assert(Math.abs(ratio - 1) < TOLERANCE, `${type} is at ${ratio} of the truth`);
  }
}

function assertWaits(profile) {
  const gate = rowOf(profile.json().monitor, 'Traced$Gate');
  assert.equal(gate.count, WAITS);
  // The waiter reads the clock a little after it shows as blocked.
  assert(gate.wait_ns > (WAITS * WAIT_NS) / 2 && gate.wait_ns < profile.json().header.duration_ns);
  const stacks = profile.stacks('--event', 'monitor');
  assert(stacks.under('java.lang.Thread.run').endingIn('Traced.enter').total > 0, `${stacks}`);
}

function assertLive({ heapshot }) {
  const { count, bytes } = rowOf(heapshot, 'Traced$Kept');
  assert.deepEqual([count, bytes], [KEPT, KEPT * 24]);
  assert.equal(rowOf(heapshot, 'Traced$Keeper[]').count, 1);
}

function assertThrows(profile) {
  const thrown = (name) => rowOf(profile.json('--verbose').exception, name).count;
  for (const name of ['Plain', 'PassedOn', 'ThroughJni', 'FromJni']) {
    assert.equal(thrown(`Traced$${name}`), ROUNDS, name);
  }
  assert.equal(thrown('java.lang.ArithmeticException'), ROUNDS);
  assert.equal(thrown('Traced$Reused'), 2 * ROUNDS);
  const [{ frames, count }] = profile.stacks('--event', 'exception').endingIn('Traced.divide').rows;
  assert.equal(count, ROUNDS);
  assert.equal(
    frames
      .map(bareName)
      .join(' ')
      .replaceAll('Traced', '')
      .replace(/\$\d+ /, ' '),
    '.main .repeat $$Lambda.accept .throwAll .swallow $$Lambda.run .lambda$throwAll .divide',
  );
}

// Traced.java at the other end of a pipe.
async function serve(box, jdk, flags = []) {
  const job = box.start(javaCommand(jdk, 'Traced', [...FLAGS, ...flags], ['serve']));
  await job.printed(/^ready$/m);
  return job;
}

async function order(job, line) {
  const next = (job.stdout.match(/^done /gm) ?? []).length + 1;
  job.stdin.write(`${line}\n`);
  await job.printed(new RegExp(`^done ${next}$`, 'm'));
}

async function assertEndsWell(job) {
  job.stdin.end();
  const { status, stdout, stderr } = await job.finished();
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stdout, /thread dump/);
  assertNoJniWarning(stdout);
  assert(!fs.existsSync(`/tmp/.attach_pid${job.pid}`));
}

async function startRecorder(box, job, options, how = {}) {
  const recorder = box.startJitsight(['record', '-p', `${job.pid}`, ...options], how);
  // It answers only once it samples.
  const start = ['control', 'start', '-p', `${recorder.pid}`];
  await waitUntil(() => recorder.ended || box.jitsight(start, how).status === 0);
  assert(!recorder.ended, recorder.stderr);
  return recorder;
}

async function shootAndStop(box, recorder, how = {}) {
  const shot = box.jitsight(['control', 'heapshot', '-p', `${recorder.pid}`], how);
  assert.equal(shot.status, 0, shot.stderr);
  recorder.signal('SIGINT');
  const run = await recorder.finished();
  assert.equal(run.status, 0, run.stderr);
  return box.profile('profile.jitsight', run);
}

function agentThreads(pid) {
  const nameOf = (tid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/task/${tid}/comm`, 'utf8');
    } catch {
      return '';
    }
  };
  return fs.readdirSync(`/proc/${pid}/task`).filter((tid) => nameOf(tid) === 'jitsight agent\n');
}

for (const jdk of jdks(8, 25)) {
  test(`${jdk.name}: throws, waits, pauses and live objects are exact`, { skip: jdk.skip }, (t) => {
    const includes = ['include', 'include/linux'].map((folder) => `-I${jdk.javaHome}/${folder}`);
    const library = buildNative('java/traced.c', { flags: [...includes, '-shared', '-fPIC'] });
    const flags = [...FLAGS, '-verbose:gc', `-XX:+Use${jdk.version === 8 ? 'Parallel' : 'G1'}GC`];
    const profile = sandbox(t).record(javaCommand(jdk, 'Traced', flags, [library]), {
      options: ['--trace', `${ALLOC},exception,monitor,heapshot`],
    });
    const report = profile.json('--verbose');
    assertNoJniWarning(profile.run.stdout);
    assert.doesNotMatch(profile.run.stderr, /Picked up/);
    assert.doesNotMatch(`${report.header.command}`, /agentpath/);
    assertThrows(profile);
    assertWaits(profile);

    const logged = (pattern) => profile.run.stdout.match(pattern).length;
    assert.equal(report.gc.count, logged(/^\[(Full )?GC |\) Pause /gm));
    const full = report.gc.kinds.find(({ name }) => name === 'full');
    assert.equal(full.count, logged(/^\[Full GC |Pause Full/gm));

    assertLive(report);
    assert.equal(report.heapshot.shots.at(-1).reason, 'at exit');
    const holdersOf = (name) => rowOf(report.heapshot, name).holders;
    assert.deepEqual(holdersOf('Traced$Kept'), [{ name: 'Traced$Keeper', references: KEPT }]);
    assert.equal(holdersOf('Traced$Keeper[]')[0].name, '[static field of Traced]');

    if (jdk.version < SAMPLES_ALLOCATIONS) {
      assert.match(profile.run.stderr, /^jitsight: JDK 8 cannot sample allocations/);
      assert.equal(profile.problems(/JDK 11 or later/).length, 1);
      return;
    }
    assertAllocated(report, 'Traced.allocateSmall', 'Traced$Small', SMALL);
    assertAllocated(report, 'Traced.allocateLarge', 'short[]', LARGE);
    // Were it two functions, each would be shown with its position.
    const sampled = profile.row('Traced.allocateSmall');
    const site = report.alloc.sites.find(({ name }) => name === sampled.name);
    assert.deepEqual([site.module, site.file], [sampled.module, sampled.file]);
  });
}

for (const jdk of jdks(17)) {
  const options = { skip: jdk.skip };

  test('a JVM below a wrapper outlives a recorder that is killed', options, async (t) => {
    const box = sandbox(t);
    // Node would close a pipe of its own when the recorder ends.
    box.run(['mkfifo', 'input']);
    const job = box.startJitsight([
      ...['record', '--trace', `${ALLOC},exception,monitor,heapshot`, '--'],
      ...['sh', '-c', 'echo pid $$; exec "$@" <input', 'sh'],
      ...javaCommand(jdk, 'Traced', FLAGS, ['serve']),
    ]);
    const [, pid] = await job.printed(/^pid (\d+)$/m);
    job.stdin = fs.createWriteStream(box.path('input'));
    await order(job, 'throw');
    assert.equal(agentThreads(pid).length, 1);
    job.stdin.write('throw allocate contend\n');
    job.signal('SIGKILL');
    await job.printed(/^done 2$/m);
    await waitUntil(() => agentThreads(pid).length === 0);
    await order(job, 'throw');
    job.stdin.end();
    const { stdout } = await job.finished();
    assertNoJniWarning(stdout);
    assert.deepEqual(box.files().filter((name) => name.startsWith('hs_err')), []);
  });

  test('a second --inject works after the first recorder was killed', options, async (t) => {
    const box = sandbox(t);
    const job = await serve(box, jdk);
    const inject = ['--inject', '--trace', `${ALLOC},monitor,heapshot`];
    const first = await startRecorder(box, job, inject);
    await order(job, 'contend');
    first.signal('SIGKILL');
    await first.finished();

    const second = await startRecorder(box, job, inject);
    await order(job, 'allocate contend');
    const profile = await shootAndStop(box, second);
    assertWaits(profile);
    assertLive(profile.json('--verbose'));
    assertAllocated(profile.json(), 'Traced.allocateLarge', 'short[]', LARGE);
    await waitUntil(() => agentThreads(job.pid).length === 0);
    await assertEndsWell(job);
  });

  test('a JVM that cannot take the signal does not get it', options, async (t) => {
    const box = sandbox(t);
    for (const flag of ['-XX:+DisableAttachMechanism', '-Xrs']) {
      const job = await serve(box, jdk, [flag]);
      // Under -Xrs it listens from the start.
      fs.rmSync(`/tmp/.java_pid${job.pid}`, { force: true });
      const run = box.jitsight(['record', '-p', `${job.pid}`, '--inject', '--trace', 'monitor']);
      assertFailure(run, 1, new RegExp(flag.replace('+', '\\+')));
      await assertEndsWell(job);
    }
  });
}

// JDK 8 would refuse root's own connection.
for (const jdk of jdks(8)) {
  const skip = jdk.skip || NEEDS_ROOT.skip;
  test("root gets a collection and a shot of a user's JVM, with no agent", { skip }, async (t) => {
    const box = sandbox(t);
    const job = await serve(box, jdk, ['-verbose:gc']);
    const recorder = await startRecorder(box, job, ['--gc-first'], { root: true });
    await job.printed(/Full GC \(System\.gc|Full GC \(Diagnostic/);
    const profile = await shootAndStop(box, recorder, { root: true });
    assertLive(profile.json('--verbose'));
    assert.doesNotMatch(fs.readFileSync(`/proc/${job.pid}/maps`, 'utf8'), /jitsight-jvm/);
    await assertEndsWell(job);
  });
}
