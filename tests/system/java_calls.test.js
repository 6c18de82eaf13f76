// A program that does little but call, so that samples fall in prologues, stubs and adapters.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertAtMost,
  assertStacks,
  bareName,
  graalVm,
  javaCommand,
  jdks,
  sandbox,
  words,
} = require('./harness');

const KINDS =
  'virtuals interfaces handles lambdas reflective arguments exceptions locks strings copies';
// What each method of Calls.java calls. No caller may be left out of a path, or stand in it twice.
const GRAPH = {
  '': 'main <clinit>',
  '<clinit>': 'find <init>',
  '<init>': '<init>',
  main: 'rounds looping deoptimising',
  rounds: 'round',
  round: KINDS,
  virtuals: 'area',
  interfaces: 'face',
  handles: 'handled',
  lambdas: 'lambda referred',
  reflective: 'reflected',
  arguments: 'slowWide',
  slowWide: 'wide',
  wide: 'slowNarrow',
  exceptions: 'passer',
  passer: 'thrower',
  locks: 'locked',
  looping: 'step',
  deoptimising: 'outer',
  outer: 'middle switched',
  switched: 'firstTarget secondTarget',
  middle: 'invalidate firstTarget secondTarget',
  invalidate: 'step',
};
const LEAF_CALLERS = words(
  'area face handled lambda referred reflected slowNarrow thrower locked step ' +
    'firstTarget secondTarget',
);
// What may stand directly below only these methods.
const LIBRARY = [
  [/^java\.lang\.String\.(indexOf|compareTo)/, 'strings'],
  [/arraycopy/, 'copies'],
  [/^java\.lang\.reflect\.Method\.invoke/, 'reflective'],
  [/^[vi]table stub/, 'virtuals interfaces lambdas handles reflective'],
];
const LOOPS = words('rounds looping deoptimising invalidate virtuals interfaces lambdas');

const command = (text) => `-XX:CompileCommand=${text}`;
const COMMON = ['-Xbatch', command('quiet'), command('exclude,Calls::slow*')];
const MODES = {
  inlined: [command('dontinline,Calls::middle'), command('dontinline,Calls::invalidate')],
  'not inlined': [command('dontinline,Calls*::*')],
};
const RARER_MODES = {
  'C1 alone': [...MODES['not inlined'], '-XX:TieredStopAtLevel=3'],
  interpreted: ['-Xint'],
};
const OFTEN = ['-F', '7993', '--stack-size', '24K'];
const COMPILERS = { 1: 'C1', 2: 'C1, counting', 3: 'C1, profiling', 4: 'C2' };

function record(t, jdk, flags, seconds, options) {
  const java = javaCommand(jdk, 'Calls', [...COMMON, ...flags], [seconds]);
  return sandbox(t).record(java, { options });
}

function methodOf(frame) {
  return bareName(frame).match(/^Calls(?:\$[A-Z]\w*)?\.(lambda(?=\$)|[\w<>]+)/)?.[1];
}

function calls(caller, callee) {
  if (callee === 'leaf') return LEAF_CALLERS.includes(caller);
  return words(GRAPH[caller] ?? '').includes(callee);
}

// C2 keeps no record for a call to an array-copy routine, so an inlined caller cannot be known.
function lacksOnlyItsInlinedCaller(frames) {
  return /arraycopy/.test(frames[frames.indexOf('Calls.round') + 1]);
}

function isLegal(frames) {
  const methods = frames.map(methodOf).filter(Boolean);
  const path = frames[0] === '[truncated]' ? methods : ['', ...methods];
  const followsGraph = path.slice(1).every((callee, at) => calls(path[at], callee));
  return (
    followsGraph &&
    frames.slice(1).every((frame, at) => {
      const caller = methodOf(frames[at]);
      const owners = LIBRARY.find(([pattern]) => pattern.test(frame))?.[1];
      return !caller || !owners || words(owners).includes(caller);
    })
  );
}

function assertLegal(profile, mode) {
  const stacks = profile.stacksOfThreadsIn('Calls.main');
  const excused = (frames) => mode === 'inlined' && lacksOnlyItsInlinedCaller(frames);
  assertStacks(stacks, (frames) => isLegal(frames) || excused(frames), { samples: 5000 });
  const admitted = profile.problems(/without a record/).reduce((sum, row) => sum + row.samples, 0);
  assertAtLeast(admitted, stacks.filter(excused).total, 'samples that quality admits to');
  for (const method of [...words(KINDS), 'looping', 'invalidate']) {
    assert(stacks.under(`Calls.${method}`).total > 0, `no sample in ${method}`);
  }
  assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks.under('[truncated]'));
  assertAtLeast(stacks.shareOf(stacks.named()), 99, stacks.under(/^\[unknown/));
}

