// `export --to elf` under binutils and gdb, and perf maps and jitdumps as inputs.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { gzipSync } = require('node:zlib');
const {
  NEEDS_FORMATS, assertFailure, buildNative, buildWithLibrary, needsProgram, program, publicFile,
  sandbox, vm, words,
} = require('./harness');

const jit = buildNative(['tiny_jit.c', 'tiny_jit_code.S']);
const EM_386 = 3;
const EM_X86_64 = 62;
const SECOND = 1_000_000_000;
const PUSH_POP_RET = Buffer.from([0x55, 0x5d, 0xc3]);

const hex = (number) => `0x${number.toString(16)}`;
const slot = (number) => 0x10000000000 + 256 * number;
const u32 = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
const u64 = (...numbers) => Buffer.from(BigUint64Array.from(numbers.map(BigInt)).buffer);

function jitdump(loads, { machine = EM_X86_64, version = 1, pid = 7 } = {}) {
  const records = loads.flatMap(({ address, name, time = 1, code = PUSH_POP_RET }) => {
    const numbers = u64(time, 0, 0, address, code.length, 0);
    const body = Buffer.concat([numbers, Buffer.from(`${name}\0`), code]);
    return [u32(0, 8 + body.length), body];
  });
  return Buffer.concat([u32(0x4a695444, version, 40, machine, 0, pid), u64(0, 0), ...records]);
}

// The export, as its readers see it. None of them may complain.
class Elf {
  constructor(box, args, input) {
    this.box = box;
    this.run = box.jitsight(['export', '--to', 'elf', '-o', 'jit.so', ...args], { input });
    assert.equal(this.run.status, 0, this.run.stderr);
    this.size = fs.statSync(box.path('jit.so')).size;
  }

  read(tool, ...args) {
    const run = this.box.run([needsProgram(tool).path, ...args]);
    assert.deepEqual([run.status, run.stderr], [0, '']);
    return run.stdout;
  }

  symbols() {
    const lines = this.read('nm', '-gnS', 'jit.so').matchAll(/^(\w+) (\w+) T (.*)$/gm);
    return [...lines].map(([, address, size, name]) => (
      { address: BigInt(`0x${address}`), size: parseInt(size, 16), name }));
  }

  names() {
    return this.symbols().map(({ name }) => name);
  }

  // "NAME at FILE:LINE" for each frame of each address, the innermost first.
  frames(...addresses) {
    return this.read('addr2line', '-fip', '-e', 'jit.so', ...addresses.map(hex))
      .replaceAll(' (inlined by) ', '').trimEnd().split('\n');
  }

  instructions() {
    const listing = this.read('objdump', '-d', '--no-show-raw-insn', 'jit.so');
    return [...listing.matchAll(/^ *\w+:\t(.*)$/gm)].map(([, text]) => text.trim().replace(/ +/g, ' '));
  }

  gdb(...commands) {
    const all = ['add-symbol-file jit.so', ...commands];
    return this.read('gdb', '-nx', '-batch', ...all.flatMap((command) => ['-ex', command]));
  }
}

const elfOf = (t, input, ...options) => new Elf(sandbox(t), [...options, '-'], input);

function runJit(t, box, script) {
  const run = box.run([jit, ...words(script)]);
  assert.equal(run.status, 0, run.stderr);
  const file = run.stdout.trim();
  if (file.startsWith('/')) t.after(() => fs.rmSync(file));
  return file;
}

test("a jitdump's names, lines and code are found at their addresses", (t) => {
  const box = sandbox(t);
  const elf = new Elf(box, [runJit(t, box,
    'dump 1 monotonic load 0 gone lines 0 a.toy load 0 alpha lines 4 b.toy load 4 beta move 4 9')]);
  assert.deepEqual(elf.names(), ['alpha', 'beta', 'beta']);
  const { size } = elf.symbols()[0];
  assert.deepEqual(elf.frames(slot(0), slot(0) + size - 1, slot(9), slot(2)),
    ['alpha at a.toy:10', 'alpha at a.toy:20', 'beta at b.toy:10', '?? ??:0']);
  const listing = elf.read('objdump', '-dl', 'jit.so');
  assert.match(listing, /<alpha>:\n.*\na\.toy:10\n.*push +%rbp\n[^]*a\.toy:20\n[^]*ret/);
  assert.doesNotMatch(listing, new RegExp(slot(9).toString(16)), 'moved code has no bytes');
  assert.match(elf.gdb(`info line *${hex(slot(4) + 1)}`), /Line 10 of "b.toy" starts at .*<beta>/);
  elf.read('readelf', '--all', '--debug-dump', 'jit.so');
});

