// Differences between hand-made runs. The false-alarm rate is in tests/unit/query/diff_test.c.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { SOURCE, runTool, sandbox, words } = require('./harness');

const RECORDING = fs.readFileSync(path.join(SOURCE, 'tests/recordings/version-1.jitsight'));
const USUAL = { 'main;a': 10000, 'main;b': 10000, 'main;c': 10000, 'main;d': 10000 };

const folded = (stacks) => Object.entries(stacks).map((row) => `${row.join(' ')}\n`).join('');
const scaled = (stacks, factor) =>
  Object.fromEntries(Object.entries(stacks).map(([name, n]) => [name, Math.round(n * factor)]));

function diff(box, before, after, options = '') {
  const files = Object.entries({ before, after }).flatMap(([side, runs]) =>
    [runs].flat().map((run, at) => `--${side}=${box.write(side + at, folded(run))}`));
  return box.jitsight(['diff', ...files, ...words(options)]);
}

function parsed(run) {
  assert.equal(run.status, 0, run.stderr);
  return JSON.parse(run.stdout);
}

const json = (box, before, after, options = '') =>
  parsed(diff(box, before, after, `--format json ${options}`));
const changed = ({ functions }, kind = 'self') => Object.fromEntries(functions
  .filter((row) => row[kind].verdict !== 'none')
  .map((row) => [row.name, Math.round(row[kind].change)]));

test('a change has its size, its interval and its callers; noise is left out', (t) => {
  const box = sandbox(t);
  const after = { ...USUAL, 'main;a': 12000, 'main;b': 10090, 'main;fresh': 300 };
  const result = json(box, USUAL, after, '--pace keep');
  assert.deepEqual(changed(result), { a: 2000, fresh: 300 });
  assert.deepEqual(changed(result, 'total'), { a: 2000, fresh: 300, main: 2390 });
  // a, b, c and d together, fresh, main and the whole: 1% in six is 3.144 standard errors.
  assert.equal(result.comparisons, 6);
  const { low, high, percent } = result.functions[0].self;
  assert.deepEqual([Math.round(low), Math.round(high), percent], [1534, 2466, 20]);

  const { stdout } = box.jitsight(words('diff before0 after0 --pace keep'));
  assert.match(stdout, /only the sampling error/);
  assert.match(stdout, /^ +\+20\.0% +\+2,000 +± 466 +10,000 +12,000 +a$/m);
  assert.match(stdout, /^ +new +\+300 .* fresh$/m);
  assert.doesNotMatch(stdout, / b$/m);
  assert.match(box.jitsight(words('diff before0 after0 -v')).stdout, /^ +~ .* b$/m);
  assert.deepEqual(changed(json(box, USUAL, after, '--pace keep --hide fresh')),
    { a: 2000, main: 300 });
});

test('a slower machine is taken out, and a slower program is not', (t) => {
  const box = sandbox(t);
  const drifted = json(box, USUAL, scaled({ ...USUAL, 'main;a': 11000 }, 0.9));
  assert.deepEqual([drifted.pace.fate, changed(drifted)], ['removed', { a: 1000 }]);
  const doubled = scaled(USUAL, 2);
  assert.equal(json(box, USUAL, doubled).whole.percent, 100);
  assert.deepEqual(changed(json(box, USUAL, doubled, '--pace remove')), {});

  const runs = (...factors) => factors.map((factor) => scaled(USUAL, factor));
  const steady = json(box, runs(1, 1.01, 0.99), runs(1.1, 1.11, 1.09));
  assert.deepEqual([steady.noise, steady.pace.fate, steady.whole.verdict],
    ['runs', 'real', 'more']);
  const unsteady = json(box, runs(1, 1.1, 0.9), runs(1.1, 1.2, 1));
  assert.deepEqual([changed(unsteady), unsteady.whole.verdict], [{}, 'none']);
  const withA = (...counts) => counts.map((count) => ({ ...USUAL, 'main;a': count }));
  assert.deepEqual(changed(json(box, withA(8000, 10000, 12000), withA(9000, 11000, 13000))), {});
});

test('--fail-above fails for growth that is both clear and large enough', (t) => {
  const box = sandbox(t);
  const status = (a, limit) => diff(box, USUAL, { ...USUAL, 'main;a': a }, `--fail-above ${limit}`);
  assert.match(status(12000, 19).stderr, /self time of a grew .*\+20\.0%/);
  assert.deepEqual([[12000, 19], [12000, 20], [10100, 0], [5000, 0]]
    .map((call) => status(...call).status), [1, 0, 0, 0]);
});

