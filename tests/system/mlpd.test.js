// The files of Mono's log profiler. The programs' first lines give their known numbers.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { assertAtLeast, buildMono, sandbox, vm } = require('./harness');
const { monoLog } = require('./harness/mlpd');

const mono = vm('mono');
const OPTIONS = { skip: mono.skip };
const SECTIONS = 'thread,gc,jit,metadata,alloc,exception,monitor,call,heapshot,counter';
const VERSION_OFFSET = 6;

const sections = (profile) => profile.json('--verbose', '--sections', SECTIONS);
const named = (rows, name) => rows.find((row) => row.name === name) ?? assert.fail(`no ${name}`);
const countAndBytes = (rows, name) => [named(rows, name).count, named(rows, name).bytes];
const counts = (rows) => Object.fromEntries(rows.map((row) => [row.name, row.count]));

// From each stack, with the class's name left out, to its count.
function ways(profile, event, type) {
  const { rows } = profile.stacks('--event', event, ...(type ? ['--label', `type=${type}`] : []));
  const short = (frames) => frames.join(' ').replaceAll('KnownCounts.', '');
  return Object.fromEntries(rows.map(({ frames, count }) => [short(frames), count]));
}

// `theirs` gives the numbers that a pattern finds in mprof-report's report.
function logRun(box, options, name, ...args) {
  const log = `--profile=log:${options},output=run.mlpd`;
  assert.equal(box.run([mono.path, log, buildMono(name), ...args]).status, 0);
  const { stdout } = box.run(['mprof-report', '--verbose', 'run.mlpd']);
  const theirs = (section, pattern) =>
    (stdout.slice(stdout.indexOf(section)).match(pattern) ?? assert.fail(`no ${pattern}`))
      .slice(1)
      .map(Number);
  return { profile: box.profile('run.mlpd'), theirs };
}

function assertKnownCounts({ profile, theirs }) {
  const { alloc, exception, monitor, heapshot, gc } = sections(profile);
  const known = { Small: [30000, 24], 'Big[]': [200, 4032], Node: [1500, 32], Leaf: [1000, 24] };
  for (const [type, [count, size]] of Object.entries(known)) {
    assert.deepEqual(countAndBytes(alloc.types, type), [count, count * size]);
    const row = new RegExp(`(\\d+) +(\\d+) +\\d+ ${type.replace('[]', '\\[\\]')}$`, 'm');
    assert.deepEqual(theirs('Allocation summary', row), [count * size, count]);
  }
  const total = /Total memory allocated: (\d+) bytes in (\d+) objects/;
  assert.deepEqual(theirs('Allocation summary', total), [alloc.bytes, alloc.count]);
  assert.deepEqual(ways(profile, 'alloc', 'Small'), {
    'Main First MakeSmall': 20000,
    'Main Second MakeSmall': 10000,
  });

  assert.deepEqual(ways(profile, 'exception', 'KnownException'), {
    'Main ThrowIndirectly Relay Thrower': 50,
    'Main ThrowDirectly Thrower': 20,
  });
  assert.deepEqual(theirs('Exception summary', /Throws: (\d+)/), [exception.count]);

  assert.equal(named(monitor.types, 'Gate').count, 5);
  assert(named(monitor.types, 'Gate').wait_ns > 0);
  assert.deepEqual(theirs('Monitor lock summary', /: (5) contentions/), [5]);

  for (const [type, bytes] of Object.entries({ Node: 32000, Leaf: 24000 })) {
    assert.deepEqual(countAndBytes(heapshot.types, type), [1000, bytes]);
    const row = new RegExp(`(\\d+) +(\\d+) +\\d+ ${type}\\b`);
    assert.deepEqual(theirs('Heap shot summary', row), [bytes, 1000]);
  }
  assert.deepEqual(named(heapshot.types, 'Node').holders.slice(0, 2), [
    { name: 'Node', references: 999 },
    { name: '[static fields of KnownCounts]', references: 1 },
  ]);

  assert.deepEqual(theirs('GC summary', /Gen1 collections: (\d+)/), [
    named(gc.kinds, 'major').count,
  ]);
  assert.deepEqual(theirs('GC summary', /Max heap size: (\d+)/), [gc.heap_size[0].maximum]);
  assert.deepEqual(profile.problems(/cut off/), []);
}

