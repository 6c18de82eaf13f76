// Names, lines and inlined frames of native code.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertAtMost,
  assertNear,
  assertStacks,
  buildNative,
  lineOf,
  runTool,
  sandbox,
} = require('./harness');

const loader = buildNative('loader.c');
const RUST_NAME = '_ZN4demo4work17h0123456789abcdefE';

// A copy in the sandbox, which the test may change.
function plugin(box, { name = 'libplugin.so', flags = [] } = {}) {
  const built = buildNative('plugin.c', { flags: ['-shared', '-fPIC', ...flags], name });
  return box.write(name, fs.readFileSync(built), 0o755);
}

function recordPlugin(box, library) {
  return box.record([loader, 'use', library, '0.25']);
}

function assertThrough(profile, ...frames) {
  assertAtLeast(
    profile.share('_start', 'main', 'use_library', 'plugin_run', ...frames),
    90,
    profile.stacks(),
  );
}

test('inlined functions are frames, and functions have their file and first line', (t) => {
  const box = sandbox(t);
  const profile = recordPlugin(box, plugin(box));
  assertThrough(profile, 'plugin_work', 'inlined_helper', 'burn_seconds', 'burn_steps');
  const row = profile.row('inlined_helper');
  assert.equal(path.basename(row.module), 'libplugin.so');
  assert.equal(path.basename(row.file), 'plugin.c');
  assert.equal(row.line, lineOf('plugin.c', 'void inlined_helper'));
});

test('by line, each caller stands at the line of its call', (t) => {
  const box = sandbox(t);
  const { functions, total } = recordPlugin(box, plugin(box)).json('--by', 'line').sample;
  for (const marker of ['the line in the helper', 'the line in the work']) {
    const line = lineOf('plugin.c', marker);
    const row = functions.find((each) => /plugin\.c$/.test(each.file) && each.line === line);
    assertAtLeast(row?.total, 0.9 * total, marker);
  }
});

test('a function with no symbol is named by its start, not after its neighbour', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  const [, start] = runTool('nm', [library]).match(/^0*([0-9a-f]+) t plugin_work$/m);
  runTool('strip', [library]);
  assertThrough(recordPlugin(box, library), `libplugin.so+0x${start}`);
});

test('a debug file is found through its link', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  runTool('objcopy', ['--only-keep-debug', library, box.path('plugin.debug')]);
  runTool('objcopy', ['--strip-all', `--add-gnu-debuglink=${box.path('plugin.debug')}`, library]);
  assertThrough(recordPlugin(box, library), 'plugin_work', 'inlined_helper');
});

test('the debug file of another build is not believed', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  const other = plugin(box, { name: 'libother.so', flags: ['-DWORK=other_work'] });
  runTool('objcopy', ['--only-keep-debug', library, box.path('plugin.debug')]);
  runTool('objcopy', ['--strip-all', `--add-gnu-debuglink=${box.path('plugin.debug')}`, library]);
  runTool('objcopy', ['--only-keep-debug', other, box.path('plugin.debug')]);
  assertThrough(recordPlugin(box, library), /^libplugin\.so\+0x/);
});

test('a recorder that runs out of descriptors says so, and blames no symbols', (t) => {
  const box = sandbox(t);
  const command = [buildNative('tasks.c'), 'first', '0.1'];
  const fixes = new Set();
  // From too few to start, up to enough for everything.
  for (let limit = 8, isShort = true; isShort; limit++) {
    const wrapper = ['prlimit', `--nofile=${limit}`];
    const options = ['--sampler', 'perf', '-o', `${limit}.jitsight`];
    if (box.jitsight(['record', ...options, '--', ...command], { wrapper }).status !== 0) {
      assertAtMost(limit, 2000);
      continue;
    }
    const problems = box.profile(`${limit}.jitsight`).problems(/tasks.* no symbols|open files/);
    for (const { fix } of problems) fixes.add(fix);
    isShort = problems.length > 0;
  }
  assert.deepEqual([...fixes], ['Raise the limit on open files (ulimit -n).']);
});

test('MiniDebugInfo gives names', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  const symbols = box.path('symbols');
  runTool('objcopy', ['--only-keep-debug', library, symbols]);
  runTool('strip', ['--strip-debug', symbols]);
  runTool('xz', [symbols]);
  runTool('objcopy', ['--strip-all', `--add-section=.gnu_debugdata=${symbols}.xz`, library]);
  assertThrough(recordPlugin(box, library), 'plugin_work');
});

test('a library with ruined debug sections costs only its own lines', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  const noise = box.write('noise', Buffer.from(Array.from({ length: 4096 }, (_, i) => i * 37)));
  runTool('objcopy', [`--update-section=.debug_info=${noise}`, library]);
  const profile = recordPlugin(box, library);
  assertThrough(profile, 'plugin_work');
  assert.match(profile.row('use_library').file, /loader\.c$/);
});

test('a library that takes the address of an unloaded one has its own names', (t) => {
  const box = sandbox(t);
  const [old, fresh] = ['old', 'new'].map((age) =>
    plugin(box, { name: `lib${age}.so`, flags: [`-DWORK=${age}_work`] }),
  );
  const profile = box.record([loader, 'use', old, '0.4', 'use', fresh, '0.2']);
  const [before, after] = profile.run.stdout.split('\n');
  assert.equal(before, after, 'both were at one address');
  assertNear(profile.share('old_work'), 67, 10, profile.stacks());
  assertNear(profile.share('new_work'), 33, 10, profile.stacks());
});

test('a recording keeps its names when the binaries are gone', (t) => {
  const box = sandbox(t);
  const library = plugin(box);
  const profile = recordPlugin(box, library);
  fs.rmSync(library);
  assertThrough(profile, 'plugin_work', 'inlined_helper');
});

for (const debug of ['-g', '-g0']) {
  test(`C++ names are demangled, and overloads are kept apart (${debug})`, (t) => {
    const stacks = sandbox(t)
      .record([buildNative('mangled.cpp', { flags: [debug] })])
      .stacks();
    assertNear(stacks.share('main', /^shapes::Grid<long( int)?>::fill/), 33, 10, stacks);
    const overloads = new Set(
      stacks.rows.flatMap((row) => row.frames).filter((frame) => frame.startsWith('shapes::scale')),
    );
    assert.equal(overloads.size, 2, `${stacks}`);
    assertStacks(stacks, (frames) => !frames.some((frame) => frame.startsWith('_Z')));
  });
}

test('Rust names are demangled, without their hash', (t) => {
  const box = sandbox(t);
  const library = plugin(box, { flags: [`-DWORK=${RUST_NAME}`, '-g0'] });
  assertThrough(recordPlugin(box, library), 'demo::work');
});
