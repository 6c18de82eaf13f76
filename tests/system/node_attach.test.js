// Attaching to a Node that was started without jitsight: by reading its heap, or with --inject.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { once } = require('node:events');
const { test } = require('node:test');
const {
  IS_SANITIZED, assertAtLeast, assertFailure, assertNear, assertStacks, attachWhileWorking, letWork,
  lineOf, program, runTool, sandbox, vm, vms,
} = require('./harness');
const { askDoctor } = require('./harness/features');

const FAST = ['-F', '4999'];
const SHAPES = 'node/shapes.js';
const CHAIN = [
  'Shape', 'get größe', '函数', '(anonymous)', 'holder.inferred', 'crowded', 'interpreted',
  'baseline', 'optimised', 'work', 'spin',
];
const CALLS = { interpreted: 'interpreter', baseline: 'baseline', optimised: 'optimised' };
const UPHEAVAL_FLAGS = [
  '--expose-gc', '--allow-natives-syntax', '--no-compilation-cache', '--max-semi-space-size=1',
  '--compact-on-every-full-gc', '--single-threaded-gc',
];
const LANES = 7;

const shapes = (node, ...flags) => [node, '--allow-natives-syntax', ...flags, program(SHAPES)];

function attach(box, job, seconds, options = []) {
  return attachWhileWorking(box, ['-p', `${job.pid}`, ...FAST, ...options], job.pid, seconds);
}

async function startReady(box, command, options) {
  const job = box.start(command, options);
  await job.printed(/^ready$/m);
  return job;
}

function nodeTest(node, name, body) {
  test(`${node.name}: ${name}`, { skip: node.skip }, (t) => body(sandbox(t)));
}

function assertShapes(profile) {
  const stacks = profile.stacks().complete().under('spin');
  assertAtLeast(stacks.under(...CHAIN).total, 1, stacks);
  assertAtLeast(stacks.under('inWorker', 'work', 'spin').total, 1, stacks);
  const named = stacks.named();
  assertAtLeast(stacks.shareOf(named), 90, stacks);
  assert.equal(named.under(...CHAIN).total + named.under('inWorker').total, named.total);
  const { file, line } = profile.row('crowded');
  assert.deepEqual({ file, line }, { file: '/a script.js', line: 103 });
  const { frames } = profile.dump().samples.findLast((sample) =>
    sample.frames.some(({ name }) => name === 'interpreted'));
  for (const [name, tier] of Object.entries(CALLS)) {
    const frame = frames.find((each) => each.name === name);
    assert.deepEqual([frame.tier, frame.line], [tier, lineOf(SHAPES, `the ${name} call`)]);
  }
}

function functionsOfShapes(profile) {
  return profile.json('--verbose', '--focus', 'Shape').sample.functions
    .filter(({ file }) => file === program(SHAPES))
    .map(({ name, module, line }) => `${name.split(' (')[0]} ${module} ${line}`)
    .sort();
}

for (const node of vms('node')) {
  nodeTest(node, 'the split is within 3 points', async (box) => {
    const job = box.start([node.path, program('known_split.js'), '1000']);
    await letWork(job.pid, 0.2);
    const all = (await attach(box, job, 1.4)).stacks();
    const stacks = all.under('shared');
    // With so many, the tolerance is four standard errors of a share of one half.
    assertAtLeast(stacks.total, 4445, all);
    for (const share of [50, 30, 20]) {
      assertNear(stacks.share('main', `caller${share}`, 'shared'), share, 3, stacks);
    }
    assertAtLeast(stacks.shareOf(stacks.complete().named()), 99, stacks);
    assert.equal(job.stderr, '');
  });

  nodeTest(node, 'what the collector has replaced is unknown, not wrong', async (box) => {
    const job = await startReady(box, [node.path, ...UPHEAVAL_FLAGS, program('node/upheaval.js')]);
    const profile = await attach(box, job, 1.2);
    const generations = (frames) =>
      frames.flatMap((frame) => frame.match(/^(?:outer|middle|inner)_(\d+)/)?.[1] ?? []);
    const stacks = profile.stacks().under(/^lane\d/);
    assertStacks(stacks.filter((frames) => generations(frames).length > 0), (frames) => {
      const lane = Number(frames.find((frame) => /^lane\d/.test(frame))['lane'.length]);
      return generations(frames).every((n, _, [first]) => n === first && n % LANES === lane);
    });
    if (stacks.named().total < stacks.total) {
      assertAtLeast(profile.problems(/collector moved|no names/).length, 1);
    }
  });
}

