// The options that reshape stacks, and how a report speaks of other tools' files.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { NEEDS_FORMATS, assertFailure, publicFile, sandbox } = require('./harness');

const FOLDED = 'main;run;parse;parse;lex 5\nmain;run;emit 3\nmain 2\n[truncated];lex 1\n';

function read(box, ...args) {
  const run = box.jitsight([...args, '-'], { input: FOLDED });
  assert.equal(run.status, 0, run.stderr);
  return run.stdout;
}

test('transforms apply in the order given', (t) => {
  const box = sandbox(t);
  const folded = (options) =>
    read(box, 'export', '--to', 'folded', ...options.split(' ')).trim().split('\n').sort();
  assert.deepEqual(folded('--focus run --collapse-recursion'), ['run;emit 3', 'run;parse;lex 5']);
  assert.deepEqual(folded('--exclude lex --hide /^(main|lex)$/'), ['[hidden] 2', 'run;emit 3']);
  assert.deepEqual(folded('--hide /^(main|lex)$/ --exclude lex --exclude emit'), [
    '[hidden] 2',
    '[truncated] 1',
    'run;parse;parse 5',
  ]);
});

test('each table says what the selection kept, and what it could not judge', (t) => {
  const text = read(
    sandbox(t),
    ...'report --focus parse --sections thread,sample,tree,callers,quality'.split(' '),
  );
  assert.equal(text.match(/5 samples chosen from 11/g).length, 4, text);
  assert.match(text, /--focus left out 1 with a truncated stack/);
});

test('a pattern that is wrong, or leaves nothing, is explained', (t) => {
  const box = sandbox(t);
  const report = (...options) => box.jitsight(['report', ...options, '-'], { input: FOLDED });
  assertFailure(report('--hide', 'prase'), 1, /no function matches 'prase'\. Nearest: 'parse'\./);
  assertFailure(report('--flatten', 'libc'), 1, /no module matches 'libc'/);
  assertFailure(report('--focus', '/(/'), 2, /not a regular expression/);
  assertFailure(report('--hide', 'lex', '--focus', 'lex'), 1, /left none of 11/);
});

test('the report of an imported file shows nothing that the file does not have', (t) => {
  const text = read(sandbox(t), 'report');
  assert.match(text, /^Imported +from folded stacks\n\nSamples +11 samples\n/);
  assert.doesNotMatch(text, /unknown|managed|Threads|JIT/);
});

test('an imported amount shows in its unit, with the other events named', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const input = publicFile('pprof/profile1.pb.gz');
  const report = (...options) =>
    box.jitsight(['report', '--event', 'cpu', ...options, '-'], { input }).stdout;
  assert.match(report(), /480 ms of cpu \(also: --event samples\)/);
  assert.match(report(), /33\.3% +160 ms .*syscall\.Syscall/);
  const { sample } = JSON.parse(report('--format', 'json'));
  assert.deepEqual([sample.total, sample.is_amount], [48e7, true]);
  assert.deepEqual(sample.other_events, ['samples']);
});
