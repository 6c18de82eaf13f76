'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const {
  assertAtLeast,
  buildCached,
  jdks,
  lineOf,
  program,
  runTool,
  sandbox,
  vm,
} = require('./harness');

const SOURCE = 'java/Closures.scala';
const ROUNDS = '15000';

const scala = vm('scala');
const [jdk] = jdks(17);

// A name that the compiler made, with the position of the line that holds `text`.
function closure(name, text) {
  return new RegExp(`Closures\\$\\S*${name}.* \\(Closures\\.scala:${lineOf(SOURCE, text)}\\)`);
}

test("Scala's closures show their file and line", { skip: scala.skip || jdk.skip }, (t) => {
  const env = { JAVACMD: jdk.path };
  const classes = buildCached(SOURCE, scala.path, (output) =>
    runTool(path.join(path.dirname(scala.path), 'scalac'), ['-d', output, program(SOURCE)], env),
  );
  const profile = sandbox(t).record([scala.path, '-cp', classes, 'Closures', ROUNDS], { env });
  const closures = [
    closure('anonfun', 'the outer closure'),
    closure('anonfun', 'the inner closure'),
    closure('anon\\$1\\.bar', 'the anonymous class'),
  ];
  const stacks = profile.stacks().under(/^Closures\$?\.spin/);
  assertAtLeast(stacks.total, 100, profile.stacks());
  assertAtLeast(stacks.share(/^Closures\$?\.main/, ...closures), 99, stacks);
  for (const name of closures) {
    assert.match(profile.text(), name);
    assert.match(profile.text('--tree'), name);
  }
});
