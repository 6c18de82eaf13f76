// perf.data: public files with known totals, hand-made ones, and what perf records here.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');
const {
  NEEDS_FORMATS, NEEDS_ROOT, Stacks, assertAtLeast, assertFailure, assertNear, assertStacks,
  buildNative, needsProgram, program, publicFile, sandbox, vm, words,
} = require('./harness');
const { perfPipe: pipe } = require('./harness/perf_pipe');

const NEEDS_PERF = needsProgram('perf');
const CODE = 0x7000_0000;

// Each file's totals, by event. The first is the default.
const TOTALS = {
  'perf.data.callgraph-3.8': { cycles: 1768 },
  'perf.data.raw_callgraph_branch-3.4': { cycles: 513 },
  'perf.data.i686-3.4': {
    cycles: 147, instructions: 155, 'cache-references': 116, 'cache-misses': 89, branches: 95,
    'branch-misses': 101,
  },
  'perf.data.armv7.perf_3.14-3.8': { cycles: 700 },
  'perf.data.ctx_switch_namespaces-4.14': { cycles: 2 },
  'perf.data.lost_samples-4.4': {
    'cycles:pp': 97, 'instructions:pp': 80, 'branch-instructions:pp': 14,
  },
  'perf.data.hybrid_topology': { 'cpu_core/cycles:ppp/': 7 },
  'perf.data.piped.no_attr_ids-4.14': { cycles: 7 },
  'perf.data.piped.target.throttled-3.4': { cycles: 228 },
  'sleep.compressed.pipe.data': { 'cycles:P': 8 },
};

function open(box, contents, name = 'perf.data') {
  box.write(name, contents);
  return box.profile(name);
}

// A `-o -` among the options gives the pipe form.
function perfRecord(box, options, command, { root } = {}) {
  // An unprivileged user may not ask for the kernel's frames.
  const event = root ? 'cpu-clock' : 'cpu-clock:u --user-callchains';
  const line = `perf record --no-bpf-event -q -e ${event} -F 4999 ${options} -- "$@"`;
  const script = options.includes('-o -') ? `${line} >perf.data` : line;
  const run = box.run(['sh', '-c', script, 'sh', ...command], { root });
  assert.equal(run.status, 0, run.stderr);
  return box.profile('perf.data');
}

function assertSplit(stacks) {
  const callers = stacks.under(/^caller\d0/, 'shared');
  assertAtLeast(callers.total, 300, stacks);
  // A round of the program is shorter than the time between two samples.
  const tolerance = 5 * 50 / Math.sqrt(callers.total);
  for (const share of [50, 30, 20]) {
    assertNear(callers.share(`caller${share}`), share, tolerance, stacks);
  }
}

const leaves = (profile) => profile.dump().samples.map(({ frames }) => frames.at(-1).name);

test('public files give their known totals, and none of our names', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  for (const [name, totals] of Object.entries(TOTALS)) {
    const profile = open(box, publicFile(`perf-data/${name}`));
    for (const [index, [event, total]] of Object.entries(totals).entries()) {
      const { sample } = profile.json(...(index ? ['--event', event] : []));
      assert.deepEqual([sample.event, sample.total], [event, total], name);
      assert.deepEqual(sample.functions.filter((row) => !row.name.startsWith('[')), [], name);
    }
  }
});

test('a file reads the same when gzipped on standard input', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const contents = publicFile('perf-data/perf.data.callgraph-3.8');
  const run = box.jitsight(words('export --to folded -'), { input: zlib.gzipSync(contents) });
  assert.equal(run.stdout, open(box, contents).read('export', '--to', 'folded'), run.stderr);
});

test('a cut keeps the samples before it, and says so', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const contents = publicFile('perf-data/perf.data.callgraph-3.8');
  const profile = open(box, contents.subarray(0, 300_001));
  assertAtLeast(profile.json().sample.total, 500);
  assert.equal(profile.problems(/is cut off at byte/).length, 1);
  const report = (input) => box.jitsight(['report', '-'], { input });
  assertFailure(report(contents.subarray(0, 60)), 1, /as a perf.data.*cut short/);
  assertFailure(report(Buffer.from('2ELIFREP'.padEnd(200, '\0'))), 1, /big-endian/);
});