test('a perf map gives names and its pid, and no instructions', (t) => {
  const box = sandbox(t);
  const map = runJit(t, box, 'map load 0 alpha load 0 beta load 0 alpha load 1 gamma');
  const elf = new Elf(box, ['--process', map.match(/\d+/)[0], map]);
  assert.deepEqual(elf.frames(slot(0), slot(1) - 1, slot(1)).map((frame) => frame.split(' ')[0]),
    ['alpha', '[unknown]', 'gamma']);
  assert.deepEqual(elf.instructions(), []);
  assert.match(elf.gdb(`info symbol ${hex(slot(1) + 3)}`), /^gamma \+ 3 in/m);
  assertFailure(box.jitsight(['export', '--to', 'elf', '--time', '1s-', map]), 1, /does not say when/);
  assertFailure(box.jitsight(['export', '--to', 'elf', '--no-inline', map]), 1, /no samples or stacks/);
});

test('--time picks among reused addresses, and --process among processes', (t) => {
  const box = sandbox(t);
  const one = box.write('one', jitdump(['first', 'second', 'third'].map((name, i) => (
    { address: 0x1000, name, time: (50 + 2 * i) * SECOND }))));
  assert.deepEqual(new Elf(box, [one]).names(), ['third']);
  assert.deepEqual(new Elf(box, ['--time', '-1s', one]).names(), ['first']);
  assert.deepEqual(new Elf(box, ['--time', '2.5s-3s', one]).names(), ['second']);
  const other = box.write('other', jitdump([{ address: 0x1000, name: 'other' }], { pid: 8 }));
  assertFailure(box.jitsight(['export', '--to', 'elf', one, other]), 1, /--process PID among one \(7\)/);
  assert.deepEqual(new Elf(box, ['--process', '8', one, other]).names(), ['other']);
});

test('neither gaps nor the remains of overwritten code show as instructions', (t) => {
  const elf = elfOf(t, jitdump([
    { address: 0x1000, name: 'remains', code: Buffer.alloc(16, 0x90) },
    { address: 0x1004, name: 'a' }, { address: 0x1010, name: 'b' }, { address: 0x1015, name: 'c' },
    { address: 0x1100, name: 'd' },
  ]));
  assert.deepEqual(elf.names(), ['remains', 'a', 'remains', 'b', 'c', 'd']);
  const whole = ['push %rbp', 'pop %rbp', 'ret'];
  assert.deepEqual(elf.instructions().filter((text) => !/bad|udb/.test(text)),
    [whole, whole, whole, whole].flat());
});

test('32-bit code is disassembled as such', (t) => {
  const elf = elfOf(t, jitdump([{ address: 0xf7000000, name: 'small' }], { machine: EM_386 }));
  assert.deepEqual(elf.symbols(), [{ address: 0xf7000000n, size: 3, name: 'small' }]);
  assert.deepEqual(elf.instructions(), ['push %ebp', 'pop %ebp', 'ret']);
});

test('70,000 functions all over the address space take little room', (t) => {
  const expected = Array.from({ length: 70_000 }, (_, i) => (
    { address: BigInt(i + 1) << 47n, size: 1 << 30, name: `f${i}` }));
  const lines = expected.map(({ address, name }) => `${hex(address)} 40000000 ${name}\n`);
  const elf = elfOf(t, lines.join(''));
  const text = (symbols) => symbols.map((symbol) => Object.values(symbol).join()).join('\n');
  assert(text(elf.symbols()) === text(expected), 'the symbols differ');
  assert(elf.size < 128 * expected.length, `${elf.size}`);
});

test('names stay text, however the map was saved', (t) => {
  const names = ['</script> a;b 12', '\x1b[2Jclear', '<!-- é'];
  const text = `# a map\n\n${names.map((name, i) => `7f000${i}0 8 ${name}`).join('\r\n')}`;
  for (const input of [gzipSync(text), Buffer.from(`\ufeff${text}`, 'utf16le')]) {
    const elf = elfOf(t, input);
    assert.deepEqual(elf.names(), [names[0], '?[2Jclear', names[2]]);
    assert.equal(elf.run.stderr, '');
  }
});

test('folded stacks that start with hexadecimal words are no perf map', (t) => {
  const box = sandbox(t);
  for (const input of ['face add one 7\n', '401000 12 15\n', '4010 ad b 1\nmain 6\n']) {
    assert(box.profile(box.write('stacks', input)).stacks().total > 0, input);
  }
});

