'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertStacks,
  buildMono,
  buildMonoWithPdb,
  lineOf,
  sandbox,
  vm,
  waitUntil,
  words,
} = require('./harness');

const SOURCE = 'MonoFrames.cs';
const PREFIX = 'Frames.Program.';
const LEAF = `${PREFIX}Leaf`;

// Every chain that leads to Leaf.
const CHAINS = {
  Switch: /^Main Switch Leaf$/,
  Finally: /^Main Finally Leaf$/,
  Catch: /^Main Catch Leaf$/,
  Native: /^Main Native Compare Leaf$/,
  Dynamic: /^Main Dynamic (Even Emit MadeEven|Odd Emit MadeOdd) Leaf$/,
  Domains: /^Main Domains (HostEven GuestEven|HostOdd GuestOdd) Leaf$/,
  Beside: /^Beside Leaf$/,
};

// What Mono's log calls each kind of collection.
const COLLECTIONS = {
  minor: 'GC_MINOR',
  major: 'GC_MAJOR',
  'concurrent major start': 'GC_MAJOR_CONCURRENT_START',
  'concurrent major finish': 'GC_MAJOR_CONCURRENT_FINISH',
};

const mono = vm('mono');
const dotnet = vm('dotnet');
const options = { skip: mono.skip };

