// Pauses, compile time and classes, seen from outside, beside the JVM's own logs.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertAtLeast, javaCommand, jdks, sandbox, waitUntil } = require('./harness');

const [GC, COMPILE, LOAD] = ['1', '2', '4'];
const HEAP_BYTES = 32 << 20;
const LAUNCHED = { 8: 'Parallel', 11: 'G1', 17: 'Z', 21: 'Serial', 25: 'Z' };
const ATTACHED = { 8: 'Serial', 25: 'G1' };
const PAUSE = /^\[(?:Full )?GC .*secs\]$|^.* Pause .*ms$/gm;
const FULL = /Full/;

function command(jdk, collector, args) {
  const log = jdk.version === 8 ? '-XX:+PrintGC' : `-Xlog:gc${collector === 'Z' ? '+phases' : ''}`;
  const flags = [
    ...[`-XX:+Use${collector}GC`, `-Xmx${HEAP_BYTES}`, log, '-verbose:class'],
    ...['-Xcomp', '-XX:-TieredCompilation', '-XX:PerfDataSaveFile=counters'],
    ...['-XX:CompileCommand=quiet', '-XX:CompileCommand=compileonly,Collected$Heavy::*'],
  ];
  return javaCommand(jdk, 'Collected', flags, args);
}

// What the JVM saved as it ended. A counter's value follows its name, at a multiple of 8.
function savedCounter(box, name) {
  const bytes = fs.readFileSync(box.path('counters'));
  const end = bytes.indexOf(`${name}\0`) + name.length + 1;
  return Number(bytes.readBigInt64LE(Math.ceil(end / 8) * 8));
}

function records(profile, type) {
  const parse = (line) => [...line.matchAll(/ (\w+)=(?:"([^"]*)"|(\S*))/g)];
  return profile
    .read('dump')
    .split('\n')
    .filter((line) => line.startsWith(`${type} `))
    .map((line) => Object.fromEntries(parse(line).map(([, key, a, b]) => [key, a ?? b])));
}

function sum(rows, field) {
  return rows.reduce((total, row) => total + Number(row[field]), 0);
}

function assertPauses(pauses, log, collector) {
  const logged = log.match(PAUSE);
  assertAtLeast(logged.length, 4, log);
  assert.equal(sum(pauses, 'count'), logged.length, logged.join('\n'));
  if (collector === 'Z') return;
  const full = pauses.filter(({ name }) => name === 'full');
  assert.equal(sum(full, 'count'), logged.filter((line) => FULL.test(line)).length);
  // A look just as a pause ends cannot tell its cause from the next one's, and gives none.
  assert.match(full.at(-1).detail, /^(System\.gc\(\))?$/);
  assert(pauses.some(({ detail }) => detail));
}

function countClasses(log) {
  return log.match(/^\[Loaded |\[class,load *\] \S+ source: /gm).length;
}

for (const jdk of jdks()) {
  const collector = LAUNCHED[jdk.version] ?? 'G1';

  test(`${jdk.name}, ${collector}: totals are exact up to the exit`, { skip: jdk.skip }, (t) => {
    const box = sandbox(t);
    const profile = box.record(command(jdk, collector, []));
    const activities = records(profile, 'activity');
    const [pauses, compiled, loaded] = [GC, COMPILE, LOAD].map((wanted) =>
      activities.filter(({ kind }) => kind === wanted),
    );
    assertPauses(pauses, profile.run.stdout, collector);
    assert.equal(sum(loaded, 'count'), countClasses(profile.run.stdout));
    assert.equal(sum(compiled, 'count'), savedCounter(box, 'sun.ci.totalCompiles'));
    assert.equal(sum(compiled, 'duration'), savedCounter(box, 'java.ci.totalTime'));
    const [longest] = compiled.filter(({ name }) => name).sort((a, b) => b.duration - a.duration);
    assert.deepEqual([longest?.name, longest?.detail], ['Collected$Heavy.all', 'C2']);
    const covered = records(profile, 'coverage').map(({ kind }) => kind);
    assert.deepEqual(covered.sort(), [GC, COMPILE, LOAD]);
    const sizes = records(profile, 'counter').filter(({ name }) => name === 'heap size');
    assert(sizes.length > 0 && sizes.every(({ value }) => value > 0 && value < HEAP_BYTES + 64));
  });
}

for (const jdk of jdks(8, 25)) {
  const collector = ATTACHED[jdk.version];

  test(`${jdk.name}, ${collector}: an attach omits the past`, { skip: jdk.skip }, async (t) => {
    const box = sandbox(t);
    const job = box.start(command(jdk, collector, ['wait']));
    await job.printed(/^ready$/m);
    const recorder = box.startJitsight(['record', '-p', `${job.pid}`]);
    await waitUntil(() => recorder.ended || /^coverage /m.test(box.jitsight(['dump']).stdout));
    job.stdin.end('\n');
    const [run] = await Promise.all([recorder.finished(), job.finished()]);
    assert.equal(run.status, 0, run.stderr);
    const activities = records(box.profile(), 'activity');
    const log = job.stdout.slice(job.stdout.search(/^ready$/m));
    const [pauses, loaded] = [GC, LOAD].map((wanted) =>
      activities.filter(({ kind }) => kind === wanted),
    );
    assertPauses(pauses, log, collector);
    assert.equal(sum(loaded, 'count'), countClasses(log));
  });
}
