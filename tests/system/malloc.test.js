'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const {
  assertAtMost,
  assertNear,
  buildCSharp,
  buildNative,
  javaCommand,
  jdks,
  program,
  sandbox,
  vms,
} = require('./harness');

const MEBIBYTE = 1 << 20;
const STRETCH = MEBIBYTE / 2;
const options = ['--trace', 'malloc'];

const JEMALLOC = '/usr/lib/x86_64-linux-gnu/libjemalloc.so.2';
const NEEDS_JEMALLOC = { skip: !fs.existsSync(JEMALLOC) && 'needs libjemalloc2' };
const CHECKER = '/usr/lib/x86_64-linux-gnu/libc_malloc_debug.so.0';
const NEEDS_CHECKER = { skip: !fs.existsSync(CHECKER) && 'needs glibc 2.34 or later' };

// As in blocks.c.
const FUNCTIONS = 'malloc calloc realloc reallocarray aligned_alloc memalign valloc posix_memalign';
const LEAK_BYTES = 3 * MEBIBYTE;
const SMALL_KEPT = 1000 * 100_000;
const THREADS_KEPT = 300 * 20_000;
const FLOOD_COUNT = 20_000;

function bytesOf(profile, event) {
  return profile.stacks('--event', event, '--weight', 'period');
}

function checkBlocks(profile, allocator) {
  assert.equal(profile.run.stdout, `${allocator}\n`);
  const [all, leaks] = [bytesOf(profile, 'malloc'), bytesOf(profile, 'leak')];
  assert.equal(all.complete().total, all.total, `${all}`);
  const { malloc } = profile.json('--sections', 'malloc', '--verbose');
  for (const name of FUNCTIONS.split(' ')) {
    assert.equal(leaks.under('_start', 'main', `leak_${name}`).total, LEAK_BYTES, name);
    assert(malloc.never_freed.types.some((type) => type.name === name), name);
  }
  assert.equal(all.endingIn('leak_calloc').total, 2 * LEAK_BYTES);
  assert.equal(leaks.endingIn('leak_child').total, LEAK_BYTES);
  assert.equal(leaks.under('drop_small').total, 0);

  // Each of 763 stretches goes to the kept blocks with a chance of 1 in 4.
  const error = Math.sqrt((763 * 3) / 16) * STRETCH;
  assertNear(leaks.endingIn('keep_small').total, SMALL_KEPT, 5 * error);
  assertNear(all.under('run_small').total, 4 * SMALL_KEPT, 2 * STRETCH);

  // The counter has the allocator's own sizes: these blocks are rounded up by 2.5% at most.
  const [parent, child] = malloc.in_use.map(({ last }) => last).sort((a, b) => b - a);
  const large = FUNCTIONS.split(' ').length * LEAK_BYTES;
  const small = SMALL_KEPT + THREADS_KEPT;
  assertNear(parent, large + small * 1.0125, small * 0.0125 + MEBIBYTE / 2);
  assertNear(child, large + LEAK_BYTES, MEBIBYTE / 2);
}

test('known blocks and leaks are found, through threads, a fork and an exec', (t) => {
  checkBlocks(sandbox(t).record(['env', buildNative('blocks.c'), 'all'], { options }), 'libc');
});

test("a jemalloc in the user's LD_PRELOAD stays the allocator", NEEDS_JEMALLOC, (t) => {
  // It is set for the program alone, since a sanitized recorder must have its own allocator.
  const script = `LD_PRELOAD="$LD_PRELOAD:${JEMALLOC}" exec "$0" all`;
  const command = ['sh', '-c', script, buildNative('blocks.c')];
  checkBlocks(sandbox(t).record(command, { options }), 'jemalloc');
});

test("glibc's checking allocator stays the allocator", NEEDS_CHECKER, (t) => {
  const script = `MALLOC_CHECK_=3 LD_PRELOAD="$LD_PRELOAD:${CHECKER}" exec "$0" size`;
  const profile = sandbox(t).record(['sh', '-c', script, buildNative('blocks.c')], { options });
  // The usual one rounds up.
  assert.equal(profile.run.stdout, '100\nlibc\n');
});

test("a first malloc under one of libc's locks leaves it sound, and no dlerror", (t) => {
  const library = buildNative('blocks_early.c', { flags: ['-shared', '-fPIC'] });
  const command = ['sh', '-c', 'LD_PRELOAD="$LD_PRELOAD:$0" exec /bin/true', library];
  assert.equal(sandbox(t).record(command, { options }).run.stdout, 'late, no error\n');
});

test("the user's own LD_PRELOAD follows ours, and stays alone without --trace", (t) => {
  const env = { LD_PRELOAD: 'libm.so.6', ASAN_OPTIONS: 'verify_asan_link_order=0' };
  const box = sandbox(t);
  const command = ['printenv', 'LD_PRELOAD'];
  assert.match(box.record(command, { options, env }).run.stdout, /^\/[^:]*malloc[^:]*:libm.so.6\n$/);
  assert.equal(box.record(command, { env }).run.stdout, 'libm.so.6\n');
});

