'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertAtLeast, buildCSharp, sandbox, vms, waitUntil } = require('./harness');

const PREFIX = 'Events.Program.';
const TRACE = ['--trace', 'exception,monitor'];
const PERF_MAP = { DOTNET_PerfMapEnabled: '2', DOTNET_PerfMapStubGranularity: '2' };
const SECTIONS = ['--verbose', '--sections', 'gc,jit,metadata,exception,monitor,quality'];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// The recording's collections of each generation are those that the program printed.
function assertCollections({ gc }, stdout) {
  const printed = [...stdout.matchAll(/^collections (\d+) (\d+) (\d+)$/gm)];
  assertAtLeast(printed.length, 1);
  for (const generation of [0, 1, 2]) {
    const kinds = gc.kinds.filter(({ name }) => name.startsWith(`gen${generation}`));
    assert.equal(
      sum(kinds.map(({ count }) => count)),
      sum(printed.map((match) => Number(match[generation + 1]))),
      `gen${generation} in ${JSON.stringify(gc.kinds)}`,
    );
  }
}

function assertThrowsAndWaits(profile) {
  const { exception, monitor } = profile.json(...SECTIONS);
  assert.deepEqual(
    exception.types.map(({ name, count }) => [name, count]),
    [['Events.Refusal', 300], ['System.FormatException', 70]],
  );
  const thrown = profile.stacks('--event', 'exception').under(`${PREFIX}Main`, `${PREFIX}Survive`);
  assert.equal(thrown.endingIn(`${PREFIX}Refuse`).total, 300, `${thrown}`);
  assert.equal(thrown.endingIn(`${PREFIX}Slip`).total, 70, `${thrown}`);

  // The runtime's own locks may be contended too.
  const waits = monitor.sites.filter(({ callers }) => callers.includes(`${PREFIX}Enter`));
  assert.equal(sum(waits.map(({ count }) => count)), 12, JSON.stringify(monitor));
  assertAtLeast(sum(waits.map((site) => site.wait_ns)), 12e6);
}

// One thread of this name serves the socket, and each session has another.
function hasSession(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`).filter((tid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/task/${tid}/comm`, 'utf8') === '.NET EventPipe\n';
    } catch {
      return false;
    }
  });
  return threads.length > 1;
}

