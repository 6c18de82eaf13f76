// Frames that tail calls hid come back where DWARF proves them, and nowhere else.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { buildNative, lineOf, runTool, sandbox } = require('./harness');

const TAIL_CALLS = '-foptimize-sibling-calls';
const PHYSICAL = ['from_call_by_pointer', 'from_chain', 'from_fork', 'from_jump_by_pointer'];
const RESTORED = [
  'from_call_by_pointer',
  'from_chain;first_hop;second_hop',
  'from_fork;fork_hop',
  'from_jump_by_pointer;pointer_hop',
];

// What lies between `main` and `spin`.
function waysToSpin(profile, ...options) {
  const ways = profile
    .stacks('--focus', '/^from_/', ...options)
    .under('spin')
    .rows.map(({ frames }) => frames.slice(0, frames.indexOf('spin')).join(';'));
  return [...new Set(ways)].sort();
}

test('a sure chain of tail calls is restored and marked; of any other, only its start', (t) => {
  const profile = sandbox(t).record([buildNative('tail_calls.c', { flags: [TAIL_CALLS] })]);
  assert.deepEqual(waysToSpin(profile), RESTORED);
  assert.deepEqual(waysToSpin(profile, '--no-inline'), PHYSICAL);
  const byLine = profile.stacks('--by', 'line').under(/^spin/);
  const line = lineOf('tail_calls.c', 'the second jump');
  assert(byLine.under(`second_hop:${line}`).total, `${byLine}`);
  assert(byLine.under('fork_hop').total, `${byLine}`);

  const marked = profile.json('--tree').tree.nodes.filter((node) => node.tail_call);
  assert.deepEqual(
    marked.map((node) => node.name).filter((name) => name.endsWith('_hop')).sort(),
    ['first_hop', 'fork_hop', 'pointer_hop', 'second_hop'],
  );
  assert.match(profile.text('--tree'), /first_hop \[tail call\]/);
  assert.match(profile.text('--callers'), /second_hop \[tail call\]/);
});

test("the call sites of DWARF 4 serve too, and so do clang's", (t) => {
  const box = sandbox(t);
  const old = buildNative('tail_calls.c', { flags: [TAIL_CALLS, '-gdwarf-4'] });
  assert.deepEqual(waysToSpin(box.record([old])), RESTORED);

  const source = require.resolve('../programs/tail_calls.c');
  runTool('clang', ['-O2', '-g', '-o', box.path('by_clang'), source]);
  assert.deepEqual(waysToSpin(box.record([box.path('by_clang')])), RESTORED);
});

test('without DWARF, no frame is restored', (t) => {
  const program = buildNative('tail_calls.c', { flags: [TAIL_CALLS, '-g0'] });
  assert.deepEqual(waysToSpin(sandbox(t).record([program])), PHYSICAL);
});