test('generated names, tiers and moved lines are the same functions', (t) => {
  const pairs = [
    ['App$$Lambda$12/0x0000000800c03000.run', 'App$$Lambda$15/0x00007f0800c04400.run'],
    ['Old$$Lambda$1/1234567.get', 'Old$$Lambda$2/7654321.get'],
    ['App.lambda$main$0', 'App.lambda$main$1'],
    ['App.lambda$main$1', 'App.lambda$main$2'],
    ['Cart.<Total>b__3_0', 'Cart.<Total>b__4_0'],
    ['app$eval160$fn__161.invoke', 'app$eval164$fn__165.invoke'],
    ['app$_run_closure1.doCall', 'app$_run_closure2.doCall'],
    ['App.total@13-1.Invoke', 'App.total@15-1.Invoke'],
    ['App.loop@4', 'App.loop@5'],
    ['App/sum@7:Invoke (int)', 'App/sum@8:Invoke (int)'],
    ['work_[0]', 'work_[j]'],
    ['JS:~step /a/app.js:3:14', 'JS:*step /b/app.js:5:14'],
    ['parse', 'parse (parser.js:7)'],
    ['sum.constprop.0', 'sum.constprop.2'],
    ['app::run::h0123456789abcdef', 'app::run::hfedcba9876543210'],
    ['[perf-12.map]', '[perf-345.map]'],
    ['libsame.so+0x10', 'libsame.so+0x10'],
    ['libnew.so+0x10', 'libnew.so+0x20'],
    ['libnew.so+0x20', 'libnew.so+0x30'],
  ];
  const [before, after] = [0, 1].map((side) =>
    Object.fromEntries(pairs.map((pair, at) => [pair[side], 500 * (at + 1)])));
  const { functions } = json(sandbox(t), before, after);
  assert.deepEqual(functions.filter((row) => row.self.change !== 0), []);
  assert.deepEqual(functions.map((row) => row.name).filter((name) => /^lib/.test(name)).sort(),
    ['libnew.so+0x*', 'libsame.so+0x10']);
  assert.equal(functions.length, pairs.length - 1);
});

test('a number after an @ is part of a name that has no module', (t) => {
  const before = { 'job@1': 500, 'job@2': 900 };
  const { functions } = json(sandbox(t), before, { 'job@2': 900, 'job@3': 500 });
  assert.deepEqual(functions.map((row) => [row.name, row.self.change]).sort(),
    [['job@1', -500], ['job@2', 0], ['job@3', 500]]);
});

test('code without symbols has not moved if its build is the same', (t) => {
  const box = sandbox(t);
  const source = box.write('either.c', `#include "busy.h"
    static FRAME void left(void) { burn_steps(100000); }
    static FRAME void right(void) { burn_steps(200000); }
    int main(int argc, char **argv) { FOR_SECONDS (0.2) argc > 1 ? right() : left(); }`);
  const record = (file, buildId, ...args) => {
    runTool('gcc', ['-O1', '-s', `-Wl,--build-id=0x${buildId.repeat(20)}`,
      `-I${path.join(SOURCE, 'tests/programs')}`, '-o', box.path('either'), source]);
    box.record([box.path('either'), ...args], { options: ['-o', file] });
    return file;
  };
  const isPooled = (...files) => parsed(box.jitsight(['diff', ...files, '--format', 'json']))
    .functions.some((row) => row.name === 'either+0x*');
  const before = record('left', 'aa');
  assert(!isPooled(before, record('right', 'aa', 'right')));
  assert(isPooled(before, record('rebuilt', 'bb', 'right')));
});

test('a recording equals itself, by whatever row', (t) => {
  const box = sandbox(t);
  const file = box.write('run', RECORDING);
  for (const by of words('function line tier compilation file module state')) {
    const result = parsed(box.jitsight(['diff', file, file, '--by', by, '--format', 'json']));
    assert.equal(result.unit, 'nanoseconds');
    assert(result.functions.length > 0, by);
    assert.deepEqual(result.functions.filter((row) => row.total.change !== 0), [], by);
  }
});

test('two columns are a difference, however deep the stacks and odd the names', (t) => {
  const box = sandbox(t);
  const input = `\x1b[2J</script> 100 900\nb 500 500\n${'deep;'.repeat(100_000)}end 500 500\n`;
  const run = box.jitsight(words('diff - --svg out.svg'), { input });
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.stdout, /\+800\.0% .* \?\[2J<\/script>$/m);
  const picture = fs.readFileSync(box.path('out.svg'), 'utf8');
  assert.match(picture, /\?\[2J&lt;\/script&gt;\n100 → 900 samples · more in itself/);
  assert.match(picture, /<title>b\n500 → 500 samples · no clear change/);
  assert.match(picture, /cut off at 1,000 frames/);
});

test('what cannot be compared is refused, with the reason', (t) => {
  const box = sandbox(t);
  box.write('one', 'a 1\n');
  box.write('two', 'a 1 2\n');
  box.write('run', RECORDING);
  for (const [call, status, message] of [
    ['', 2, /before/], ['one one one', 2, /--before/], ['--before one', 2, /--after/],
    ['one one --by address', 2, /--by line/], ['one one --inverted', 2, /--svg/],
    ['one one --fail-above x', 2, /percentage/], ['one', 1, /nothing to compare/],
    ['one two', 1, /two columns/], ['one run', 1, /measures nanoseconds/],
    ['one missing', 1, /missing/], ['one one --focus zzz', 1, /zzz/],
    ['run run --time 900s-', 1, /no sample/], ['run run --svg run', 1, /is a recording/],
  ]) {
    const run = box.jitsight(['diff', ...words(call)]);
    assert.deepEqual([run.status, run.stdout], [status, ''], call);
    assert.match(run.stderr, message);
  }
});
