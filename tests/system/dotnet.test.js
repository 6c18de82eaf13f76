'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  IS_SANITIZED,
  assertAtLeast,
  assertStacks,
  buildCSharp,
  sandbox,
  vm,
  vms,
} = require('./harness');

const PREFIX = 'Frames.Program.';

// The program's own methods in a stack.
function chainOf(frames) {
  return frames.filter((frame) => frame.startsWith(PREFIX))
    .map((frame) => frame.slice(PREFIX.length).split(/[ (]/)[0]).join(' ');
}

// Every chain in which each method may stand.
const CHAINS = {
  Loop: /^Main Replaced Loop( Leaf| Used)?$/,
  Finally: /^Main Finally( Leaf)?$/,
  Catch: /^Main Catch( Catch( Leaf)?)?$/,
  Compare: /^Main Native Compare( Leaf)?$/,
  Stubs: /^Main Stubs$/,
  Library: /^Main Library( <>c\S+)?$/,
};

function assertChains(stacks) {
  for (const [method, chain] of Object.entries(CHAINS)) {
    const inside = stacks.under(PREFIX + method).complete();
    assertStacks(inside, (frames) => chain.test(chainOf(frames)));
  }
  assertStacks(stacks.under(`${PREFIX}Leaf`), (frames) => !/^Main Leaf/.test(chainOf(frames)));
}

const command = (dotnet) => [dotnet.path, buildCSharp(dotnet, 'Frames.cs')];

for (const dotnet of [...(IS_SANITIZED ? [] : [vm('dotnet8')]), ...vms('dotnet')]) {
  const options = { skip: dotnet.skip };
  const version = new RegExp(`dotnet.*"${dotnet.name.slice('dotnet'.length)}\\.0`);

  test(`${dotnet.name}: no kind of frame skips or doubles a caller`, options, (t) => {
    const box = sandbox(t);
    const profile = box.record(command(dotnet));
    const stacks = profile.stacks();
    assertChains(stacks);
    assertAtLeast(stacks.under(`${PREFIX}Native`, /qsort|msort|^libc/, `${PREFIX}Compare`).total, 20);
    assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks.under('[truncated]'));
    assertAtLeast(stacks.shareOf(stacks.named()), 99, stacks.under(/^\[unknown/));

    const report = profile.json();
    assert.match(JSON.stringify(report.header.runtimes), version);
    assert.match(JSON.stringify(report.jit.tiers), /baseline.*optimised|optimised.*baseline/);
    assert.equal(profile.row(`${PREFIX}Leaf`).module, 'Frames');
    assert.equal(profile.row(/^System\.Linq\.Enumerable\./).module, 'System.Linq');
    const inJit = profile.stacks().endingIn(/^libclrjit/).total;
    assertAtLeast(inJit, 1);
    assertAtLeast(profile.stacks('--by', 'tier').endingIn(/compiler/).total, inJit);
    assert.deepEqual(box.files(), ['profile.jitsight']);
  });
}

for (const dotnet of vms('dotnet')) {
  const options = { skip: dotnet.skip };

  test(`${dotnet.name}: code that is new to an attach keeps its callers`, options, async (t) => {
    const box = sandbox(t);
    const script = 'echo ready; read line; "$@"; exit';
    const job = box.start(['sh', '-c', script, 'sh', ...command(dotnet)]);
    const stacks = (await box.attachWhenReady(job)).stacks();
    assertChains(stacks);
    assertAtLeast(stacks.shareOf(stacks.complete().named()), 90, stacks.under(/^\[unknown/));
  });

  test(`${dotnet.name}: the user's own settings, and their files, are kept`, options, (t) => {
    const box = sandbox(t);
    const env = { DOTNET_PerfMapEnabled: '1', COMPlus_PerfMapJitDumpPath: box.dir };
    const profile = box.record(command(dotnet), { env });
    assert.equal(profile.run.stdout, '1\n');
    assert.match(box.files().join(' '), /^jit-\d+\.dump perf-\d+\.map profile\.jitsight$/);
    assertAtLeast(profile.share(`${PREFIX}Main`), 50);
  });
}

test('the dump that jitsight asks for never logs blocks of stubs, which can deadlock', (t) => {
  const granularity = (env) => sandbox(t)
    .record(['printenv', 'DOTNET_PerfMapStubGranularity'], { env }).run.stdout;
  assert.equal(granularity({}), '2\n');
  assert.equal(granularity({ COMPlus_PerfMapStubGranularity: '1' }), '3\n');
  const own = { DOTNET_PerfMapEnabled: '1', DOTNET_PerfMapStubGranularity: '0' };
  assert.equal(granularity(own), '0\n');
});
