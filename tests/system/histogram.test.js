// Samples by address, for native code, JIT code and imported files.
'use strict';

const assert = require('node:assert/strict');
const { after, test } = require('node:test');
const {
  assertAtLeast, assertFailure, buildNative, runTool, sandbox, words,
} = require('./harness');

const box = sandbox({ after });
const labels = buildNative(['labels.c', 'labels.S']);
const native = box.record([labels]);

const plot = (profile, line = '') =>
  JSON.parse(profile.read('histogram', ...words(`--format json ${line}`.trim())));
const symbolsOf = ({ bins }) => bins.flatMap((bin) => bin.symbols);
const sum = (items) => items.reduce((total, item) => total + item.self, 0);
const distinct = (items, describe) => [...new Set(items.map(describe))].sort();
const hex = (number) => `0x${number.toString(16)}`;

function fileAddress(name) {
  const listing = runTool('nm', [labels]);
  return BigInt(`0x${listing.match(new RegExp(`^(\\w+) . ${name}$`, 'm'))[1]}`);
}

test("a function's samples lie at its instructions, under their labels", () => {
  const histogram = plot(native, '--function two_loops');
  assert.equal(histogram.bin_size, 1);
  assert.equal(histogram.total, native.row('two_loops').self);
  const loop = fileAddress('long_loop');
  const instructions = [0n, 3n, 5n, 7n].map((offset) => hex(loop + offset));
  const inLoop = histogram.bins.filter((bin) => bin.symbols[0].name === 'long_loop');
  assert.deepEqual(inLoop.filter((bin) => !instructions.includes(bin.start)), []);
  assertAtLeast(sum(inLoop), histogram.total / 2);
  const { kind, start, function: host } = inLoop[0].symbols[0];
  assert.deepEqual([kind, start, host], ['label', hex(loop), 'two_loops']);
});

test('a process has the addresses that it saw itself, and no sample goes uncounted', () => {
  const loaded = BigInt(native.run.stdout.trim());
  const ranged = plot(native, `--range ${hex(loaded)}-${hex(loaded + 20n)} --symbols externs`);
  assert.equal(ranged.total, native.row('two_loops').self);
  assert.deepEqual(distinct(symbolsOf(ranged), ({ name, start }) => `${name} ${start}`),
    [`two_loops ${hex(loaded)}`]);

  const whole = plot(native, '--range 0-ffffffffffffffff --bins 3');
  assert.ok(whole.bins.length <= 3);
  assert.equal(sum(whole.bins) + Object.values(whole.omitted).reduce((a, b) => a + b),
    native.json().sample.total);
});

test('--symbols chooses the kinds that name the bins', () => {
  const names = (kinds) => distinct(symbolsOf(plot(native, `--module labels --symbols ${kinds}`)),
    ({ name }) => name).filter((name) => /loop|work|labels/.test(name));
  assert.deepEqual(names('statics'), ['private_work']);
  assert.deepEqual(names('labels'), ['long_loop', 'short_loop']);
  assert.deepEqual(names('externs,modules'), [labels, 'two_loops']);
  assert.deepEqual(names('jit'), []);
});

test('code that moved is shown at each place, and a reused address under each name', (t) => {
  const script = 'dump 1 monotonic load 0 alpha run 0 0.1 move 0 1 load 0 beta run 1 0.1 run 0 0.1';
  const profile = sandbox(t).record([buildNative(['tiny_jit.c', 'tiny_jit_code.S']),
    ...words(script)]);
  const symbols = symbolsOf(plot(profile, '--symbols jit'));
  assert.deepEqual(distinct(symbols, ({ name, start }) => `${name} ${start}`),
    ['alpha 0x10000000000', 'alpha 0x10000000100', 'beta 0x10000000000']);
  assert.equal(sum(symbols.filter(({ name }) => name === 'beta')), profile.row('beta').self);
});

test('bare addresses are plotted, and names stay text in every format', () => {
  const sample = (address, name) =>
    `app 7 1.000000: 1 cpu-clock:\n\t${address} ${name} (/bin/app)\n\n`;
  const input = sample('401000', '</text><!--&\x1b[31m').repeat(3) + sample('7f0000000010', 'far');
  const draw = (format) => box.jitsight(['histogram', '-', '--format', format], { input }).stdout;
  assert.deepEqual(JSON.parse(draw('json')).bins.map(({ start, self }) => [start, self]),
    [['0x401000', 3], ['0x7f0000000010', 1]]);
  assert.match(draw('text'), /0x401000 +3 +75\.0% +█+ +<\/text><!--&\?\[31m\n/);
  assert.match(draw('svg'), />&lt;\/text&gt;&lt;!--&amp;\?\[31m<\/text>/);
});

test('what cannot be plotted is refused with the reason', () => {
  const refused = (line, status, pattern, options) =>
    assertFailure(box.jitsight(['histogram', ...words(line)], options), status, pattern);
  refused('-', 1, /no addresses/, { input: `${'deep;'.repeat(100_000)}end 1\n` });
  refused('--range 1-2', 1, /no sample lies in that range/);
  refused('--range 20-10', 2, /LOW-HIGH/);
  refused('--function two_lops', 1, /two_loops/);
  refused('--bins 0', 2, /--bins/);
  refused('-o profile.jitsight', 1, /is a recording/);
});