test('seeded damage gives a report or one line, and never a crash', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  let seed = 1;
  const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  for (const name of Object.keys(TOTALS)) {
    for (let round = 0; round < 4; round++) {
      const input = publicFile(`perf-data/${name}`);
      for (let count = 1 + below(8); count--;) {
        input[below(round % 2 ? input.length : 1000)] = below(256);
      }
      box.write('damaged', round ? input : input.subarray(0, below(input.length)));
      const run = box.jitsight(['report', 'damaged']);
      assert([0, 1].includes(run.status), `${name}, round ${round}: ${run.signal} ${run.stderr}`);
      if (run.status) assert.match(run.stderr, /^jitsight: /);
    }
  }
});

test('records count in order of time, and ticks become perf\'s time', (t) => {
  const box = sandbox(t);
  const dump = `jit-${pipe.PID}.dump`;
  const loads = [[400, CODE, 'early'], [800, CODE, 'late'], [800, CODE + 16, 'sole']];
  box.write(dump, pipe.jitdump(...loads));
  const records = [
    ...[pipe.sample(2100, CODE), pipe.sample(1900, CODE), pipe.endOfRound()],
    ...[pipe.mapping(1000, CODE, 4096, '//anon'), pipe.mapping(1001, 4096, 4096, `/gone/${dump}`)],
    ...[pipe.sample(2200, CODE + 16), pipe.lost(2300, 5), pipe.endOfRound()],
    ...[pipe.sample(2400, CODE), pipe.filtered(1000)],
  ];
  const timed = open(box, pipe.of(pipe.tickRate(1, 3, 800), ...records));
  assert.deepEqual(leaves(timed), ['early', 'late', 'sole', 'late']);
  assert.equal(timed.json().quality.lost, 5);

  const untimed = open(box, pipe.of(...records));
  assert.deepEqual(leaves(untimed), ['[unknown JIT code]', '[unknown JIT code]', 'sole', 'late']);
  assert.equal(untimed.stacks().under('late').total, 1);
  assert.equal(untimed.problems(/2 entries .* share their addresses.*-k mono/).length, 1);
});

test('a perf map needs addresses that fit, and another machine\'s is named aloud', (t) => {
  const box = sandbox(t);
  const map = `perf-${pipe.PID}.map`;
  const contents = pipe.of(
    pipe.mapping(1, CODE, 4096, '//anon'), pipe.mapping(2, 0x400000, 4096, '/bin/sh'),
    pipe.sample(3, CODE), pipe.sample(4, 0x400000),
  );
  box.write(map, '400000 10 builtin\n50000000 10 elsewhere\n');
  assert.deepEqual(leaves(open(box, contents)), ['[unknown JIT code]', '[unknown in sh]']);
  box.write(map, `${CODE.toString(16)} 10 </script>\n`);
  assert.deepEqual(leaves(open(box, contents)), ['</script>', '[unknown in sh]']);
  assert.match(box.jitsight(['report', 'perf.data']).stderr, /warning: JIT code is named from/);
  assert(box.files().includes(map));
});

function ownVdso() {
  const maps = fs.readFileSync('/proc/self/maps', 'utf8');
  const [start, end] = maps.match(/^(\w+)-(\w+) .*\[vdso\]$/m).slice(1).map((n) => parseInt(n, 16));
  const bytes = Buffer.alloc(end - start);
  const memory = fs.openSync('/proc/self/mem');
  fs.readSync(memory, bytes, 0, bytes.length, start);
  fs.closeSync(memory);
  const id = bytes.indexOf('\x14\0\0\0\x03\0\0\0GNU\0') + 12;
  return { start, size: bytes.length, id: bytes.subarray(id, id + 20) };
}

test('the 64-bit vDSO lends no names to a 32-bit program', (t) => {
  const { start, size, id } = ownVdso();
  const namesAt = (base) => {
    const samples = Array.from({ length: size / 16 }, (_, i) => pipe.sample(2 + i, base + 16 * i));
    const head = [pipe.buildId(id, '[vdso]'), pipe.mapping(1, base, size, '[vdso]')];
    return leaves(open(sandbox(t), pipe.of(...head, ...samples))).join();
  };
  assert.match(namesAt(start), /getcpu/);
  assert.doesNotMatch(namesAt(0xf7f0_0000), /getcpu/);
});

