// Every recording of a released format opens, whole, for ever. So the files in tests/recordings
// are never recorded again, and a number here that changes is a bug in the reader.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { after, test } = require('node:test');
const { SOURCE, sandbox, words } = require('./harness');

const box = sandbox({ after });

function open(name) {
  box.write(name, fs.readFileSync(path.join(SOURCE, 'tests/recordings', name)));
  return box.profile(name);
}

function assertFields(object, expected) {
  const actual = Object.fromEntries(Object.keys(expected).map((key) => [key, object[key]]));
  assert.deepEqual(actual, expected);
}

// Node counts primes; then a C program runs an inlined function, and code that it made itself.
const version1 = open('version-1.jitsight');

test('version 1: every record is read, with no warning', () => {
  const { status, stdout, stderr } = box.jitsight(['dump', version1.file]);
  assert.deepEqual([status, stderr], [0, '']);
  assert.equal(stdout.trimEnd().split('\n').length, 1077);
});

test('version 1: the totals are as they were', () => {
  const { header, sample, jit, quality } = version1.json();
  assertFields(header, {
    command: 'sh -c node primes.js; ./steps',
    duration_ns: 1222772780,
    runtimes: [{ name: 'node', version: '20.20.2' }],
    user_ns: 558539000,
  });
  assertFields(sample, { period: 2004008, total: 284, managed: 166, unresolved: 22 });
  assertFields(jit, { compiled_methods: 27, code_bytes: 18152 });
  assertFields(quality, { named: 262, complete: 283, lost: 0 });
  assert.deepEqual(
    quality.problems.map(({ kind, samples }) => `${kind} ${samples}`),
    ['unnamed 22', 'truncated 1', 'note 0'],
  );
  assert.equal(version1.stacks('--process', 'steps').total, 100);
});

test('version 1: the stacks have their JIT code, inlines and lines', () => {
  assertFields(version1.row('countPrimes'), {
    file: '/tmp/example/primes.js',
    line: 10,
    self: 165,
    total: 167,
    tier: 'optimised',
  });
  const stacks = version1.stacks('--by', 'line');
  const count = (...frames) => stacks.under(...frames).endingIn(frames.at(-1)).total;
  assert.equal(count(...words('node::Start Module._compile:1521 countPrimes:12')), 165);
  assert.equal(count(...words('_start main:21 count_steps:12 step:6')), 13);
  assert.equal(count('_start', 'main:25', '[unknown JIT code]'), 21);
  assert.equal(version1.stacks('--by', 'compilation').endingIn(/^step .*inlined/).total, 13);
});
