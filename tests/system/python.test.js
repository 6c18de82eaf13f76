// CPython's trampolines, which the perf sampler needs. Without them: python_frames.test.js.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertAtLeast, assertStacks, program, sandbox, vm, vms } = require('./harness');

const BUSY =
  'import os, time\nwhile time.process_time() < 0.2: sum(range(999))\nprint(os.getpid())';
const OURS = /^(<module>|Sorter\.\S+|begin|repeat|leaf|in_\w+)( |$)/;

const PERF = ['--sampler', 'perf'];

const record = (t, command, { options = [], ...rest } = {}) =>
  sandbox(t).record(command, { options: [...PERF, ...options], ...rest });
const mapOf = (pid) => `/tmp/perf-${pid}.map`;
const causes = (profile) => profile.json().quality.problems.map((row) => row.cause).join('\n');
const pythonFrames = (frames) =>
  frames.map((frame) => frame.match(OURS)?.[1]).filter(Boolean).join(' ');

function assertNoMaps(profile) {
  const pids = profile.run.stdout.match(/\d+/g);
  assert.deepEqual(pids.filter((pid) => fs.existsSync(mapOf(pid))), []);
}

for (const python of vms('python')) {
  test(`${python.name}: trampolines stand in order among C frames`, { skip: python.skip }, (t) => {
    const profile = record(t, [python.path, program('frames.py')]);
    const stacks = profile.stacks();
    const expected = {
      'Sorter.run': '<module> begin repeat Sorter.run Sorter.run.<locals>.<lambda> leaf',
      in_child: '<module> begin repeat in_child leaf',
      in_thread: 'repeat in_thread leaf',
    };
    for (const [caller, chain] of Object.entries(expected)) {
      assertStacks(stacks.under(caller, 'leaf'), (frames) => pythonFrames(frames) === chain);
    }
    assertAtLeast(stacks.under('Sorter.run', /list_sort/, 'leaf').total, 20, stacks);
    assertAtLeast(stacks.shareOf(stacks.complete().named()), 99, stacks);
    assertStacks(stacks.under('leaf'), (frames) => !frames.includes('_PyEval_EvalFrameDefault'));
    assertAtLeast(profile.row('leaf').self, 20);
    assert.equal(profile.row('leaf').file, program('frames.py'));
    assert.equal(profile.json().jit.compiled_methods, 0);
    assert.match(causes(profile), /trampolines.*RecursionError/);
    assertNoMaps(profile);
  });
}

const python = vm('python3.13');
const options = { skip: python.skip };

test(`${python.name}: brief processes, and those that exec, leave no map`, options, (t) => {
  const execs = 'import os; print(os.getpid(), flush=True); os.execv("/bin/true", ["true"])';
  const script =
    `for i in 1 2 3; do "$0" -S -c 'import os; print(os.getpid())'; done; "$0" -c "$1"`;
  assertNoMaps(record(t, ['sh', '-c', script, python.path, execs]));
});

test(`${python.name}: names survive an exec of another Python`, options, (t) => {
  const execs = 'import os, sys; os.execv(sys.executable, [sys.executable, sys.argv[1]])';
  const profile = record(t, [python.path, '-c', execs, program('frames.py')]);
  assertStacks(profile.stacks().under('Sorter.run'),
    (frames) => pythonFrames(frames).startsWith('<module> begin'));
  assertNoMaps(profile);
});

test(`${python.name}: a map that the user asked for is kept`, options, (t) => {
  const env = { PYTHONPERFSUPPORT: '1' };
  const profile = record(t, [python.path, '-c', BUSY], { env });
  fs.unlinkSync(mapOf(profile.run.stdout.trim()));
  assertAtLeast(profile.share(/^<module>/), 50);
});

test(`${python.name}: without trampolines the report says why`, options, (t) => {
  assert.match(causes(record(t, [python.path, '-I', '-c', BUSY])), /no Python.*-I/);
  const recursive =
    'import sys; sys.setrecursionlimit(99999); f = lambda n: n and f(n - 1); f(20000)';
  const profile = record(t, [python.path, '-c', `${recursive}\n${BUSY}`],
    { env: { PYTHONPERFSUPPORT: '0' } });
  assert.match(causes(profile), /no Python.*your own setting/);
});

test(`${python.name}: a failure that trampolines may have caused says so`, options, (t) => {
  const stderrOf = (script, status, env) =>
    record(t, [python.path, '-c', script], { options: ['-q'], status, env }).run.stderr;
  assert.match(stderrOf('f = lambda: f(); f()', 1), /\njitsight: .*PYTHONPERFSUPPORT=0\.\n$/);
  assert.equal(stderrOf('pass', 0), '');
  assert.equal(stderrOf('exit(3)', 3, { PYTHONPERFSUPPORT: '0' }), '');
});