for (const [name, needs, build] of [
  ["the C++ library's", {}, () => [buildNative('blocks_new.cpp')]],
  [
    "a linked jemalloc's",
    NEEDS_JEMALLOC,
    () => [buildNative('blocks_new.cpp', { flags: [JEMALLOC] })],
  ],
  [
    "a plug-in's",
    {},
    () => [
      buildNative('blocks_host.c'),
      buildNative('blocks_new.cpp', { flags: ['-shared', '-fPIC'] }),
    ],
  ],
]) {
  test(`${name} new and delete count once, and new still throws`, needs, (t) => {
    const profile = sandbox(t).record(build(), { options });
    assert.equal(profile.run.stdout, 'thrown\n');
    const all = bytesOf(profile, 'malloc').under('leak_new');
    assert.equal(all.total, 8 * MEBIBYTE, `${all}`);
    assert.equal(all.endingIn(/^(leak_new|operator new)/).total, all.total, `${all}`);
    assert.equal(bytesOf(profile, 'leak').under('leak_new').total, 4 * MEBIBYTE);
    const [inUse] = profile.json('--sections', 'malloc').malloc.in_use;
    assertNear(inUse.last, 4 * MEBIBYTE, MEBIBYTE / 2);
  });
}

test('malloc=BYTES sets the distance between samples', (t) => {
  const command = [buildNative('blocks_new.cpp')];
  const profile = sandbox(t).record(command, { options: ['--trace', 'malloc=64M'] });
  assert.match(profile.json().malloc.coverage[0].method, /one sample in 65536 KiB/);
  assert.equal(bytesOf(profile, 'malloc').total % (64 * MEBIBYTE), 0);
});

test('a flood is thinned without bias, and leaves no false leak', (t) => {
  const profile = sandbox(t).record([buildNative('blocks.c'), 'flood'], { options });
  // The standard error is 7% if all of it falls within one period, and less otherwise.
  assertNear(bytesOf(profile, 'malloc').under('flood').total / FLOOD_COUNT / MEBIBYTE, 1, 0.35);
  assert.equal(bytesOf(profile, 'leak').under('flood').total, 0);
  assertAtMost(profile.read('dump').match(/^activity .* name="malloc"/gm).length, FLOOD_COUNT - 1);
});

test('the program runs on with its allocator after a kill', NEEDS_JEMALLOC, async (t) => {
  const command = [buildNative('blocks.c', { flags: [JEMALLOC] }), 'linger'];
  const recorder = sandbox(t).startJitsight(['record', ...options, '--', ...command]);
  await recorder.printed(/^ready$/m);
  // That also closes the input, for which the program waits.
  recorder.signal('SIGKILL');
  const { stdout, stderr } = await recorder.finished();
  assert.deepEqual([stdout, stderr], ['ready\njemalloc\n', '']);
});

test('programs whose allocator cannot be seen run quietly, and quality says why', (t) => {
  const plugin = buildNative('blocks_new.cpp', { flags: ['-shared', '-fPIC'] });
  const script = [
    `${buildNative('known_split.c', { flags: ['-static'] })} 0.1`,
    `${buildNative('known_split.c', { flags: ['-m32'] })} 0.1`,
    `${buildNative('blocks_host.c', { flags: ['-DOWN_MALLOC'] })} ${plugin}`,
    `${buildNative('known_split.c', { flags: ['-fsanitize=address'] })} 0.01`,
  ].join(' && ');
  const box = sandbox(t);
  const profile = box.record(['sh', '-c', `exec 2>errors; ${script}`], { options });
  assert.equal(fs.readFileSync(box.path('errors'), 'utf8'), '');
  const causes = profile.problems(/malloc is not traced/).map(({ cause }) => cause);
  assert.equal(causes.length, 4, `${causes}`);
  for (const pattern of [/statically/, /32-bit/, /defines it itself/, /sanitizer/]) {
    assert.match(causes.join('\n'), pattern);
  }
});

for (const [vm, command] of [
  ...vms('node').slice(-1).map((node) => [node, () => [node.path, program('node/blocks.js')]]),
  ...jdks(17).map((jdk) => [jdk, () => javaCommand(jdk, 'Blocks')]),
  ...vms('dotnet').map((dotnet) => [dotnet, () => [dotnet.path, buildCSharp(dotnet, 'Blocks.cs')]]),
]) {
  test(`${vm.name}: a leak's stack passes through managed frames`, { skip: vm.skip }, (t) => {
    const leaks = bytesOf(sandbox(t).record(command(), { options }), 'leak');
    const found = leaks.complete().under(/leakBlocks/i);
    // A few of the VM's own small blocks may be sampled there too.
    assertNear(found.total, 48 * MEBIBYTE + 2 * STRETCH, 2 * STRETCH, `${leaks}`);
  });
}
