// The functions that Maglev and TurboFan inline are frames, on launch and on attach.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertNear,
  assertStacks,
  lineOf,
  program,
  sandbox,
  vm,
  vms,
} = require('./harness');

const MAIN = 'node/inlining.js';
const LIBRARY = 'node/inlining_library.js';
const OPTIONS = ['-F', '9999', '--stack-size', '8K'];
const SECONDS = '1';
const TOLERANCE = 3;
// With so many, the tolerance is four standard errors of a share of one half.
const LEAST_SAMPLES = 4445;
const FLAGS = {
  TurboFan: [],
  Maglev: ['--no-turbofan', '--max-maglev-inline-depth=4'],
};
// Node is built with Maglev from 24 on. The two ways differ only in how the code is found.
const CASES = [
  ['node20', 'TurboFan', 'attach'],
  ['node22', 'TurboFan', 'launch'],
  ['node24', 'TurboFan', 'attach'],
  ['node24', 'Maglev', 'launch'],
  ['node26', 'TurboFan', 'launch'],
  ['node26', 'Maglev', 'attach'],
];
const CALLERS = {
  caller50: ['round'],
  caller30: ['round'],
  caller20: ['round'],
  leaver: ['round'],
  litter: ['round'],
  apart: ['leaver'],
  'helpers.inferred': ['caller30'],
  '(anonymous)': ['caller20'],
  shared: ['caller50', 'helpers.inferred', '(anonymous)'],
};

const nameOf = (frame) => frame.replace(/ \(.*/, '');

function assertSplit(stacks) {
  const shared = stacks.under('round', 'shared');
  assertAtLeast(shared.total, LEAST_SAMPLES, stacks);
  for (const share of [50, 30, 20]) {
    assertNear(shared.share(`caller${share}`), share, TOLERANCE, shared);
  }
  const callers = stacks.under('round', /^caller\d0$/);
  assertAtLeast(callers.share('shared'), 95, callers);
}

function assertRealCallers(stacks) {
  const own = stacks.under('round').filter((frames) => !frames.includes('forsaken'));
  assertStacks(own, (frames) => {
    const names = frames.slice(frames.indexOf('round')).map(nameOf);
    return names.every((name, at) => CALLERS[name]?.includes(names[at - 1]) ?? true);
  });
}

function assertLines(profile, hasInnermostLines) {
  const stacks = profile.stacks('--by', 'line');
  const at = (name, file, text) => `${name}:${lineOf(file, text)}`;
  const called = stacks.under(/^round\b/, /^caller50\b/, /^shared\b/);
  assertStacks(called, (frames) => frames.includes(at('round', MAIN, 'the call of caller50')));
  assertStacks(called, (frames) => frames.includes(at('caller50', MAIN, 'the call in caller50')));
  assertStacks(stacks.under(/^caller30\b/, /^shared\b/), (frames) =>
    frames.includes(at('helpers.inferred', LIBRARY, 'the call in inferred')),
  );
  assertStacks(
    stacks.under(/^round\b/, /^forsaken\b/),
    (frames) => frames.includes(at('leaver', MAIN, 'the call of apart')),
    { samples: 20 },
  );
  if (!hasInnermostLines) return;
  assertAtLeast(called.share(at('shared', LIBRARY, 'the loop')), 95, called);
  // The write barrier is called from a slow path, for which V8 has no position.
  assertStacks(
    stacks.under(/^round\b/).endingIn(/^Builtins_RecordWrite/),
    (frames) => frames.at(-2) === at('litter', LIBRARY, 'the allocation'),
    { percent: 95, samples: 20 },
  );
}

// The program also runs a copy of the library that is never optimised.
function assertOneIdentity(profile) {
  const rows = profile
    .json('--verbose')
    .sample.functions.filter((row) => row.file === program(LIBRARY) && row.total > 100);
  const lines = { shared: 'function shared', 'helpers.inferred': 'helpers.inferred =' };
  for (const [name, text] of Object.entries({ ...lines, '(anonymous)': 'const nameless' })) {
    assert.equal(rows.find((row) => nameOf(row.name) === name)?.line, lineOf(LIBRARY, text));
  }
  const stacks = profile.stacks();
  const nameless = /^\(anonymous\) \(inlining_library/;
  const callersOfShared = (part) =>
    new Set(part.rows.map(({ frames }) => frames.slice(frames.indexOf('shared') - 1)[0]));
  const inlined = callersOfShared(stacks.under('round', 'shared'));
  const apart = stacks.under('main', 'shared').filter((frames) => !frames.includes('round'));
  assertAtLeast(apart.under(nameless).total, 1, stacks);
  for (const caller of callersOfShared(apart)) assert(inlined.has(caller), caller);
}

function assertReaders(profile, compiler) {
  const physical = profile.stacks('--no-inline').under('round');
  assertAtLeast(100 - physical.share(/^(caller\d0|shared|leaver|litter)$/), 99, physical);
  const listing = profile.read('annotate', '--function', 'shared');
  assert.match(listing, new RegExp(`^Code +optimised \\(${compiler}\\).*inlined in round`, 'm'));
  assert.match(listing, /│ │ .*imul/);
}

async function profileOf(box, command, way) {
  if (way === 'launch') return box.record(command, { options: OPTIONS });
  return box.attachWhenReady(box.start([...command, 'wait']), OPTIONS);
}

for (const [name, compiler, way] of CASES) {
  const node = vm(name);
  test(`${name}, ${way}: what ${compiler} inlines has frames`, { skip: node.skip }, async (t) => {
    const flags = ['--allow-natives-syntax', '--no-compilation-cache', ...FLAGS[compiler]];
    const command = [node.path, ...flags, program(MAIN), compiler, SECONDS];
    const profile = await profileOf(sandbox(t), command, way);
    assertSplit(profile.stacks());
    assertRealCallers(profile.stacks());
    assertLines(profile, name !== 'node24' || compiler !== 'Maglev');
    assertOneIdentity(profile);
    assertReaders(profile, compiler);
  });
}

for (const node of vms('node')) {
  test(`${node.name}: moved or freed code gets no wrong frame`, { skip: node.skip }, (t) => {
    const flags = ['--allow-natives-syntax', '--expose-gc', '--compact-on-every-full-gc'];
    const command = [node.path, ...flags, program('node/inlining_churn.js')];
    const stacks = sandbox(t).record(command, { options: ['-F', '4999'] }).stacks();
    assertStacks(stacks.under(/^caller\d/, /^callee\d/), (frames) => {
      const numbers = frames.flatMap((frame) => frame.match(/^calle[re](\d+)/)?.[1] ?? []);
      return numbers.length === 2 && numbers[0] === numbers[1];
    });
  });
}
