// export --to perf-map, as real perf reads it.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  NEEDS_NAMESPACES,
  NEEDS_ROOT,
  assertAtLeast,
  buildJava,
  buildNative,
  javaCommand,
  jdks,
  lineOf,
  sandbox,
  waitUntil,
  words,
} = require('./harness');

const EXPORT = words('export --to perf-map');
const FLAGS = [
  ...words('-Xbatch -XX:-TieredCompilation -XX:-UsePerfData -XX:CompileCommand=quiet'),
  ...words('-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints'),
  ...['early', 'late'].map((name) => `-XX:CompileCommand=dontinline,TwoPhases::${name}`),
];
const INLINED = 'TwoPhases.mix [inlined in TwoPhases.early]';

const noPerf = !fs.existsSync('/usr/bin/perf') && 'perf is not installed: run scripts/test';
assert(!(noPerf && process.env.CI === 'true'), noPerf);

function startJvm(t, box, jdk) {
  const jvm = box.start(javaCommand(jdk, 'TwoPhases', FLAGS));
  jvm.map = `/tmp/perf-${jvm.pid}.map`;
  jvm.export = (...options) => [...EXPORT, '-p', `${jvm.pid}`, ...options];
  t.after(() => fs.rmSync(jvm.map, { force: true }));
  return jvm;
}

async function warmJvm(t, box, jdk) {
  const jvm = startJvm(t, box, jdk);
  await jvm.printed(/early/);
  return jvm;
}

function succeed(run) {
  assert.equal(run.status, 0, run.stderr);
  return run.stdout;
}

function perfRecord(box, jvm) {
  succeed(box.run(words(`perf record -N -e cpu-clock:u -F 999 -p ${jvm.pid} -- sleep 0.5`)));
}

// The percentage of perf's samples whose symbol is `name`.
function perfShare(box, name) {
  const report = succeed(box.run(words('perf report --stdio --sort sym')));
  return [...report.matchAll(/^ *([\d.]+)% +\[\.\] (.*?)(?: {2}.*| )?$/gm)]
    .filter((row) => row[2] === name)
    .reduce((sum, row) => sum + Number(row[1]), 0);
}

function assertNoOverlap(map) {
  let end = 0n;
  for (const line of map.trimEnd().split('\n')) {
    const [start, size] = line.split(' ', 2).map((number) => BigInt(`0x${number}`));
    assert(start >= end, line);
    end = start + size;
  }
}

for (const jdk of jdks()) {
  const options = { skip: jdk.skip || noPerf };
  test(`${jdk.name}: perf names a live JVM's methods, and what they inline`, options, async (t) => {
    const box = sandbox(t);
    const jvm = await warmJvm(t, box, jdk);
    perfRecord(box, jvm);
    assert.equal(perfShare(box, 'TwoPhases.early'), 0);
    succeed(box.jitsight(jvm.export()));
    assertAtLeast(perfShare(box, 'TwoPhases.early'), 70);
    succeed(box.jitsight(jvm.export('--unfold')));
    assertAtLeast(perfShare(box, INLINED), 50);
    assertNoOverlap(fs.readFileSync(jvm.map, 'utf8'));
  });
}

const [jdk] = jdks(17);
const NEEDS_JDK = { skip: jdk.skip || noPerf };

test('perf names the methods of a recorded JVM after it has gone', NEEDS_JDK, async (t) => {
  const box = sandbox(t);
  const jvm = await warmJvm(t, box, jdk);
  perfRecord(box, jvm);
  const profile = box.attach(jvm.pid, words('--duration 1s'));
  jvm.stdin.end();
  await jvm.finished();
  profile.read(...EXPORT, '-o', jvm.map);
  assertAtLeast(perfShare(box, 'TwoPhases.early'), 70);
  profile.read(...EXPORT, '--unfold', '-o', jvm.map);
  assertAtLeast(perfShare(box, INLINED), 50);
  assert.equal(profile.read(...EXPORT, '--unfold'), fs.readFileSync(jvm.map, 'utf8'));
  assertNoOverlap(fs.readFileSync(jvm.map, 'utf8'));
  assert.match(box.jitsight([...EXPORT, '-o', profile.file]).stderr, /is a recording/);
});

test('--sourcepos and --signatures reach the names of a live map', NEEDS_JDK, async (t) => {
  const box = sandbox(t);
  const jvm = await warmJvm(t, box, jdk);
  const map = succeed(box.jitsight(jvm.export(...words('--sourcepos --signatures -o -'))));
  const line = lineOf('java/TwoPhases.java', 'x = mix(x);');
  assert(map.includes(` TwoPhases.early(long) (TwoPhases.java:${line})\n`), map);
  assert(!fs.existsSync(jvm.map));
});

