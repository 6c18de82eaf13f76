// Input past a stated limit is refused by that limit's name, with 1 GB of memory. The log shows
// each refusal's CPU time, which is mostly under a second; only ten seconds fail.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { IS_SANITIZED, assertFailure, sandbox } = require('./harness');
const { REPEAT_8_BYTES, batch, recordingOf, u32, varint, zstdFrame } = require('./harness/bombs');

const MIB = 1 << 20;
const MANY = 30 * MIB;
const [LOCATION, STACK, SAMPLE, MARKER, ACTIVITY, UNKNOWN_TYPE] = [17, 19, 20, 23, 26, 200];
const [PERF_SAMPLE, PERF_PACKED] = [9, 81];
const CAPS = 'ulimit -v 1000000; TIMEFORMAT="%U + %S s"; { time "$@" 2>&3; } 3>&2 2>time';
// ASan reserves terabytes, and the same code has run in the plain build.
const OPTIONS = { skip: IS_SANITIZED && 'needs a cap on memory' };

const JSON_START = '{"nodes":[],"samples":[],"timeDeltas":[';
const PPROF_START = Buffer.from([0x0a, 4, 8, 1, 16, 2, 0x32, 0, 0x32, 1, 97, 0x32, 1, 98]);

// Members of a gzip file follow each other, so a gigabyte costs the packing of a megabyte.
function gzipBomb(start, filler) {
  const member = zlib.gzipSync(Buffer.alloc(MIB, filler));
  return Buffer.concat([zlib.gzipSync(start), ...Array(2048).fill(member)]);
}

// The pipe form, with packed records that unpack to nothing but the headers of samples.
function perfDataBomb() {
  const body = zstdFrame([u32(PERF_SAMPLE, 8 << 16), ...Array(4096).fill(REPEAT_8_BYTES)]);
  const record = Buffer.concat([u32(PERF_PACKED, (body.length + 8) << 16), body]);
  return Buffer.concat([Buffer.from('PERFILE2'), u32(16, 0), ...Array(20).fill(record)]);
}

const list = (type, column) =>
  batch(type, 1, { [column]: [varint(MANY)], [column + 1]: [[2, MANY]] });

// After enough bytes that do not pack, a recording may hold this much without being a bomb.
function padded(blocks, recording) {
  const column = Array(blocks).fill(Buffer.alloc(100_000));
  const header = recordingOf([], 0);
  const padding = recordingOf(batch(UNKNOWN_TYPE, 1, { 0: column }), 1);
  return Buffer.concat([padding, recording.subarray(header.length)]);
}

// 100 million values, with the 7 of JSON_START, and then `last`. It packs less than a bomb.
function fullJson(last) {
  const digits = Array.from({ length: 2000 }, (_, i) => `${(i ** 3 % 9973) % 10},`).join('');
  const member = zlib.gzipSync(digits + '0,'.repeat(98_000));
  const first = zlib.gzipSync(JSON_START + '0,'.repeat(100_000 - 7));
  return Buffer.concat([first, ...Array(999).fill(member), zlib.gzipSync(last)]);
}