// An optimised leaf has no frame, whatever the flags.
const framed = () => buildNative('known_split.c', { flags: ['-O0', '-fno-omit-frame-pointer'] });

test('call chains give the known split, but only from the very binary', NEEDS_PERF, (t) => {
  const box = sandbox(t);
  const copy = box.write('app', fs.readFileSync(framed()), 0o755);
  const cache = `${box.home}/.debug`;
  fs.mkdirSync(cache);
  box.own(cache);
  const profile = perfRecord(box, '-g', [copy, '0.3']);
  assertSplit(profile.stacks());
  assert.match(profile.row('shared').file, /known_split\.c$/);

  fs.rmSync(copy); // the cache has a hard link to it
  box.write('app', fs.readFileSync(buildNative('known_split.c')));
  assertSplit(box.profile('perf.data').stacks());
  fs.rmSync(cache, { recursive: true });
  const without = box.profile('perf.data');
  assert.equal(without.stacks().under('shared').total, 0);
  assert.equal(without.problems(/app has no names: no file here has the build id/).length, 1);
});

test('a pipe has no build ids, so its binary must be unchanged', NEEDS_PERF, (t) => {
  const box = sandbox(t);
  const copy = box.write('app', fs.readFileSync(framed()), 0o755);
  assertSplit(perfRecord(box, '-g -o -', [copy, '0.3']).stacks());
  const earlier = fs.statSync(copy).ctimeMs / 1000 - 10;
  fs.utimesSync(box.path('perf.data'), earlier, earlier);
  assert.equal(box.profile('perf.data').stacks().under('shared').total, 0);
});

test('compressed copies of the stack are unwound to their root', NEEDS_PERF, (t) => {
  const options = '-z --buildid-mmap --call-graph dwarf,4096';
  const stacks = perfRecord(sandbox(t), options, [buildNative('known_split.c'), '0.3']).stacks();
  assertSplit(stacks);
  assertStacks(stacks.under('shared'), (frames) => frames[0] === '_start');
});

const NEEDS_KERNEL = { skip: NEEDS_PERF.skip || NEEDS_ROOT.skip };

test('kernel frames have names, and forks and execs are followed', NEEDS_KERNEL, (t) => {
  const tasks = buildNative('tasks.c', { flags: ['-fno-omit-frame-pointer'] });
  const command = ['sh', '-c', '"$0" first 0.05 fork read 0.1; true', tasks];
  const box = sandbox(t);
  perfRecord(box, '-N -g', command, { root: true });
  const run = box.jitsight(words('export --to folded --process tasks perf.data'), { root: true });
  const stacks = Stacks.parse(run.stdout);
  assertAtLeast(stacks.under('first').total, 20, stacks);
  assertAtLeast(stacks.under(/^(__x64_sys_read|ksys_read|vfs_read)/).total, 20, stacks);
});

const node = vm('node20');
for (const [flag, options] of [['--perf-prof', '-k mono -g'], ['--perf-basic-prof', '-g']]) {
  test(`Node's ${flag} gives functions and tiers`, { skip: NEEDS_PERF.skip || node.skip }, (t) => {
    const box = sandbox(t);
    const flags = [flag, '--no-concurrent-recompilation', '--interpreted-frames-native-stack'];
    const command = [node.path, ...flags, program('known_split.js')];
    const wrapper = ['sh', '-c', 'echo $$ >pid; exec "$@" 0.6', 'sh'];
    const profile = perfRecord(box, `-N ${options}`, [...wrapper, ...command]);
    const pid = fs.readFileSync(box.path('pid'), 'utf8').trim();
    t.after(() => fs.rmSync(`/tmp/perf-${pid}.map`, { force: true }));
    assertSplit(profile.stacks());
    assert.match(profile.row('shared').file, /known_split\.js$/);
    assertAtLeast(profile.stacks('--focus', '/^shared$/', '--by', 'tier').share('optimised'), 50);
  });
}