for (const node of IS_SANITIZED ? vms('node') : [20, 22, 24, 26].map((n) => vm(`node${n}`))) {
  nodeTest(node, 'functions of every shape have their names, lines and tiers', async (box) => {
    const job = await startReady(box, shapes(node.path));
    const profile = await attach(box, job, 0.3);
    await job.abort();
    assertShapes(profile);
    assertAtLeast(profile.stacks().under('work', '(regular expression)').total, 1);
    assert.equal(profile.problems(/WebAssembly.*jitsight record/).length, 1);
    if (node.name !== 'node26') return;
    const attached = functionsOfShapes(profile);
    const launched = box.record([...shapes(node.path), '0.6'], { options: FAST });
    assert.deepEqual(attached, functionsOfShapes(launched));
  });
}

nodeTest(vm('node20'), '99% of the stacks of tsc are named', async (box) => {
  const folder = box.path('typescript');
  fs.cpSync(path.dirname(require.resolve('typescript')), folder, { recursive: true });
  const job = box.start([vm('node20').path, `${folder}/tsc.js`, '--noEmit', '--watch',
    '--lib', 'esnext,dom,dom.iterable', `${folder}/typescript.d.ts`]);
  await letWork(job.pid, 0.2);
  const options = ['-p', `${job.pid}`];
  const profile = await attachWhileWorking(box, options, job.pid, 1.5);
  const stacks = profile.stacks();
  assertAtLeast(stacks.under(/^(parse|bind|check)SourceFile/).total, 20, stacks);
  // A recorder so far behind that it loses samples finds more of the functions moved.
  const keepsUp = !IS_SANITIZED && profile.json().quality.lost === 0;
  assertAtLeast(stacks.shareOf(stacks.named()), keepsUp ? 99 : 90, stacks);
});

// A copy of Node without its symbols, as distributions ship it: { path, options }.
function strippedNode(box, node) {
  const library = fs.readdirSync(`${node.home}/lib`).find((name) => /^libnode\.so\./.test(name));
  for (const folder of ['bin', 'lib']) fs.mkdirSync(box.path(folder));
  fs.copyFileSync(node.path, box.path('bin/node'));
  runTool('strip', ['-o', box.path(`lib/${library}`), `${node.home}/lib/${library}`]);
  return { path: box.path('bin/node'), options: { env: { LD_LIBRARY_PATH: `${node.home}/lib` } } };
}

// A descriptor may be closed at any time.
function linkOf(file) {
  try {
    return fs.readlinkSync(file);
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
    return '';
  }
}

// The ports on which a process listens.
function portsOf(pid) {
  const links = fs.readdirSync(`/proc/${pid}/fd`).map((fd) => linkOf(`/proc/${pid}/fd/${fd}`));
  return fs.readFileSync(`/proc/${pid}/net/tcp`, 'utf8').split('\n')
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => row[3] === '0A' && links.includes(`socket:[${row[9]}]`))
    .map((row) => parseInt(row[1].split(':')[1], 16));
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

for (const node of vms('node')) {
  nodeTest(node, '--inject names a stripped build, and closes the inspector', async (box) => {
    const stripped = strippedNode(box, node);
    const job = await startReady(box, shapes(stripped.path, '--inspect-port=0'), stripped.options);
    const plain = box.attach(job.pid, ['--duration', '10ms']);
    assert.equal(plain.problems(/stripped.*--inject/).length, 1);
    assert.match(askDoctor(box, job.pid).advice['interpreted frames'], /stripped.*--inject/);
    assert.equal(job.stderr, '');
    for (let round = 0; round < 2; round++) {
      const profile = await attach(box, job, 0.2, ['--inject']);
      assertShapes(profile);
      assertAtLeast(profile.stacks().under('work', /^wasm-function|^f$/).total, 1, profile.stacks());
      assert.deepEqual(portsOf(job.pid), []);
    }
  });
}