// The program's own methods in a stack.
function chainOf(frames) {
  return frames
    .filter((frame) => frame.startsWith(PREFIX) || frame.startsWith('Made'))
    .map((frame) => frame.replace(PREFIX, '').split(/[ (]/)[0])
    .join(' ');
}

// Copies the program and its symbols to where the test may change them.
function copyInto(box, built) {
  for (const name of fs.readdirSync(path.dirname(built))) {
    box.write(name, fs.readFileSync(path.join(path.dirname(built), name)));
  }
  return box.path(path.basename(built));
}

function timesCompiled(profile, name) {
  const { methods } = profile.json('--verbose').jit.compile_time;
  return methods.find((row) => row.name === name)?.count ?? 0;
}

function assertLines(profile) {
  const { codes, samples } = profile.dump();
  const inLeaf = samples.filter((one) => one.isComplete && one.frames.at(-1).name === LEAF);
  const linesAt = (depth) => new Set(inLeaf.map(({ frames }) => frames.at(depth).line));
  const [first, last] = ['Leaf starts', 'Leaf ends'].map((text) => lineOf(SOURCE, text));
  for (const line of linesAt(-1)) assert(line >= first && line <= last, `Leaf has line ${line}`);
  assert.deepEqual(linesAt(-2), new Set([0, 1, 2, 3].map((n) => lineOf(SOURCE, `// case ${n}`))));
  const row = profile.row(LEAF);
  assert.equal(row.module, 'MonoFrames');
  assert.equal(path.basename(row.file), SOURCE);
  assert([first, first + 1].includes(row.line), `Leaf starts at ${row.line}`);
  assert.equal(row.tier, 'jit');
  assert(codes.find(({ name }) => name === LEAF).hasBytes);
}

test('no kind of frame skips a caller, and collections agree with the log', options, (t) => {
  const box = sandbox(t);
  const parts = words('Switch Finally Catch Native Library Dynamic Domains Garbage Threads');
  const env = { MONO_LOG_LEVEL: 'debug', MONO_LOG_MASK: 'gc' };
  const profile = box.record([mono.path, buildMono(SOURCE), ...parts], { env });
  const stacks = profile.stacks();
  for (const [method, chain] of Object.entries(CHAINS)) {
    assertStacks(stacks.under(PREFIX + method, LEAF), (frames) => chain.test(chainOf(frames)));
  }
  const isRooted = (frames) => /^(_start|clone3?)$/.test(frames[0]);
  assertStacks(stacks.under(LEAF), isRooted, { percent: 99 });
  assertAtLeast(stacks.under(`${PREFIX}Native`, /qsort|msort|^libc/, `${PREFIX}Compare`).total, 20);
  assertAtLeast(stacks.shareOf(stacks.complete()), 98, stacks.under('[truncated]'));
  assertAtLeast(stacks.shareOf(stacks.named()), 99, stacks.under(/^\[unknown/));
  assert.equal(profile.row(/^System\.Collections\.Generic\.Dictionary<TKey,/).module, 'mscorlib');

  const { header, gc, metadata, thread } = profile.json('--verbose');
  assert.match(JSON.stringify(header.runtimes), /mono.*6\.8\.0/);
  for (const [name, logged] of Object.entries(COLLECTIONS)) {
    const count = profile.run.stdout.split(`Mono: ${logged}:`).length - 1;
    assert.equal(gc.kinds.find((kind) => kind.name === name)?.count ?? 0, count, name);
  }
  assertAtLeast(gc.count, 10);
  assertAtLeast(gc.heap_used[0].maximum, 12e6);
  assertAtLeast(gc.heap_size[0].maximum, 12e6);
  assert(metadata.loaded.some(({ kind, name }) => kind === 'class' && name === 'Frames.Program'));
  assert(metadata.loaded.some(({ kind, name }) => kind === 'image' && /Frames\.exe$/.test(name)));
  assert.match(JSON.stringify(thread), /A name that the kernel would cut/);
  assert.deepEqual(box.files(), ['profile.jitsight']);
});

test("an .mdb gives lines, and the program's own stack traces stay as they are", options, (t) => {
  const box = sandbox(t);
  const command = [mono.path, buildMono(SOURCE), 'Switch', 'Show'];
  const profile = box.record(command);
  assertLines(profile);
  assert.equal(timesCompiled(profile, LEAF), 1);
  assert.equal(timesCompiled(profile, 'System.Console.WriteLine'), 0, 'it is precompiled');
  assert.match(profile.run.stdout, /Frames\.Program\.Show/);
  assert.equal(profile.run.stdout, box.run(command).stdout);
});

test('a method that is compiled twice does no harm, and keeps its lines', options, (t) => {
  const box = sandbox(t);
  const command = [mono.path, buildMono('MonoTwice.cs')];
  const profile = box.record(command);
  assert.equal(profile.run.stdout, box.run(command).stdout);
  assert.equal(timesCompiled(profile, 'Twice<T>.Grow'), 2 * 41);
  const leaves = profile.dump().samples.map(({ frames }) => frames.at(-1));
  const lines = leaves.filter(({ name }) => name === 'Twice<T>.Grow').map(({ line }) => line);
  const work = lineOf('MonoTwice.cs', 'Grow works');
  assert(lines.includes(work) && lines.every((line) => Math.abs(line - work) <= 3), `${lines}`);
});

test('a domain in the place of an unloaded one has its lines', options, (t) => {
  const { samples } = sandbox(t).record([mono.path, buildMono(SOURCE), 'Domains']).dump();
  const leaves = samples.map(({ frames }) => frames.at(-1)).filter(({ name }) => name === LEAF);
  const work = lineOf(SOURCE, 'Leaf works');
  const inLoop = leaves.filter(({ line }) => line === work || line === work - 1);
  assertAtLeast(inLoop.length, Math.max(20, 0.95 * leaves.length));
});

const needsPdb = { skip: mono.skip || dotnet.skip };

test("a .pdb gives lines, but a precompiled method's notes are never read", needsPdb, (t) => {
  const box = sandbox(t);
  const assembly = copyInto(box, buildMonoWithPdb(dotnet, SOURCE));
  const command = [mono.path, assembly, 'Switch'];
  const compiled = box.record(command);
  assertLines(compiled);
  const { line } = compiled.row(LEAF);

  const built = box.run([mono.path, '--aot', assembly]);
  assert.equal(built.status, 0, built.stdout + built.stderr);
  const precompiled = box.record(command);
  const row = precompiled.row(LEAF);
  assert.deepEqual([row.tier, row.line], ['precompiled', line]);
  const { samples } = precompiled.dump();
  const inLeaf = samples.filter((one) => one.isComplete && one.frames.at(-1).name === LEAF);
  const ends = inLeaf.map(({ frames }) => `${frames.at(-2).name} ${frames.at(-1).line}`);
  assert.deepEqual(new Set(ends), new Set([`${PREFIX}Switch 0`]));
});

test("the user's options are kept, and another build's symbols are not used", options, (t) => {
  const box = sandbox(t);
  const assembly = copyInto(box, buildMono(SOURCE));
  const other = buildMono(SOURCE, { flags: ['-optimize-', '-checked'] });
  box.write(`${assembly}.mdb`, fs.readFileSync(`${other}.mdb`));
  const env = { MONO_ENV_OPTIONS: '-O=-aot' };
  const profile = box.record([mono.path, assembly, 'Switch', 'Show'], { env });
  assert.equal(profile.row(LEAF).line, 0);
  assert.equal(timesCompiled(profile, 'System.Console.WriteLine'), 1);
});

test('an attach gives native frames and the map, and says what it lacks', options, async (t) => {
  const box = sandbox(t);
  // Mono buffers its map. Compiling the console's code pushes the earlier methods out.
  const parts = words('Switch Wait Switch');
  const job = box.start([mono.path, '--jitmap', '-O=-aot', buildMono(SOURCE), ...parts]);
  t.after(() => fs.rmSync(`/tmp/perf-${job.pid}.map`, { force: true }));
  const profile = await box.attachWhenReady(job);
  const isWhole = (frames) => frames[0] === '_start' && CHAINS.Switch.test(chainOf(frames));
  assertStacks(profile.stacks().under(LEAF), isWhole, { percent: 98 });
  assert.equal(profile.problems(/after an attach.*jitsight record/).length, 1);
});

test('a Mono that the settings do not reach runs, and the report says so', options, (t) => {
  const command = ['env', '-u', 'LD_LIBRARY_PATH', mono.path, buildMono(SOURCE), 'Switch'];
  const profile = sandbox(t).record(command);
  assert.equal(profile.run.stdout, '');
  assert.equal(profile.problems(/did not load our profiler module/).length, 1);
});

test('the program goes on when the recorder is killed', options, async (t) => {
  const box = sandbox(t);
  const command = [mono.path, buildMono(SOURCE), ...words('Wait Dynamic Show')];
  // A named pipe, since the recorder's own standard input closes with it.
  assert.equal(box.run(['mkfifo', 'gate']).status, 0);
  const gate = fs.openSync(box.path('gate'), 'r+');
  t.after(() => fs.closeSync(gate));
  const job = box.startJitsight(['record', '--', 'sh', '-c', '"$@" <gate', 'sh', ...command]);
  await job.printed(/^ready$/m);
  job.signal('SIGKILL');
  await waitUntil(() => !fs.existsSync(`/proc/${job.pid}`));
  fs.writeSync(gate, '\n');
  await job.printed(/Frames\.Program\.Show/);
});