for (const ending of ['the JVM ends', 'Ctrl-C']) {
  test(`--follow adds new code from the start until ${ending}`, NEEDS_JDK, async (t) => {
    const box = sandbox(t);
    const jvm = startJvm(t, box, jdk);
    const follower = box.startJitsight(jvm.export('--follow'));
    const mapHas = (name) => fs.existsSync(jvm.map) && fs.readFileSync(jvm.map).includes(name);
    await waitUntil(() => follower.ended || mapHas('TwoPhases.early'));
    assert(!mapHas('TwoPhases.late'));
    jvm.stdin.write('\n');
    await jvm.printed(/late/);
    await waitUntil(() => follower.ended || mapHas('TwoPhases.late'));
    perfRecord(box, jvm);
    if (ending === 'Ctrl-C') follower.signal('SIGINT');
    else jvm.stdin.end();
    succeed(await follower.finished());
    assertAtLeast(perfShare(box, 'TwoPhases.late'), 70);
  });
}

test("a link or the JVM's own map is kept, and ours never passes for it", NEEDS_JDK, async (t) => {
  const box = sandbox(t);
  const jvm = await warmJvm(t, box, jdk);
  const doctor = () => box.jitsight(['doctor', '-p', `${jvm.pid}`]).stdout;
  const victim = box.write('victim', 'precious');
  fs.symlinkSync(victim, jvm.map);
  assert.match(box.jitsight(jvm.export()).stderr, /is a symbolic link/);
  assert.equal(fs.readFileSync(victim, 'utf8'), 'precious');
  fs.rmSync(jvm.map);

  succeed(box.jitsight(jvm.export()));
  assert.equal(fs.statSync(jvm.map).mode & 0o777, 0o600);
  assert(!doctor().includes(jvm.map));

  succeed(box.run([`${jdk.javaHome}/bin/jcmd`, `${jvm.pid}`, 'Compiler.perfmap']));
  assert(doctor().includes(jvm.map));
  assert.match(box.jitsight(jvm.export()).stderr, /is the process's own map/);
});

const CONTAINED = { skip: NEEDS_JDK.skip || NEEDS_NAMESPACES.skip };
test("a contained JVM's map goes to its own /tmp, under its own pid", CONTAINED, async (t) => {
  const box = sandbox(t);
  const container = box.start(
    [
      ...words('unshare --map-root-user --mount --pid --fork --mount-proc sh -c'),
      'mount -t tmpfs none /tmp && cp ./*.class /tmp && cd /tmp && exec "$@"',
      ...['-', jdk.path, ...FLAGS, 'TwoPhases'],
    ],
    { cwd: buildJava(jdk, 'TwoPhases') },
  );
  await container.printed(/early/);
  const pid = parseInt(fs.readFileSync(`/proc/${container.pid}/task/${container.pid}/children`));
  succeed(box.jitsight([...EXPORT, '-p', `${pid}`]));
  assert.match(fs.readFileSync(`/proc/${pid}/root/tmp/perf-1.map`, 'utf8'), /TwoPhases\.early/);
  assert(!fs.existsSync(`/tmp/perf-${pid}.map`));
});

const AS_ROOT = { skip: NEEDS_JDK.skip || NEEDS_ROOT.skip };
test("the JVM's user can use a map that root wrote", AS_ROOT, async (t) => {
  const box = sandbox(t);
  const jvm = await warmJvm(t, box, jdk);
  perfRecord(box, jvm);
  succeed(box.jitsight(jvm.export(), { root: true }));
  assert.equal(fs.statSync(jvm.map).uid, 0);
  assertAtLeast(perfShare(box, 'TwoPhases.early'), 70);
});

test('a process with no JIT, and options that do not fit, are explained', async (t) => {
  const box = sandbox(t);
  const tasks = buildNative('tasks.c');
  const target = box.start([tasks, ...words('say ready wait')]);
  await target.printed(/ready/);
  box.record([tasks, ...words('first 0.05')]);
  for (const [options, status, message] of [
    [`-p ${target.pid}`, 1, /found no JIT code in tasks/],
    ['', 1, /no process of the profile has JIT code/],
    ['--follow', 2, /Add -p PID/],
    [`-p ${target.pid} profile.jitsight`, 2, /not a recording/],
    [`-p ${target.pid} --follow -o -`, 2, /not standard output/],
    ['--by line', 2, /no rows/],
    ['--unfold --to folded', 2, /for perf maps/],
  ]) {
    const run = box.jitsight([...EXPORT, ...words(options)]);
    assert.deepEqual([run.status, run.stdout], [status, ''], options);
    assert.match(run.stderr, message);
  }
  assert(!fs.existsSync(`/tmp/perf-${target.pid}.map`));
});
