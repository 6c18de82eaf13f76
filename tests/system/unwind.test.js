// Stacks of native code, where the program says which are possible.
'use strict';

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const {
  assertAtLeast,
  assertAtMost,
  assertStacks,
  buildNative,
  sandbox,
  words,
} = require('./harness');

const TINY_CHAIN = ['call_tiny', 'tiny_outer', 'tiny_middle', 'tiny_inner'];
const TABLES = {
  '.eh_frame': [],
  '.debug_frame alone': ['-fno-asynchronous-unwind-tables'],
  'frame pointers alone': ['-fno-asynchronous-unwind-tables', '-g0', '-fno-omit-frame-pointer'],
};
const DEPTH = 1500;

// The frames below the step that main called, that one included; null for any other stack.
function fromStep(frames) {
  if (frames[0] !== '_start' || !frames.includes('main')) return null;
  return frames.slice(frames.indexOf('main') + 1).filter((frame) => frame !== 'run_steps');
}

function startsWith(...expected) {
  return (frames) => expected.every((frame, index) => fromStep(frames)?.[index] === frame);
}

function orTruncated(predicate) {
  return (frames) => frames[0] === '[truncated]' || predicate(frames);
}

// No stack is wrong, and nearly all are whole. The last few may outlive the memory that they need.
function assertWhole(stacks, predicate, percent = 99) {
  assertStacks(stacks, orTruncated(predicate));
  assertStacks(stacks, predicate, { percent });
}

for (const bits of [64, 32]) {
  describe(`${bits} bits`, () => {
    function record(t, source, script, { flags = [], options = ['-F', '2999'] } = {}) {
      const binary = buildNative(source, {
        flags: [`-m${bits}`, '-fno-builtin', '-falign-functions=1', ...flags],
      });
      return sandbox(t).record([binary, ...words(script)], { options });
    }

    for (const [tables, flags] of Object.entries(TABLES)) {
      test(`with ${tables}, every stack in a prologue or an epilogue is a possible one`, (t) => {
        const stacks = record(t, 'frames.c', 'tiny 0.5', { flags })
          .stacks()
          .under(/^tiny_/);
        assertWhole(stacks, (frames) => {
          const depth = TINY_CHAIN.indexOf(frames.at(-1));
          return fromStep(frames)?.join() === TINY_CHAIN.slice(0, depth + 1).join();
        });
      });
    }

    test('a PLT entry has a name and its caller', (t) => {
      const stacks = record(t, 'frames.c', 'plt 0.5').stacks();
      assertStacks(stacks, startsWith('call_library'), { percent: 98 });
      assertStacks(stacks.endingIn(/^labs@plt$/), (frames) => frames.at(-2) === 'call_library', {
        samples: 1,
      });
    });

    test('a stack leads out of the vDSO', (t) => {
      const profile = record(t, 'frames.c', 'vdso 0.4');
      assertStacks(profile.stacks(), startsWith('call_vdso'), { percent: 98 });
      const { functions, total } = profile.json().sample;
      assert(functions.some((row) => /vdso/.test(row.module) && row.total > total / 10));
      assertAtLeast(profile.stacks().named().total, 0.99 * total, profile.stacks());
    });

    test('a signal handler stands on the function that it interrupted', (t) => {
      assertWhole(
        record(t, 'frames.c', 'signal 0.3').stacks().under('handler'),
        startsWith('await_signal', 'interrupted'),
      );
    });

    test('so does one on a stack of its own', (t) => {
      assertWhole(
        record(t, 'frames.c', 'signal-stack signal 0.6').stacks().under('handler'),
        startsWith('await_signal', 'interrupted'),
        80,
      );
    });

    test('a call that never returns belongs to the function that it ends', (t) => {
      assertWhole(
        record(t, 'frames.c', 'noreturn 0.3').stacks().under('never_returns'),
        startsWith('ends_in_call', 'never_returns'),
      );
    });

    test("a recursion ten times as deep as the kernel's copy is whole", (t) => {
      const profile = record(t, 'deep.c', `recurse ${DEPTH} 1.5`, { options: [] });
      const expected = ['recurse', ...Array(DEPTH).fill('descend'), 'left_bottom'].join();
      const stacks = profile.stacks().under('left_bottom');
      assertWhole(stacks, (frames) => fromStep(frames)?.join().startsWith(expected), 90);
      const { problems } = profile.json().quality;
      assert(
        problems.some((problem) => problem.samples >= 0.8 * stacks.total),
        `such stacks are counted apart: ${JSON.stringify(problems)}`,
      );
    });

    test('an untouched page does not end a stack', (t) => {
      assertWhole(
        record(t, 'deep.c', 'hole 0.6', { options: [] }).stacks().under('left_bottom'),
        startsWith('leave_hole', 'left_bottom'),
        80,
      );
    });

    for (const turn of [0.0003, 0.003, 0.03]) {
      test(`two deep stacks that take turns of ${turn} s are not joined wrongly`, (t) => {
        const stacks = record(t, 'deep.c', `alternate ${turn} 1`, { options: [] })
          .stacks()
          .under(/_bottom$/);
        assertAtLeast(stacks.total, 300);
        const wrong =
          stacks.share('left_top', 'right_bottom') + stacks.share('right_top', 'left_bottom');
        assertAtMost(wrong, 2, stacks);
      });
    }
  });
}