test('damage to a jitdump is told, and the code before it is kept', (t) => {
  const box = sandbox(t);
  const dump = jitdump([{ address: 0x1000, name: 'kept' }, { address: 0x2000, name: 'last' }]);
  const cut = new Elf(box, ['-'], gzipSync(dump.subarray(0, -1)));
  assert.deepEqual(cut.names(), ['kept']);
  assert.match(cut.run.stderr, /cut off, so its code from byte 104 on/);
  assert.match(new Elf(box, ['-'], Buffer.concat([dump, Buffer.alloc(64)])).run.stderr,
    /skipped the rest .* byte 168/);
  assertFailure(box.jitsight(['report', '-'], { input: jitdump([], { version: 9 }) }), 1, /version 9/);
  assertFailure(box.jitsight(['report', '-'], { input: dump.subarray(0, 20) }), 1, /header is cut off/);
});

test('inlined functions are frames', (t) => {
  const box = sandbox(t);
  box.record([buildWithLibrary('api_code.c'), 'inlines']);
  const elf = new Elf(box, []);
  const { address, size } = elf.symbols().find(({ name }) => name === 'outer');
  const addresses = Array.from({ length: size }, (_, i) => address + BigInt(i));
  const frames = elf.frames(...addresses).join(';').replaceAll(' at a.toy', '');
  assert.match(frames, /;inner:31;middle:21;outer:11;middle:22;outer:11;/);
  assert.match(elf.gdb('break inner'), /file a\.toy, line 31/);
  elf.read('readelf', '--all', '--debug-dump', 'jit.so');
});

test('a hot function of Node has its code and its lines', { skip: vm('node20').skip }, (t) => {
  const box = sandbox(t);
  const flags = ['--no-turbo-inlining', '--no-concurrent-recompilation'];
  box.record([vm('node20').path, ...flags, program('known_split.js'), '0.5']);
  const listing = new Elf(box, []).read('objdump', '-dl', 'jit.so');
  const own = listing.split('\n\n').filter((block) => /^\w+ <shared>:/.test(block)).join('\n');
  assert.match(own, /known_split\.js:8\n/);
  assert.match(own, /\bret\b/);
});

test('each public jitdump gives the code that its decoding lists', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const counts = { dotnet: 1106, julia: 21, jitlink: 3, php: 39, wasmtime: 246 };
  for (const [name, count] of Object.entries(counts)) {
    const file = box.write(name, publicFile(`jitdump/${name}.dump`));
    assert.equal(box.profile(file).json('--sections', 'jit').jit.compiled_methods, count, name);
    const elf = new Elf(box, [file]);
    assert.equal(elf.run.stderr, '');
    const { CodeLoads: loads } = JSON.parse(publicFile(`jitdump/expected/${name}.json`));
    const found = new Map(elf.symbols().map((symbol) => [Number(symbol.address), symbol.name]));
    const image = fs.readFileSync(box.path('jit.so'));
    for (const load of new Map(loads.map((one) => [one.CodeAddr, one])).values()) {
      assert.equal(found.get(load.CodeAddr), load.Name);
      assert(image.includes(Buffer.from(load.Code, 'base64')), load.Name);
    }
    if (name === 'jitlink') {
      assert.deepEqual(elf.frames(loads[0].CodeAddr), ['source at /app/example.c:2']);
    }
  }
});

test('each public perf map gives its entries, and counts its bad lines', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  for (const [name, count, warning, address, expected] of [
    ['nodejs-perf-map', 28, /^$/, 0x4edd4f16, /^LazyCompile:~remove internal\/linkedlist\.js:15 /],
    ['nodejs-perf-map-regression', 2, /skipped 1 line .* line 2,/, 0xffffffff, /^\?\? /],
    ['perf-42.map', 2268, /^$/, 0x7fb0614bb980, /RuntimeEnvironmentInfo::get_OsPlatform/],
    ['perf-1.map', 2, /skipped 3 lines .* line 3,/, 0x7fb06149e6a0, /IndexOfSomeText/],
  ]) {
    const file = box.write(name, publicFile(`perf-map/${name}`));
    const report = box.jitsight(['report', '--format', 'json', '--sections', 'jit', file]);
    assert.equal(JSON.parse(report.stdout).jit.compiled_methods, count, name);
    assert.match(report.stderr, warning);
    assert.match(new Elf(box, [file]).frames(address)[0], expected);
  }
});