test('a log with calls gives the known numbers, and mprof-report agrees', OPTIONS, (t) => {
  const run = logRun(sandbox(t), 'alloc,calls,monitor,heapshot', 'KnownCounts.cs');
  assertKnownCounts(run);
  const { call } = sections(run.profile);
  const known = { MakeSmall: 30000, Thrower: 70, Relay: 50, Cleanup: 50, Fibonacci: 1973 };
  for (const [name, calls] of Object.entries(known)) {
    assert.equal(named(call.functions, `KnownCounts.${name}`).calls, calls);
    const row = new RegExp(`(\\d+) KnownCounts:${name} `);
    assert.deepEqual(run.theirs('Method call summary', row), [calls]);
  }
  assert.equal(ways(run.profile, 'call')['Main ThrowIndirectly Relay Cleanup'], 50);
  assert.equal(named(call.functions, 'KnownCounts.Main').module, 'KnownCounts');
});

test('a log with backtraces gives them too, in any form', OPTIONS, async (t) => {
  const box = sandbox(t);
  const run = logRun(box, 'alloc,legacy,jit,heapshot', 'KnownCounts.cs');
  assertKnownCounts(run);
  const whole = sections(run.profile);
  assert(!whole.call.watched);
  assert.equal(named(whole.jit.compile_time.methods, 'KnownCounts.MakeSmall').count, 1);
  assert.equal(named(whole.metadata.loaded, 'KnownException').kind, 'class');

  const bytes = fs.readFileSync(box.path('run.mlpd'));
  const packed = zlib.gzipSync(bytes);
  const report = (contents) =>
    box.jitsight(['report', '--format', 'json', '--verbose', box.write('other', contents)]);

  await t.test('gzipped, and through a pipe', () => {
    assert.deepEqual(JSON.parse(report(packed).stdout).alloc, whole.alloc);
    const piped = box.jitsight(['report', '--format', 'json', '--verbose', '-'], { input: packed });
    assert.deepEqual(JSON.parse(piped.stdout).alloc, whole.alloc);
  });

  await t.test('cut off, it gives what it holds', () => {
    for (const contents of [bytes, packed]) {
      const most = contents.subarray(0, Math.floor(0.7 * contents.length));
      const { status, stdout, stderr } = report(most);
      assert.equal(status, 0, stderr);
      assert.match(stderr, /warning: .* is cut off/);
      const { count } = named(JSON.parse(stdout).alloc.types, 'Small');
      assert(count > 0 && count <= 30000);
    }
  });

  await t.test('damage gives a report, or its place and cause', () => {
    let seed = 1;
    const random = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
    for (let round = 0; round < 15; round++) {
      // Most of the file is one allocation, again and again.
      const copy = Buffer.from(bytes.subarray(0, round % 3 ? bytes.length : 4 + random(60000)));
      for (let i = 0; i < 3; i++) {
        const fromEdge = random(Math.min(copy.length - 4, 100000));
        copy[i % 2 ? 4 + fromEdge : copy.length - 1 - fromEdge] ^= 1 << random(8);
      }
      const { status, signal, stderr } = report(copy);
      assert.equal(signal, null);
      if (status !== 0) assert.match(stderr, /damaged at byte \d+: |header|we read only/);
    }
  });
});

test('samples have their threads, their stacks, and counters beside them', OPTIONS, (t) => {
  const { profile, theirs } = logRun(sandbox(t), 'sample-real=500', 'KnownSplit.cs', '0.3');
  const hits = theirs('Statistical', /Unmanaged hits: +(\d+).*\n\s*Managed hits: +(\d+)/);
  assert.equal(profile.stacks().total, hits[0] + hits[1]);
  const shared = profile.stacks('--thread', 'Main').endingIn('KnownSplit.Shared');
  // Mono's walk can fail in a prologue.
  const [inShared] = theirs('Statistical', /(\d+) +[\d.]+ KnownSplit:Shared /);
  assert(Math.abs(shared.total - inShared) <= 3, `${shared.total} against ${inShared}`);
  assertAtLeast(shared.share('KnownSplit.Main', /^KnownSplit\.Caller\d0$/), 90);
  assert.match(profile.text('--verbose', '--sections', 'counter'), /Compiled methods/);
  const { alloc, gc, exception } = sections(profile);
  assert.deepEqual([alloc.watched, gc.watched, exception.watched], [false, false, true]);
});

const MAIN = 1;
const OTHER = 2;
const START = [
  MAIN,
  [1, 'threadName', MAIN, 'Main'],
  [2, 'image', 100, '/bin/App.exe'],
  [3, 'class', 200, 100, 'App'],
  [4, 'vtable', 300, 0, 200],
  [5, 'method', 400, 'App:Run ()'],
];
const END = [MAIN, [1000, 'threadEnd', MAIN]];

