// Node, launched with no flags but those that pin a tier or provoke the collector.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  assertAtLeast, assertStacks, jitsightPath, lineOf, program, runTool, sandbox, vm, vms,
} = require('./harness');

const FAST = { options: ['-F', '4999', '--stack-size', '32K'] };
const NO_INLINING = ['--no-turbo-inlining', '--no-maglev-inlining'];
const PERF_FLAGS = [['--perf-basic-prof'], ['--perf-prof', '--interpreted-frames-native-stack']];
const TIERS = {
  interpreter: ['--no-sparkplug', '--no-maglev', '--no-opt'],
  baseline: ['--always-sparkplug', '--no-maglev', '--no-opt'],
  optimised: [],
};

function numbersOf(frames, pattern) {
  return frames.flatMap((frame) => frame.match(pattern)?.slice(1) ?? []).map(Number);
}

// Whether native code has symbols is up to whoever built it.
function assertNamed(stacks) {
  assertStacks(stacks, (frames) => !frames.some((frame) => /^\[unknown(?! in )/.test(frame)),
    { percent: 99.7 });
}

// Walks get through V8's frames. Deep native stacks are complete only on an idle machine.
function assertNamedAndComplete(stacks) {
  assertNamed(stacks);
  assertStacks(stacks, ([root, outermost = '', ...rest]) => root !== '[truncated]'
    || /::|^__/.test(outermost) || [outermost, ...rest].includes('Builtins_JSEntry'),
  { percent: 99 });
}

for (const node of vms('node')) {
  const nodeTest = (name, body) =>
    test(`${node.name}: ${name}`, { skip: node.skip }, (t) => body(sandbox(t)));
  const kind = (name, ...flags) => [node.path, ...flags, program('node/kinds.js'), name];

  for (const [tier, flags] of Object.entries(TIERS)) {
    nodeTest(`${tier} stacks skip no caller and double none`, (box) => {
      const command = [node.path, ...flags, ...NO_INLINING, program('node/chain.js')];
      const profile = box.record(command, FAST);
      assertNamedAndComplete(profile.stacks());
      const stacks = profile.stacks().complete().under(/link\d/);
      assertStacks(stacks, (frames) => numbersOf(frames, /link(\d)/)
        .every((number, index) => number === index + 1), { samples: 1000 });
      assertStacks(stacks.under(/StringPrototypeToUpperCase|StringToUpperCase/),
        (frames) => frames.includes('link9'), { samples: 1 });
      assertAtLeast(profile.stacks('--by', 'tier').share(new RegExp(tier)), 50);
    });

    nodeTest(`${tier} frames have their own lines`, (box) => {
      const profile = box.record([node.path, ...flags, program('node/lines.js')], FAST);
      const row = profile.row('outer');
      assert.equal(row.file, program('node/lines.js'));
      assert.equal(row.line, lineOf('node/lines.js', 'function outer'));
      const stacks = profile.stacks('--by', 'line');
      const at = (name, text) => new RegExp(`^${name}\\b.*:${lineOf('node/lines.js', text)}\\b`);
      assertStacks(stacks.under(/^outer\b/),
        (frames) => frames.some((frame) => at('outer', 'the outer line').test(frame)),
        { percent: 90 });
      assert.equal(stacks.under(at('outer', 'the inner line')).total, 0);
      assertAtLeast(stacks.under(/^inner\b/).share(at('inner', 'the inner line')), 90, stacks);
    });

    nodeTest(`${tier} names survive moving and flushing`, (box) => {
      const stacks = box.record([node.path, ...flags, ...NO_INLINING, '--expose-gc',
        '--compact-on-every-full-gc', '--stress-flush-code', program('node/churn.js')], FAST)
        .stacks();
      assertNamedAndComplete(stacks);
      assertStacks(stacks.complete().under(/^callee\d/), (frames) => {
        const [caller, callee, ...more] = numbersOf(frames, /^calle[re](\d+)/);
        return caller === callee && more.length === 0;
      });
    });
  }

  for (const [name, pattern] of Object.entries({
    worker: 'spin', child: 'spin', wasm: 'countDown', regexp: '/(a|b)+c/',
  })) {
    nodeTest(`${name} code is named`, (box) => {
      const stacks = box.record(kind(name), FAST).stacks();
      assertAtLeast(stacks.share('repeat', pattern), 25, stacks);
      assertNamedAndComplete(stacks);
    });
  }

  nodeTest('functions that ran before the hook was loaded are named', (box) => {
    const stacks = box.record(['sh', '-c', `for i in $(seq 10); do ${node.path} -e 0; done`], FAST)
      .stacks();
    assertAtLeast(stacks.under(/^prepare(MainThread)?Execution\b/).total, 1, stacks);
    assertNamed(stacks);
  });

  nodeTest('collecting garbage is a tier of its own', (box) => {
    const profile = box.record(kind('garbage', '--expose-gc'));
    const tiers = profile.stacks('--by', 'tier');
    const collecting = profile.stacks().under('repeat').total;
    assertAtLeast(collecting, 20);
    assertAtLeast(tiers.under(/\bgc\b/i).total, 0.8 * collecting, tiers);
  });

  nodeTest('the header has the version', (box) => {
    const version = box.run([node.path, '-p', 'process.versions.node']).stdout.trim();
    const { runtimes } = box.record([node.path, '-e', '']).json().header;
    assert(JSON.stringify(runtimes).includes(version), JSON.stringify(runtimes));
  });

  nodeTest('the program keeps its options, and sees no module or descriptor of ours', (box) => {
    const env = { NODE_OPTIONS: `--title="a b" --require ${box.write('own.js', '')}` };
    const command = [node.path, '-p', `[process.title, Object.keys(require.cache),
      fs.readdirSync('/proc/self/fd').length].join()`];
    assert.equal(box.record(command, { env }).run.stdout, box.run(command, { env }).stdout);
  });

  nodeTest('the preload is no part of the coverage of tests', (box) => {
    box.write('own.test.js', '');
    const { run } = box.record([node.path, '--test', '--experimental-test-coverage']);
    assert.match(run.stdout, /end of coverage report/);
    assert.doesNotMatch(run.stdout, /preload/);
  });

  nodeTest('a read-only working directory will do, and no file is left', (box) => {
    fs.chmodSync(box.dir, 0o555);
    const profile = box.record(kind('plain'), { options: ['-o', path.join(box.tmp, 'out')] });
    assertAtLeast(profile.share('spin'), 25);
    assert.equal(profile.run.stdout, '');
    assert.deepEqual(box.files(), ['tmp/out']);
  });

  nodeTest('jitsight may be installed under any name', (box) => {
    const prefix = box.path('a "b" \\c\'d');
    fs.cpSync(path.resolve(jitsightPath(), '../..'), prefix, { recursive: true });
    const run = box.run([path.join(prefix, 'bin/jitsight'), 'record', '--', ...kind('plain')]);
    assert.equal(run.status, 0, run.stderr);
    assertAtLeast(box.profile().share('spin'), 25);
  });

  nodeTest('the options in an --env-file stay in force, and functions have names', (box) => {
    box.write('own.env', 'NODE_OPTIONS=--title=own\n');
    const script = '(function spin() { while (process.cpuUsage().user < 3e5); })(), process.title';
    const profile = box.record([node.path, '--env-file=own.env', '-p', script]);
    assert.equal(profile.run.stdout, 'own\n');
    assertAtLeast(profile.stacks().under('spin').total, 20, profile.stacks());
  });

  const permission = node.name === 'node20' ? '--experimental-permission' : '--permission';
  for (const option of ['--no-addons', permission]) {
    nodeTest(`under ${option} the program runs, and the report says what is missing`, (box) => {
      const profile = box.record([node.path, option, '-p', '6 * 7']);
      assert.equal(profile.run.stdout, '42\n');
      assert(profile.json().quality.problems.some(({ cause }) => cause.includes(option)));
    });
  }

  nodeTest('permissions that come through a pipe do not keep the program from starting', (box) => {
    const line = `exec "$@" ${node.path} --env-file=<(echo NODE_OPTIONS=${permission}) -p 6*7`;
    const run = box.run(['bash', '-c', line, 'bash', jitsightPath(), 'record', '--']);
    assert.equal(run.stdout, '42\n', run.stderr);
    assert.match(run.stderr, /is\s+a\s+pipe/);
  });

  for (const flags of PERF_FLAGS) {
    nodeTest(`without the hook, ${flags[0]} names interpreted frames`, (box) => {
      const profile = box.record(kind('pid', '--no-addons', ...TIERS.interpreter, ...flags));
      fs.rmSync(`/tmp/perf-${profile.run.stdout.trim()}.map`, { force: true });
      assertAtLeast(profile.share('repeat', 'spin'), 25, profile.stacks());
    });
  }

  nodeTest('addons that a wrapper forbids cost only the names', (box) => {
    const wrapper = box.write('wrapper', `#!/bin/sh\n${node.path} --no-addons -p 6*7\n`, 0o755);
    const { run } = box.record([wrapper], { options: ['-q'] });
    assert.deepEqual([run.stdout, run.stderr], ['42\n', '']);
  });
}

test('a Node without symbols has the names of its builtins from the hook', {
  skip: vm('node20').skip,
}, (t) => {
  const box = sandbox(t);
  const node = vm('node20');
  const name = fs.readdirSync(path.join(node.home, 'lib')).find((file) => /^libnode\./.test(file));
  runTool('strip', ['-o', box.path(name), path.join(node.home, 'lib', name)]);
  const command = [node.path, ...TIERS.interpreter, program('node/chain.js')];
  const env = { LD_PRELOAD: box.path(name), LD_LIBRARY_PATH: path.join(node.home, 'lib') };
  const variables = Object.entries(env).map((pair) => pair.join('='));
  const stacks = box.record(['env', ...variables, ...command]).stacks();
  assertAtLeast(stacks.share(/^libnode.*\+0x/), 50, stacks);
  assertStacks(stacks.under('link7'), (frames) =>
    frames.includes('link1') && frames.includes('Builtins_ArrayMap'), { percent: 99 });
});

test('options that a script\'s Node drops for ours are told of, and only then', {
  skip: vm('node24').skip,
}, (t) => {
  const box = sandbox(t);
  box.write('lost.env', 'PORT=1\nexport NODE_OPTIONS="--title=own"\n');
  box.write('plain.env', '# NODE_OPTIONS=--title=own\n');
  box.write('overridden.env', 'NODE_OPTIONS=--title=own\n');
  box.write('node.config.json', '{"nodeOptions": {"title": "own"}}');
  const node = `${vm('node24').path} -e 0`;
  const profile = box.record([box.write('wrapper', `#!/bin/sh
    ${node} --env-file plain.env --env-file-if-exists=absent.env --env-file=lost.env
    ${node} --experimental-default-config-file
    NODE_OPTIONS="$NODE_OPTIONS --no-warnings" ${node} --env-file=overridden.env
  `, 0o755)]);
  const filesIn = (text) =>
    [...text.matchAll(/ran\s+without\s+the\s+options\s+in\s+'(.*?)'/g)].map(([, file]) => file).sort();
  for (const text of [JSON.stringify(profile.json().quality), profile.run.stderr]) {
    assert.deepEqual(filesIn(text), ['lost.env', 'node.config.json']);
  }
});

test('permissions in a piped configuration file hold, with NODE_OPTIONS set too', {
  skip: vm('node26').skip,
}, (t) => {
  const file = '--experimental-config-file=<(echo \'{"permission": {"allow-worker": true}}\')';
  const line = `exec "$@" ${vm('node26').path} ${file} -p '!!process.permission'`;
  const run = sandbox(t).run(['bash', '-c', line, 'bash', jitsightPath(), 'record', '--'],
    { env: { NODE_OPTIONS: '--no-warnings' } });
  assert.equal(run.stdout, 'true\n', run.stderr);
});

test('Node 8 starts, and with it on the PATH a newer one still has names', {
  skip: vm('node8').skip || vm('node20').skip,
}, (t) => {
  const box = sandbox(t);
  const node = vm('node8');
  const script = box.write('script', '#!/usr/bin/env node\nconsole.log(process.version)', 0o755);
  const env = { PATH: `${node.home}/bin:/usr/bin:/bin` };
  assert.match(box.record([node.path, script]).run.stdout, /^v8\./);
  assert.match(box.record([script], { env }).run.stdout, /^v8\./);
  box.write('own.env', 'NODE_OPTIONS=--title=own\n');
  assert.match(box.record([node.path, script, '--env-file=own.env']).run.stdout, /^v8\./);
  const line = `${vm('node20').path} ${TIERS.interpreter.join(' ')} ${program('node/chain.js')}`;
  const newer = box.record(['sh', '-c', line], { env });
  assertAtLeast(newer.stacks().under('link7').total, 1, newer.stacks());
  assert.deepEqual(newer.problems(/NODE_OPTIONS|hook/), []);
  const titled = `${vm('node20').path} --env-file=own.env -p process.title`;
  assert.equal(box.record(['sh', '-c', titled], { env }).run.stdout, 'own\n');
  const forDeno = box.record(['sh', '-c', 'echo "$NODE_OPTIONS"', 'deno'], { env });
  assert.match(forDeno.run.stdout, /^--require=/);
});

test('a WebAssembly function that is yet to get its frame has its caller', {
  skip: vm('node26').skip,
}, (t) => {
  const command = [vm('node26').path, '--liftoff-only', program('node/wasm_chain.js'), '0.4'];
  const stacks = sandbox(t).record(command, FAST).stacks().complete().under(/^link\d/);
  assertStacks(stacks, (frames) => frames.includes('drive')
    && numbersOf(frames, /^link(\d)/).every((number, index) => number === index + 1),
  { percent: 99.8, samples: 100 });
});

for (const node of vms('node')) {
  test(`${node.name}: an interpreted call has no nameless frame`, { skip: node.skip }, (t) => {
    const calls = 'function tiny() {} function caller() { for (let i = 0; i < 1e7; i++) tiny(); }';
    const profile = sandbox(t).record([node.path, '--jitless', '-e', `${calls} caller()`]);
    const stacks = profile.stacks().under('caller');
    assertAtLeast(stacks.total, 20);
    assert.equal(stacks.under(/InterpreterEntryTrampoline/).total, 0, `${stacks}`);
  });
}

for (const node of vms('node')) {
  test(`${node.name}: names come back after the channel overflows`, { skip: node.skip }, (t) => {
    const profile = sandbox(t).record([node.path, '--expose-gc', program('node/flood.js')]);
    assert.match(JSON.stringify(profile.json().quality), /dropped \d+ messages/);
    assertAtLeast(profile.stacks().under('afterwards', 'veteran').total, 50, profile.stacks());
  });
}