const BOMBS = {
  'a recording of endless samples': [() => recordingOf(batch(SAMPLE, MANY), 100), /unpacks to/],
  'a recording of endless markers': [() => recordingOf(batch(MARKER, MANY), 100), /unpacks to/],
  'a recording of endless events': [() => recordingOf(batch(ACTIVITY, MANY), 100), /unpacks to/],
  'a recording of unknown records': [
    () => recordingOf(batch(UNKNOWN_TYPE, MANY), 1000),
    /unpacks to/,
  ],
  'a recording of endless stacks': [() => recordingOf(list(STACK, 2), 1), /unpacks to/],
  'a recording of endless scopes': [() => recordingOf(list(LOCATION, 5), 100), /unpacks to/],
  'a recording that turns into a bomb': [
    () => padded(1, recordingOf(batch(MARKER, MANY), 1)),
    /unpacks to/,
  ],
  'a recording that turns into a bomb late': [
    () => padded(9, recordingOf(batch(ACTIVITY, MANY), 10)),
    /unpacks to.*head -c 90\d{4}`/s,
  ],
  'a recording whose scopes turn it into a bomb late': [
    () => padded(9, recordingOf(list(LOCATION, 5), 100)),
    /unpacks to.*head -c 90\d{4}`/s,
  ],
  'too many samples': [() => padded(11, recordingOf(batch(SAMPLE, MANY), 8)), /250,000,000 samp/],
  'too many markers': [() => padded(6, recordingOf(batch(MARKER, MANY), 4)), /100,000,000 mark/],
  'too many stacks': [() => padded(1, recordingOf(list(STACK, 2), 2)), /50,000,000 distinct/],
  'a sample with 2^60 repeats': [
    () => recordingOf(batch(SAMPLE, 1, { 7: [varint(2 ** 60)] }), 1),
    /samples/,
  ],
  'gzipped folded stacks': [() => gzipBomb('a;b 1\n', 'a;b;c 1\n'), /250 times/],
  'a gzipped endless line': [() => gzipBomb('a;b 1\n', 'a;'), /250 times/],
  'gzipped perf script text': [
    () => gzipBomb('app 1 1.0: 1 cycles:\n', '\t1 mn (/bin/ap)\n'),
    /250 times/,
  ],
  'gzipped JSON numbers': [() => gzipBomb(JSON_START, '0,'), /250 times/],
  'a gzipped JSON text': [() => gzipBomb(`${JSON_START}"`, 'a'), /250 times/],
  'endless JSON brackets': [() => JSON_START + '['.repeat(MANY), /nested over 200,000/],
  'one JSON value too many': [() => fullJson('0]}'), /byte 200000026, it has over 100 million/],
  'JSON brackets after many values': [
    () => JSON_START + '0,'.repeat(MANY) + '['.repeat(MIB),
    /nested over 200,000/,
  ],
  'a gzipped pprof': [() => gzipBomb(PPROF_START, '\x32\0'), /250 times/],
  'a packed perf.data': [perfDataBomb, /5000 times/],
};

// These files go on with a hole of 2 GiB.
const GIANTS = {
  'a giant line': ['a;b 1\n'.repeat(20_000), /longer than 16/],
  'a giant JSON file': [JSON_START + '0,'.repeat(MIB), /longer than 1 GiB/],
  'a giant pprof': [Buffer.concat([PPROF_START, Buffer.alloc(MIB, '\x32\0')]), /more than 1/],
};

function assertRefused(t, box, cause, { isPiped = false } = {}) {
  const start = `ulimit -t 10${isPiped ? '; exec < <(cat file /dev/zero 2>&-)' : ''}`;
  const wrapper = ['bash', '-c', `${start}; ${CAPS}`, 'bash'];
  const run = box.jitsight(['report', isPiped ? '-' : 'file'], { wrapper });
  t.diagnostic(fs.readFileSync(box.path('time'), 'utf8').trim());
  assert.doesNotMatch(run.stderr, /out of memory/);
  assertFailure(run, 1, cause);
}

for (const [name, [make, cause]] of Object.entries(BOMBS)) {
  test(`refused: ${name}`, OPTIONS, (t) => {
    const box = sandbox(t);
    box.write('file', make());
    assertRefused(t, box, cause);
  });
}

for (const [name, [start, cause]] of Object.entries(GIANTS)) {
  test(`refused: ${name}`, OPTIONS, (t) => {
    const box = sandbox(t);
    fs.truncateSync(box.write('file', start), 2048 * MIB);
    assertRefused(t, box, cause);
  });
}

// All formats that are held whole share this way.
test('refused: an endless pprof on a pipe', OPTIONS, (t) => {
  const box = sandbox(t);
  const [start, cause] = GIANTS['a giant pprof'];
  box.write('file', start);
  assertRefused(t, box, cause, { isPiped: true });
});
