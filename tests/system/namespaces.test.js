// An attach from outside to a program in mount and pid namespaces of its own. It is process 1
// there, and its /tmp, which holds all its files, is one that nothing outside has.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  NEEDS_NAMESPACES,
  STAGE,
  STEADY_FUNCTION,
  assertAtLeast,
  attachWhileWorking,
  buildNative,
  onlyChildOf,
  runTool,
  sandbox,
  steadyCommand,
  vm,
  words,
} = require('./harness');

const SECONDS = 0.3;

// `files` are [source, path inside] pairs, of files or folders. Gives the program's outer pid.
async function startContained(box, files, command, ready) {
  const copies = files.map(([from, to]) =>
    `mkdir -p /mnt${path.dirname(to)} && cp -r ${from} /mnt${to}`);
  const script = [
    'mount -t tmpfs none /mnt',
    'mkdir /mnt/tmp /mnt/tmp/real',
    ...copies,
    'mount --bind /mnt/tmp /tmp',
    'cd /tmp',
    // An absolute link, which leads nowhere outside.
    'ln -s /tmp/real link',
    'TMPDIR=/tmp/link exec "$@"',
  ].join(' && ');
  const unshare = words('unshare --map-root-user --mount --pid --fork --mount-proc sh -c');
  const job = box.start([...unshare, script, 'sh', ...command]);
  await job.printed(ready);
  return onlyChildOf(job.pid);
}

// Leaves NAME without symbols, which go to NAME.debug.
function splitDebugInfo(built, file) {
  runTool('objcopy', ['--only-keep-debug', built, `${file}.debug`]);
  runTool('objcopy', ['--strip-all', `--add-gnu-debuglink=${file}.debug`, built, file]);
}

for (const sampler of ['perf', 'suspend']) {
  test(`${sampler}: a binary and its debug file are those inside`, NEEDS_NAMESPACES, async (t) => {
    const box = sandbox(t);
    const [app, inner] = [box.path('app'), box.path('inner/app')];
    fs.mkdirSync(path.dirname(inner));
    splitDebugInfo(buildNative('tasks.c', { flags: ['-Dfirst=inside'] }), inner);
    splitDebugInfo(buildNative('tasks.c', { flags: ['-Dfirst=outside'] }), app);
    const files = [[inner, app], [`${inner}.debug`, `${app}.debug`]];
    const command = [app, ...words('say ready first 100')];
    const pid = await startContained(box, files, command, /ready 1\n/);
    const options = words(`--sampler ${sampler} -p ${pid}`);
    const profile = await attachWhileWorking(box, options, pid, SECONDS);
    assertAtLeast(profile.share('_start', 'main', 'inside'), 95, profile.stacks());
    assert.match(profile.row('inside').file, /tasks\.c$/);
  });
}

for (const open of ['map', 'dump 1 monotonic']) {
  test(`a JIT's ${words(open)[0]} is found by the inner pid`, NEEDS_NAMESPACES, async (t) => {
    const box = sandbox(t);
    const jit = buildNative(['tiny_jit.c', 'tiny_jit_code.S']);
    const command = ['/tmp/jit', ...words(`${open} load 0 alpha say ready run 0 100`)];
    const pid = await startContained(box, [[jit, '/tmp/jit']], command, /ready 1\n/);
    const profile = await attachWhileWorking(box, words(`-p ${pid}`), pid, SECONDS);
    assertAtLeast(profile.share('run_slot', 'alpha'), 80, profile.stacks());
  });
}

// What shows that the VM's socket, and the JVM's hsperfdata, were found too.
const COLLECTS = { dotnet10: true, jdk21: true, node26: false, 'python3.13': false };

for (const [name, collects] of Object.entries(COLLECTS)) {
  const skip = NEEDS_NAMESPACES.skip || vm(name).skip;

  test(`${name}: its code is named`, { skip }, async (t) => {
    const box = sandbox(t);
    const command = steadyCommand(name);
    const own = command.find((word) => word.startsWith(STAGE));
    const folder = fs.statSync(own).isDirectory() ? own : path.dirname(own);
    const pid = await startContained(box, [[folder, folder]], command, /^sum .*\nsum /m);
    const options = words(`-p ${pid} ${collects ? '--gc-first' : ''}`);
    const profile = await attachWhileWorking(box, options, pid, SECONDS);
    assertAtLeast(profile.stacks().complete().under(STEADY_FUNCTION).total, 20, profile.stacks());
    if (!collects) return;
    assert.deepEqual(profile.problems(/collect|events|did not list/), []);
    assert.match(profile.text('--sections', 'gc'), /\d+ pauses?, /);
  });
}