// A server of the program's own, which tells of every connection. It keeps away from its event
// loop until there is a file `go`, and then tells when that has turned a few times.
const SERVER = `const fs = require('fs');
  require('net').createServer(() => console.log('visited')).listen(0, '127.0.0.1', function tick() {
    fs.writeSync(1, 'ready\\n');
    while (!fs.existsSync('go')) for (let i = 0; i < 1e6; i++);
    setImmediate(setImmediate, setImmediate, setImmediate, console.log, 'turned');
  })`;

const CLUSTER = `const cluster = require('cluster');
  if (cluster.isPrimary) cluster.fork().on('online', () => console.log('ready'));`;

nodeTest(vm('node26'), '--inject leaves the inspector and servers as they were', async (box) => {
  const stripped = strippedNode(box, vm('node26'));
  const start = (flag) => startReady(box, [stripped.path, flag, '-e', SERVER], stripped.options);
  const assertTicks = async (job) => {
    const stacks = (await attach(box, job, 0.1, ['--inject'])).stacks();
    assertAtLeast(stacks.under('tick').total, 1, stacks);
  };
  const open = await start(`--inspect=127.0.0.1:${await freePort()}`);
  const ports = portsOf(open.pid);
  assert.equal(ports.length, 2);
  await assertTicks(open);
  assert.deepEqual(portsOf(open.pid), ports);
  open.signal('SIGSTOP');

  const closed = await start('--inspect-port=0');
  const own = portsOf(closed.pid);
  await assertTicks(closed);
  assert.deepEqual(portsOf(closed.pid), own);
  box.write('go', '');
  open.signal('SIGCONT');
  for (const job of [open, closed]) await job.printed(/turned/);
  assert.deepEqual(portsOf(open.pid), ports);
  assert.equal(open.stdout, 'ready\nturned\n');
  assert.deepEqual(portsOf(closed.pid), own);
  assert.equal(closed.stdout, 'ready\nturned\n');

  const deaf = await start('--disable-sigusr1');
  const refused = box.jitsight(['record', '-q', '--inject', '-p', `${deaf.pid}`]);
  assertFailure(refused, 1, /runs with --disable-sigusr1/);
  assert.equal(portsOf(deaf.pid).length, 1);

  const port = `--inspect-port=${await freePort()}`;
  const cluster = [stripped.path, port, box.write('cluster.js', CLUSTER)];
  const primary = await startReady(box, cluster, stripped.options);
  assertFailure(box.jitsight(['record', '-q', '--inject', '-p', `${primary.pid}`]), 1, /cluster/);
  assert.equal(primary.stderr, '');
});

// It has watchers on both sides of SIGUSR1, so that this one is not the root of libuv's tree.
const ENDS_ON_SIGNAL = `for (const name of ['HUP', 'INT', 'QUIT', 'USR2', 'TERM', 'USR1'])
    process.on('SIG' + name, () => { console.log(name); process.exit(); });
  setInterval(() => {}, 1000);
  console.log('ready');`;

for (const node of vms('node')) {
  nodeTest(node, '--inject sends no SIGUSR1 to a program that takes it', async (box) => {
    const stripped = strippedNode(box, node);
    const command = [stripped.path, '--inspect-port=0', '-e', ENDS_ON_SIGNAL];
    const job = await startReady(box, command, stripped.options);
    const refused = box.jitsight(['record', '-q', '--inject', '-p', `${job.pid}`]);
    assertFailure(refused, 1, /takes SIGUSR1 for itself/);
    job.signal('SIGUSR2');
    assert.equal((await job.finished()).stdout, 'ready\nUSR2\n');
  });
}