// What -XX:+PrintCompilation lists, without native wrappers.
function compilationsIn(log) {
  const lines = log.matchAll(/^ *\d+ +(\d+) ([%sbn! ]+) ([1-4]) +(\S+)::(\S+) (.*)$/gm);
  const byId = new Map();
  for (const [, id, marks, level, holder, method, rest] of lines) {
    if (rest.includes('COMPILE SKIPPED')) byId.delete(id);
    else if (!rest.includes('made ')) {
      const name = `${holder}.${method}`;
      byId.set(id, { name, compiler: COMPILERS[level], isOsr: marks.includes('%') });
    }
  }
  return [...byId.values()];
}

function describe({ name, compiler, isOsr }) {
  return `${name} ${compiler}${isOsr ? ' OSR' : ''}`;
}

function assertTiers(profile, compilations) {
  const frames = profile.dump().samples.flatMap((sample) => sample.frames);
  const own = frames.filter((frame) => methodOf(frame.name) && !frame.isInlined);
  const known = new Set(compilations.map(describe));
  for (const { name, tier, code } of own) {
    if (tier === 'interpreter') continue;
    assert(known.has(describe(code)), `the JVM never compiled ${describe(code)}`);
    assert.equal(tier, code.compiler === 'C2' ? 'optimised' : 'baseline', name);
    assert(!code.isOsr || LOOPS.includes(methodOf(name)), `${name} has no loop`);
  }
  const framesOf = (name) => own.filter((frame) => frame.name === name);
  assert(framesOf('Calls.slowWide').length > 0);
  const looping = framesOf('Calls.looping');
  const replaced = looping.filter(({ code }) => code.isOsr && code.compiler === 'C2');
  assertAtLeast(replaced.length, looping.length / 2 + 1, 'samples in the replaced loop');
  const middles = compilations.filter(({ name }) => name === 'Calls.middle');
  assertAtLeast(middles.length, 5, 'compilations of the method that is deoptimised');
}

function assertCounts(profile, compilations) {
  const { tiers } = profile.json().jit;
  for (const family of ['C1', 'C2']) {
    const expected = compilations.filter(({ compiler }) => compiler.startsWith(family)).length;
    const counted = tiers
      .filter(({ compiler }) => compiler.startsWith(family))
      .reduce((sum, row) => sum + row.compiled_methods, 0);
    assertAtMost(counted, expected, `compilations by ${family}`);
    assertAtLeast(counted, 0.95 * expected, `compilations by ${family}, of ${expected}`);
  }
}

function sampledCompilations(profile) {
  const innermost = profile.dump().samples.map(({ frames }) => frames.at(-1)?.code);
  const compiled = [...new Set(innermost)].filter((code) => /^C[12]/.test(code?.compiler));
  assertAtLeast(compiled.length, 5, 'sampled compilations');
  return compiled;
}

function testGraph(jdk, [mode, flags]) {
  test(`${jdk.name}, ${mode}: every stack is a path of the call graph`, { skip: jdk.skip }, (t) => {
    assertLegal(record(t, jdk, flags, '1.5', OFTEN), mode);
  });
}

for (const jdk of jdks()) {
  for (const mode of Object.entries(MODES)) testGraph(jdk, mode);

  test(`${jdk.name}: compilations are those that the JVM lists`, { skip: jdk.skip }, async (t) => {
    const profile = record(t, jdk, [...MODES.inlined, '-XX:+PrintCompilation'], '1', []);
    const compilations = compilationsIn(profile.run.stdout);
    await t.test('tiers and on-stack replacement', () => assertTiers(profile, compilations));
    await t.test('their number', () => assertCounts(profile, compilations));
    await t.test('the sampled ones keep their code', () => {
      const bare = sampledCompilations(profile).filter((code) => !code.hasBytes);
      assert.deepEqual(bare.map(describe), []);
    });
  });
}

for (const jdk of jdks(8, 25)) {
  for (const mode of Object.entries(RARER_MODES)) testGraph(jdk, mode);
}

const graal = graalVm();
test("Graal's stacks are paths too, also while it deoptimises", { skip: graal.skip }, (t) => {
  const profile = record(t, graal, MODES['not inlined'], '1.5', OFTEN);
  assertLegal(profile, 'not inlined');
  assert(profile.json().jit.tiers.some(({ compiler }) => compiler === 'JVMCI'));
  const leaving = profile.stacks().under('Deoptimization::fetch_unroll_info');
  assertAtLeast(leaving.total, 10, profile.stacks().under('DeoptimizationBlob'));
  assertAtLeast(leaving.shareOf(leaving.under('Calls.main')), 80, leaving);
});

for (const jdk of jdks(21)) {
  test(`${jdk.name}: --no-code keeps no machine code`, { skip: jdk.skip }, (t) => {
    const profile = record(t, jdk, [], '0.4', ['--no-code']);
    sampledCompilations(profile);
    assert.doesNotMatch(profile.read('dump'), /^code_bytes /m);
  });
}