function handMade(t, options, ...buffers) {
  const box = sandbox(t);
  return box.profile(box.write('made.mlpd', monoLog(options, [START, ...buffers, END])));
}

test('a reused pointer never gets the wrong name, in whatever order the buffers are', (t) => {
  const profile = handMade(
    t,
    'alloc',
    [MAIN, [20, 'alloc', 301, 1, [400, 401]], [41, 'alloc', 301, 2, [400]]],
    [MAIN, [60, 'alloc', 301, 3, [400, 401]]],
    [OTHER, [50, 'class', 201, 100, 'New'], [51, 'vtable', 301, 0, 201]],
    [3, [10, 'image', 101, 'Plugin.dll'], [11, 'class', 201, 101, 'Old']],
    [3, [12, 'vtable', 301, 1, 201], [30, 'domainEnd', 1], [31, 'imageEnd', 101]],
    [4, [15, 'method', 401, 'Old:Make ()']],
  );
  assert.deepEqual(ways(profile, 'alloc', 'Old'), { 'App.Run Old.Make': 1 });
  assert.deepEqual(ways(profile, 'alloc', '[unknown type]'), { 'App.Run': 1 });
  assert.deepEqual(ways(profile, 'alloc', 'New'), { 'App.Run [unknown method]': 1 });
});

test("threads that share a pthread_t stay apart, and an exception's type follows it", (t) => {
  const profile = handMade(
    t,
    'alloc',
    [OTHER, [10, 'threadName', OTHER, 'first'], [11, 'alloc', 300, 7], [12, 'threadEnd', OTHER]],
    [MAIN, [13, 'class', 201, 100, 'Oops'], [14, 'vtable', 301, 0, 201], [15, 'worldStopped']],
    [OTHER, [21, 'throw', 7], [22, 'threadName', OTHER, 'second']],
    [MAIN, [20, 'alloc', 301, 7], [30, 'worldStopped'], [31, 'move', 7, 9]],
    [MAIN, [40, 'throw', 9], [41, 'throw', 7]],
  );
  const thrown = (...options) => counts(profile.json('--verbose', ...options).exception.types);
  assert.deepEqual(thrown(), { Oops: 2, '[unknown type]': 1 });
  assert.deepEqual(thrown('--thread', 'second'), { Oops: 1 });
  assert.deepEqual(counts(profile.json('--thread', 'first').alloc.types), { App: 1 });
});

test('stacks that reach maxframes or calldepth say so', (t) => {
  const events = [MAIN, [10, 'alloc', 300, 1, [400]], [11, 'alloc', 300, 2, [400, 400]]];
  assert.deepEqual(ways(handMade(t, 'alloc,maxframes=2', events), 'alloc'), {
    'App.Run': 1,
    '[truncated] App.Run App.Run': 1,
  });
  const deep = handMade(
    t,
    'alloc,calls,calldepth=1',
    [MAIN, [10, 'enter', 400], [11, 'enter', 400], [12, 'alloc', 300, 1]],
    [MAIN, [13, 'leave', 400], [14, 'alloc', 300, 2]],
  );
  assert.deepEqual(ways(deep, 'alloc'), {
    'App.Run': 1,
    'App.Run App.Run [unknown: past calldepth]': 1,
  });
});

test('names read as in our own recordings, and a native one says if it is in doubt', (t) => {
  const profile = handMade(
    t,
    'nodefaults,sample',
    [MAIN, [10, 'class', 201, 100, 'Shop.Box.Lid<T>'], [11, 'symbol', 0x1000, 'read']],
    [OTHER, [20, 'method', 401, 'Shop.Box`1/Lid<int>:Put<long> (int)']],
    [OTHER, [21, 'method', 402, '(wrapper managed-to-native) string:Copy (System.Type,int)']],
    [OTHER, ...[0x1004, 0x1100, 0x1200].map((at) => [30, 'sample', MAIN, at, [401, 402]])],
  );
  const callers = 'Shop.Box.Lid<T>.Put (wrapper managed-to-native) System.String.Copy';
  assert.deepEqual(ways(profile, 'samples'), {
    [`${callers} read`]: 1,
    [`${callers} [in or after read]`]: 1,
    [`${callers} [unknown]`]: 1,
  });
  assert(!sections(profile).exception.watched);
});

test('another data version is refused by its number', (t) => {
  const input = monoLog('alloc', [START]);
  input[VERSION_OFFSET] = 13;
  const { status, stderr } = sandbox(t).jitsight(['report', '-'], { input });
  assert.equal(status, 1);
  assert.match(stderr, /data version 13, and we read only 17/);
});
