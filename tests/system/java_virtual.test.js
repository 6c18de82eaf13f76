// Virtual threads, whose outer frames stay in the heap after a yield.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { assertAtLeast, assertStacks, bareName, javaCommand, jdks, sandbox } = require('./harness');

const DEPTH = 40;
const CARRIER = [/ForkJoinWorkerThread\.run$/, /Continuation\.run$/, /Continuation\.enter$/];
const OWN = /^Virtual\.(task|descend|bottom|spin)/;

// The innermost inlined frames are an estimate, and here each frame counts.
const NOT_INLINED = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,Virtual::*'];

const PATHS = ['A', 'B'].flatMap((side) => [
  ` task${side} spin `,
  ` task${side}${` descend${side}`.repeat(DEPTH)} bottom${side} spin `,
]);

function chainOf(frames) {
  const own = frames.map(bareName).filter((frame) => OWN.test(frame));
  return ` ${own.map((frame) => frame.slice('Virtual.'.length)).join(' ')} `;
}

// A truncated stack may lack its outer frames, but must not join what is left to the carrier's.
function isRight(frames) {
  const chain = chainOf(frames);
  const hasCarrier = frames.some((frame) => CARRIER[1].test(frame));
  const isCut = frames[0] === '[truncated]' && !hasCarrier;
  return PATHS.some((path) => (isCut ? path.includes(chain) : path.startsWith(chain)));
}

function record(t, jdk, mode, behaviour) {
  const command = javaCommand(jdk, 'Virtual', [mode, ...NOT_INLINED], ['1', behaviour]);
  const all = sandbox(t).record(command, { options: ['-F', '4999'] }).stacks();
  const stacks = all.under(OWN);
  assertStacks(stacks, isRight, { samples: 1000 });
  const whole = stacks.complete();
  assert.equal(whole.under(...CARRIER, OWN).total, whole.total, `${whole}`);
  for (const side of ['A', 'B']) {
    assertAtLeast(stacks.share(`Virtual.bottom${side}`, 'Virtual.spin'), 5, stacks);
  }
  return stacks;
}

for (const jdk of jdks(21, 25)) {
  for (const mode of ['-Xmixed', '-Xint']) {
    const options = { skip: jdk.skip };

    test(`${jdk.name}, ${mode}: without a yield, stacks reach the carrier's root`, options, (t) => {
      // A class's first use is a brief burst beyond the stack's copy, which may be truncated.
      const stacks = record(t, jdk, mode, 'steady').filter(
        (frames) => !frames.some((frame) => /<clinit>|call_class_initializer/.test(frame)),
      );
      assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks.under('[truncated]'));
    });

    test(`${jdk.name}, ${mode}: after a yield, stacks are whole or truncated`, options, (t) => {
      record(t, jdk, mode, 'yielding');
    });
  }
}
