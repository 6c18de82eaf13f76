'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  NEEDS_NAMESPACES,
  assertAtLeast,
  buildNative,
  javaCommand,
  jdks,
  sandbox,
  words,
} = require('./harness');

// The name that the thread in each method must have.
const NAMES = {
  main: /^main$/,
  latin: /^a Latin-1 name, très long$/,
  wide: /^a UTF-16 name: 線程 𝒜$/,
  namesake: /^GC Thread#99$/,
  renamedByItself: /^a thread that renames itself: after$/,
  renamedByAnother: /^renamed by another thread$/,
};

const Z = '-XX:+UnlockExperimentalVMOptions -XX:+UseZGC';

// Each collector and each form of object, with the JDKs on which to try it.
const SETTINGS = [
  ['-XX:+UseG1GC', [8, 11, 17, 21, 25]],
  ['-XX:+UseParallelGC -XX:-UseCompressedOops', [8, 21]],
  ['-XX:+UseSerialGC -XX:-UseCompressedClassPointers', [11, 17, 25]],
  ['-XX:+UseParallelGC -XX:+UseCompactObjectHeaders -XX:HeapBaseMinAddress=40g', [25]],
  // JDK 11's ZGC is not followed where it moves an object, so a rename may be missed there.
  [Z, [17, 21, 25]],
  [`${Z} -XX:+ZGenerational`, [21]],
];

function command(jdk, flags, seconds, idle = 0) {
  return javaCommand(jdk, 'NamedThreads', ['-Xmx256m', ...words(flags)], [`${seconds}`, `${idle}`]);
}

function threadsOf(profile) {
  return profile.json('--verbose', '--sections', 'thread').thread.threads;
}

function namesIn(profile, method) {
  const { rows } = profile.stacks('--threads').under(`NamedThreads.${method}`);
  return [...new Set(rows.map(({ frames }) => frames[1].replace(/ \(\d+\)$/, '')))];
}

function assertNames(profile) {
  for (const [method, name] of Object.entries(NAMES)) {
    assert.match(namesIn(profile, method).join('|'), name);
  }
  // One that ends before the recorder gets to it keeps the kernel's name.
  const brief = namesIn(profile, 'brief');
  for (const name of brief) assert.match(name, /^(one of the brie(f threads #\d+)?|java)$/);
  assertAtLeast(brief.filter((name) => name.includes('#')).length, 2, brief);
}

function samplesIn(threads, name, tier) {
  return threads
    .filter((thread) => name.test(thread.name))
    .reduce((sum, thread) => sum + (thread.tiers[tier] ?? 0), 0);
}

function assertCategories(profile, collector) {
  const threads = threadsOf(profile);
  for (const [name, tier] of [
    [collector, 'gc'],
    [/^C[12] CompilerThread\d+$/, 'compiler'],
  ]) {
    const samples = samplesIn(threads, name, tier);
    assertAtLeast(samples, 3, JSON.stringify(threads));
    assertAtLeast(samples, 2 * samplesIn(threads, name, 'runtime'), JSON.stringify(threads));
  }
  assert(samplesIn(threads, NAMES.namesake, 'gc') < 5);
}

function collectorThreads(flags) {
  return flags.includes('Serial') ? /^VM Thread$/ : /^((Par)?GC Thread|GC task|Gang worker|[XZ]Worker)/;
}

// A JDK of links to the real one, but for a libjvm.so without symbols.
function strippedCopy(box, jdk) {
  const home = box.path('jdk');
  const library = jdk.version === 8 ? 'jre/lib/amd64/server/libjvm.so' : 'lib/server/libjvm.so';
  assert.equal(box.run(['cp', '-rs', `${jdk.javaHome}/.`, home]).status, 0);
  const launcher = jdk.version === 8 ? 'jre/lib/amd64/jli/libjli.so' : 'lib/libjli.so';
  for (const file of ['bin/java', launcher, library]) {
    fs.rmSync(path.join(home, file));
    fs.copyFileSync(path.join(jdk.javaHome, file), path.join(home, file));
    box.own(path.join(home, file));
  }
  const removed = words('-R .note.gnu.build-id -R .gnu_debuglink');
  assert.equal(box.run(['strip', ...removed, path.join(home, library)]).status, 0);
  return path.join(home, 'bin/java');
}

for (const jdk of jdks()) {
  const options = { skip: jdk.skip };

  for (const [flags] of SETTINGS.filter(([, versions]) => versions.includes(jdk.version))) {
    test(`${jdk.name} ${flags}: threads have whole names, and categories`, options, (t) => {
      const profile = sandbox(t).record(command(jdk, flags, 1));
      assertNames(profile);
      assertCategories(profile, collectorThreads(flags));
    });
  }

  test(`${jdk.name}: an attach finds the names among many threads`, options, async (t) => {
    const box = sandbox(t);
    const job = box.start(command(jdk, jdk.version >= 17 ? Z : '-XX:+UseG1GC', 100, 200));
    await job.printed(/ready/);
    assertNames(box.attach(job.pid, ['--duration', '2']));
  });
}

for (const jdk of jdks(8, 25)) {
  test(`${jdk.name}: categories need no symbols or kernel names`, { skip: jdk.skip }, (t) => {
    const box = sandbox(t);
    const [, ...rest] = command(jdk, '-XX:+UseG1GC', 1);
    const nameless = buildNative('java/nameless.c', { flags: ['-shared', '-fPIC'] });
    const profile = box.record(['env', `LD_PRELOAD=${nameless}`, strippedCopy(box, jdk), ...rest]);
    assert.equal(profile.stacks().under(/^CompileBroker::/).total, 0);
    assertCategories(profile, collectorThreads('G1'));
  });
}

for (const jdk of jdks(21)) {
  const skip = jdk.skip || NEEDS_NAMESPACES.skip;
  test(`${jdk.name}: names are found in another pid namespace`, { skip }, (t) => {
    const unshare = words('unshare --map-root-user --pid --fork');
    assertNames(sandbox(t).record([...unshare, ...command(jdk, '-XX:-UsePerfData', 1)]));
  });
}