for (const dotnet of vms('dotnet')) {
  const options = { skip: dotnet.skip };
  const command = (...words) => [dotnet.path, buildCSharp(dotnet, 'Events.cs'), ...words];

  test(`${dotnet.name}: a launch has every collection, throw and wait`, options, (t) => {
    const box = sandbox(t);
    const profile = box.record(command(), { options: TRACE });
    assert.match(profile.run.stdout, /^collections \d+ \d+ \d+\n$/);
    const report = profile.json(...SECTIONS);
    assertCollections(report, profile.run.stdout);
    assertThrowsAndWaits(profile);

    const last = report.gc.pauses.findLast(({ name }) => name === 'gen2');
    assert.equal(last.cause, 'induced');
    assertAtLeast(last.heap_bytes, 200_000 * 56);
    assertAtLeast(last.duration_ns, 1);
    assert.equal(report.gc.heap_used.length, 1);
    assert.equal(report.gc.heap_size.length, 1);
    const main = report.jit.compile_time.methods.find(({ name }) => name === `${PREFIX}Main`);
    assert.equal(main.count, 1);
    assertAtLeast(main.total_ns, 1);
    const images = report.metadata.loaded.map(({ name }) => name);
    assert(images.includes('System.Private.CoreLib') && images.includes('Events'), `${images}`);
    assert.deepEqual(profile.problems(/events/), []);
    assert.deepEqual(box.files(), ['profile.jitsight']);
  });

  test(`${dotnet.name}: children's collections need no option`, options, (t) => {
    const script = '"$@"; DOTNET_gcServer=1 "$@"; true';
    const profile = sandbox(t).record(['sh', '-c', script, 'sh', ...command()]);
    const report = profile.json(...SECTIONS);
    assertCollections(report, profile.run.stdout);
    assert.equal(report.gc.processes.length, 2);
    assert.deepEqual(profile.problems(/events/), []);
  });

  test(`${dotnet.name}: an attach is exact, and stops its session`, options, async (t) => {
    const box = sandbox(t);
    const env = { ...PERF_MAP, DOTNET_PerfMapJitDumpPath: box.dir };
    const job = box.start(command('rounds'), { env });
    await job.printed(/^ready$/m);
    const recorder = box.startJitsight(['record', '-p', `${job.pid}`, '--gc-first', ...TRACE]);
    await waitUntil(() => recorder.ended || box.hasRecording());
    job.stdin.write('\n');
    await job.printed(/^collections/m);
    assert(hasSession(job.pid));
    recorder.signal('SIGINT');
    const run = await recorder.finished();
    assert.equal(run.status, 0, run.stderr);
    await waitUntil(() => !hasSession(job.pid));

    assert.match(job.stdout, /^earlier 1$/m);
    const profile = box.profile();
    assertCollections(profile.json(...SECTIONS), job.stdout);
    assertThrowsAndWaits(profile);
    assert.deepEqual(profile.problems(/events/), []);
  });

  test(`${dotnet.name}: the user's own session is kept`, options, async (t) => {
    const box = sandbox(t);
    const env = { COMPlus_EnableEventPipe: '1', COMPlus_EventPipeConfig: 'None:1:1' };
    const recorder = box.startJitsight(['record', '--', ...command('rounds')], { env });
    await recorder.printed(/^ready$/m);
    await waitUntil(() => recorder.ended || /^coverage/m.test(box.jitsight(['dump']).stdout));
    recorder.stdin.end('\n');
    const run = await recorder.finished();
    assert.equal(run.status, 0, run.stderr);
    assertCollections(box.profile().json(...SECTIONS), run.stdout);
    assert.equal(box.profile().problems(/first events/).length, 1);
    assert.deepEqual(box.files(), ['profile.jitsight', 'trace.nettrace']);
  });

  test(`${dotnet.name}: a killed recorder leaves the program running`, options, async (t) => {
    const box = sandbox(t);
    const recorder = box.startJitsight(['record', ...TRACE, '--', ...command('rounds')]);
    await recorder.printed(/^ready$/m);
    recorder.signal('SIGSTOP');
    recorder.stdin.end('\n\n');
    await recorder.printed(/^collections/m);
    recorder.signal('SIGKILL');
    const { stdout, stderr } = await recorder.finished();
    assert.match(stdout, /^ready\n(earlier \d+\ncollections.*\n){2}done\n$/);
    assert.equal(stderr, '');
  });

  test(`${dotnet.name}: a stopped attach does not hold up the exit`, options, async (t) => {
    const box = sandbox(t);
    const job = box.start(command('rounds'));
    await job.printed(/^ready$/m);
    const recorder = box.startJitsight(['record', '-p', `${job.pid}`, ...TRACE]);
    await waitUntil(() => recorder.ended || box.hasRecording());
    recorder.signalGroup('SIGSTOP');
    // More events than a socket holds.
    job.stdin.end('\n\n\n');
    const { status, stdout } = await job.finished();
    assert.equal(status, 0);
    recorder.signalGroup('SIGCONT');
    assert.equal((await recorder.finished()).status, 0);
    assertCollections(box.profile().json(...SECTIONS), stdout);
  });

  test(`${dotnet.name}: an attach says if there is no socket`, options, async (t) => {
    const box = sandbox(t);
    const job = box.start(command('rounds'), { env: { DOTNET_EnableDiagnostics: '0' } });
    await job.printed(/^ready$/m);
    const refused = box.jitsight(['record', '-p', `${job.pid}`, ...TRACE]);
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, /diagnostics socket.*DOTNET_EnableDiagnostics/s);
    const profile = box.attach(job.pid, ['--duration', '10ms']);
    assert.equal(profile.problems(/events of a \.NET process are missing/).length, 1);
  });
}
