// Seeds that no tool writes to a file. The layouts are those of the fuzzers and of lib/*_format.h.
'use strict';

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const u16 = (...numbers) => Buffer.from(Uint16Array.from(numbers).buffer);
const u32 = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);
const u64 = (...numbers) => Buffer.from(BigUint64Array.from(numbers, BigInt).buffer);
const texts = (...all) => join(...all.map((text) => `${text}\0`));
const padded = (bytes, size) => Buffer.concat([Buffer.from(bytes)], size);
const range = (count) => [...Array(count).keys()];

// push rbp; mov rbp, rsp; call; pop rbp; ret
const FUNCTION = Buffer.from('554889e5e8000000005dc3', 'hex');
const CALL_END = 9;
const RBP = 6;
const MEMORY = 2 ** 32;
const RUNTIME_KINDS = 11;

// With the table, without it, and as a runtime's. Each has a stack of its own returns.
function unwindSeeds(code, table, hasShortWords) {
  const bytes = code.bytes.subarray(0, 255);
  const afterCall = bytes.indexOf(0xe8) + 5;
  const registers = range(15).map((number) => (number === RBP ? [1, 16] : [2, 0]));
  const words = join([0, afterCall, bytes.length - 1], ...registers,
    ...range(12).map((index) => (index % 3 ? [0, afterCall] : [1, index * 8 + 24])));
  const start = (options) => join([options | hasShortWords, words.length], words,
    u32(code.address), [bytes.length], bytes, [0, 0]);
  return [join(start(0), u32(table.address), table.bytes), start(6),
    start(8 + 16 * (bytes.length % RUNTIME_KINDS))];
}

// Each operator of DWARF's, on three values, in the rule for the return address.
function expressionSeeds() {
  const entry = (...parts) => join(u32(join(...parts).length), ...parts);
  const common = entry(u32(0), [1, 0, 1, 0x78, 16], [0x0c, 7, 8]);
  return range(0x98).filter((operator) => operator < 0x31 || operator > 0x8e).map((operator) => {
    const program = [0x33, 0x77, 0, 0x12, operator, 1, 0, 0x96, 0x96];
    const own = entry(u32(common.length + 4), u64(0x1000, FUNCTION.length),
      [0x10, 16, program.length], program);
    const table = { address: 0x2000, bytes: join(common, own) };
    return unwindSeeds({ address: 0x1000, bytes: FUNCTION }, table, false)[0];
  });
}

function runtimeSeeds() {
  const code = { address: 0x1000, bytes: FUNCTION };
  const plain = unwindSeeds(code, code, false)[1].subarray(1);
  return range(RUNTIME_KINDS).map((kind) => join([8 + 16 * kind], plain));
}

// Bare events of .NET's: the kinds that a short program with no rundown does not cause.
function eventSeeds() {
  const wide = (...all) => Buffer.from(all.map((text) => `${text}\0`).join(''), 'utf16le');
  const event = (id, ...payload) => join([id >> 16, id & 0xff, 1, 1, 2], [join(...payload).length],
    ...payload, u64(0xa, 0xb));
  const method = (id, flags) => event(id, u64(7, 8, 0x1000), u32(64, 0, flags),
    wide('N.Box`1[System.Int32]', 'Put', 'instance void  (int32)'));
  const assembly = (id) => event(id, u64(9, 0, 0), u32(0), wide('Shop, Version=1'));
  const pause = (reason, ...during) =>
    [event(9, u32(reason)), event(8), ...during, event(7), event(3)];
  const start = (generation, type) => event(1, u32(0, generation, 1, type));
  return [
    [event(145, u64(7)), method(143, 0x208), event(152, u64(8, 9)), assembly(154), method(144, 8)],
    [method(0x10090, 0x10), method(0x10090, 0), event(0x1009a, u64(8, 9)), assembly(0x1009c)],
    [event(159, u64(7), wide('A', 'F', 'void  ()'), u64(0x1000)), event(153, u64(8)),
      event(155, u64(9))],
    [event(80, wide('N.Refusal')), event(81, [0]), event(91)],
    [...pause(1, start(2, 1), start(0, 0), event(4, u64(...range(14)))), ...pause(6)],
  ].map((events) => join(...events));
}

function message(type, ...parts) {
  const body = join(...parts);
  const size = 8 + Math.ceil(body.length / 8) * 8;
  return padded(join(u32(size, type), body), size);
}

function channelSeeds() {
  const [code, stack] = [0x1000, 0x8000];
  const codeEvent = (time, address) => join(u64(time, address), u32(5000000, 0));
  const named = (name) => join(u32(3, 1), texts(name, 'module', 'a.js'));
  const registers = range(17).map((number) => (number === 16 ? code + 4 : stack));
  const copy = join(u64(...registers), u32(0x1ffff, 8), u64(code + CALL_END),
    u64(stack + 16, code + CALL_END, 0, code + CALL_END));
  const event = (copied = '') => join(u64(500), u32(5000000, copied.length), copied);
  const loaded = message(2, codeEvent(10, code), u32(FUNCTION.length, 1, 1, FUNCTION.length),
    u32(0, 7), 'f', FUNCTION);
  const described = message(5, codeEvent(10, code), u64(code, 0),
    u32(FUNCTION.length, 2, 0, 1, 8, 8, 1, 1, 0, FUNCTION.length), named('outer'), u32(0, 4, 1),
    u32(0, 5), named('inner'), FUNCTION);
  const marker = message(64, event(copy), u64(5), texts('load', 'io', 'text', 'a=b'));
  const activity = (kind, path, copied) => message(68, event(copied), u64(400, 9, 1, 64, code),
    u32(kind, path, 0, 0), texts('name', 'detail'));
  const path = [message(70, event(), u32(1, 3, 1), texts('f', '()', 'module', 'a.cs')),
    message(71, event(), u32(1, 0, 1, 4)), message(71, event(), u32(2, 1, 1, 5))];
  return [
    [loaded, message(3, codeEvent(600, code), u64(0x2000)), marker],
    [described, marker, message(4, codeEvent(600, code), u64(4))],
    [message(6, codeEvent(10, 1), u64(1), named('label')), message(9, codeEvent(20, 0), 'a=b\0'),
      message(8, codeEvent(30, 0)), message(7, codeEvent(600, 1)), marker],
    [message(65, event(), u64(7), texts('queue', 'bytes')), message(66, event(), texts('worker')),
      message(69, event(), u32(1, 0), texts('method')), message(72, event(), texts('why', 'fix'))],
    [loaded, activity(6, 0, copy)],
    [1, 0, 2, 3, 3].map((action, at) =>
      message(67, event(), u32(action), texts(at % 2 ? 'a.jitsight' : ''))),
    [message(67, event(), u32(3), texts('/tmp/a')), marker],
    ...range(12).map((kind) => [...path, activity(kind + 1, 2)]),
  ].flatMap((messages) => [0, 12].map((options) => join([options], ...messages)));
}

function smallSeeds() {
  const counters = join(u32(0xc0c0feca, 0x201, 72, 0, 0, 0, 32, 1),
    u32(40, 20, 0, 0x4a, 32), padded('sun.gc.a', 12), u64(7));
  const sized = (name, padding) => join(u16(name.length + 1), texts(name), Buffer.alloc(padding));
  const [prototype, chunk, code] = [128, 256, 384].map((offset) => MEMORY + offset);
  const lua = [
    join(padded([], 9), [9], padded([], 54), u64(prototype, prototype + 108), u32(0, 12), u64(code),
      u16(0, 0, 0, 16, 1)),
    join(padded([], 9), [7, 0, 0], u32(3), u64(0, 0, prototype + 120, 0, 0), u32(128, 0),
      u64(chunk), u32(5, 4), u64(prototype + 120)),
    join(padded([], 9), padded([4], 15), '@a.lua'),
    Buffer.from('4883ec109090904883c410c3', 'hex'),
  ].map((part) => padded(part, 128));
  const python = join([8, 1], [1, 1], 'f', [1, 4], 'a.py', [1, 2, 0x81, 0]);
  return [
    join([0], counters, counters),
    join([1, 0x81, 2], '{}', [0x81, 126, 0, 2], '{}', [0x81, 127, 0, 0, 0, 0, 0, 0, 0, 1], '1'),
    join([2], `7 (a b) S ${range(22).join(' ')}\n`),
    join([2], '1000-2000 r-xp 00001000 fe:01 42   /bin/a (deleted)\n3000-4000 rwxp 0 00:00 0\n'),
    join([2], 'Name:\ta\nState:\tS\nTgid:\t7\nPPid:\t1\nUid:\t1\t1\t1\t1\nGid:\t1\t1\t1\t1\n',
      'NSpid:\t7\t1\nThreads:\t2\nCapEff:\t00ff\nSeccomp:\t2\n'),
    join([2], texts('B=1', 'A=2')),
    join([2], '0-3,8\n'),
    join([3], u32(1, 7), u64(0x1000), u32(1, 64), sized('m', 6), u32(0, 64, 1), sized('m:f/2', 2),
      u32(8, 4), sized('m.erl', 2)),
    join([4], ...lua),
    join([5, 0, 1, 64, python.length], python, [1, 8, 1, 1, 0]),
    join([6], padded('MZ', 60), u32(64), padded('PE', 24), padded(u16(0x20b), 136), u32(232, 24),
      u32(90, 150, 0, 190, 220, 0)),
    join([6], u64(MEMORY + 128), Buffer.alloc(120), u64(0, 0, 0, 1), u32(1, 8, 120, 120, 0)),
  ];
}

function furtherSmallSeeds() {
  const loaded = join(u64(10, 0x1000), u32(0, 0, FUNCTION.length, 1, 1, 0, 0, 7), 'f');
  const token = 'a'.repeat(48);
  const python = (version) => join([8], u64(version), 'xdebugpy', u64(version, ...range(94)));
  return [
    join([7], padded('jitianc1', 320), u64(1, 1, MEMORY + 344), u64(1, MEMORY + 376),
      u32(loaded.length, 2), u64(0), loaded),
    ...[0x030c00f0, 0x030d00f0, 0x030e00f0].map(python),
    join([8, 0xf3, 0x0f, 0x1e, 0xfa, 0xb8], u32(2), texts('LuaJIT 2.1 x')),
    join([8, 0x48, 0x8d, 5], u32(0), texts('6.12.0')),
    join([8], u32(0, 22, 1, 0)),
    join([9], texts('--value=1.5ms', '-v', '64KiB', '-v1-2.5s', '--flag', '--', 'a')),
    join([9], texts('-v', 'alloc=64K,exception,call=/a,b/,alloc=all', '-vcall=F', '--vlaue', '-h')),
    join([10], texts('localhost:80', token)),
    join([10], texts('[::1]', '', token, 'http://[::1]')),
    join([11], texts('libc.so+0x1f0', 'A$$Lambda$1/0x0000000800c01000', 'f (a.js:3:4)', '<f>d__9',
      'JS:*f a.js:1', '_ZN1a17h0123456789abcdefE', 'f#AbCdEf', '/tmp/perf-12.map')),
    join([12], '7 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc 0x4010\n'),
    join([12], 'ffffffff81000000 T _text\nffffffff81000000 t a.cold\n',
      'ffffffff81000100 t b\t[m]\n'),
    join([13], u32(35), 'SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\nAKt\n*L\n1#1,33:1\n',
      '*S KotlinDebug\n*F\n+ 1 A.kt\nAKt\n*L\n27#1:39\n14#1:34,2\n*E\n'),
    join([14], '# a\nexport NODE_OPTIONS = "--title=a\n--permission"\nNODE_OPTIONS=--no_addons\n'),
    join([14], '{"permission": {}} --env-file \'a b\'; --experimental-default-config-file'),
  ];
}

// Each sample of tests/fuzz/vm_kinds.c after the first, which teaches, and once more with a change.
function vmSeeds() {
  return [5, 5, 6, 1].flatMap((samples, vm) => range(samples).map((sample) =>
    join([0xc0 + 16 * vm], [0, 0, 0], [sample, 0, 0], [sample, 0, 6, 5], u16(sample), [0, 1, 0])));
}

// The text of every file, and then the replies: see tests/fuzz/made_peers.h.
function socketSeeds() {
  const talk = (choice, ...pieces) =>
    join([choice], ...pieces.map((piece) => join(u16(Buffer.from(piece).length), piece)));
  const histogram =
    '0\n  1:  3  96  [La.B; (java.base@21)\n  2:  1  16  a.B/0x1f\nTotal 4 112\n';
  const dotnet = (verdict, ...rest) => join(texts('DOTNET_IPC_V1'), u16(28, verdict, 0), ...rest);
  const variables = texts('TMPDIR=t');
  const socketRow = (address) => `\n0: ${address}:240D 0:0 0A 0:0 0:0 0 0 0 7 1\n`;
  const frames = (...all) => join(...all.map((text) => join([0x81, text.length], text)));
  const session = join('HTTP/1.1 101 OK\r\n\r\n', frames(
    '{"id":1,"jitsight says: it is starting"}', '{"id":1,"jitsight says: loaded"}',
    '{"NodeWorker.attachedToWorker","sessionId":"1"}', '{"id":2,}', '{"jitsight says: loaded"}'));
  const targets = `[{"id": "${'0123abcd-'.repeat(4)}", "title": "a"}]`;
  const recorder = (pid) => `0: @jitsight-control-${process.geteuid()}-${pid}-8-ff\n`;
  const ring = (options, kind) => join([options], 'jitring1', u64(1, 0), padded(u32(kind), 40),
    padded(u64(16), 128), u64(1, 2, 3, 0), u32(7));
  return [
    talk(0, '', histogram, '0\nExplicit GC is disabled\n', '0\nreturn code: 0\n'),
    talk(0, '', '1\nno\n', '', '0\n-1\n'),
    talk(1, variables, dotnet(0xffff, u32(0x80131385)), dotnet(0xff, u64(5))),
    talk(1, `7 (a) S ${range(22).join(' ')}`, dotnet(0xffff, u32(1))),
    talk(2, `node --inspect=a:9229 ${socketRow('0100007F')}`, targets, session),
    talk(2, socketRow('0'.repeat(32)), targets, 'HTTP/1.1 400 No\r\n\r\n'),
    talk(2, 'node --inspect-port 1 \nState:\tS\nSigCgt:\t200\n'),
    talk(3, recorder(7), join([0], texts('/a'))),
    talk(3, recorder(7), join([1], texts('why', 'fix'))),
    talk(3, recorder(7) + recorder(9)),
    talk(4, '', join([3], texts('/a')), [1], ''),
    talk(5, '', ...range(4).map((kind) => ring(1, kind))),
    talk(5, '', ...[0, 3, 5, 9, 17].map((options) => ring(options, 0))),
  ];
}

const LABELS = [
  "JS:*'get size file:///my%20app/a.mjs?v=2:5:6", 'LazyCompile:~old /a.js:7', 'Builtin:LoadIC',
  "RegExp.< src: 'a+' flags: 'gi'", 'BytecodeHandler:LdarHandler', 'JS:o+ node:util:9:1',
  'instance void [P] L`1+E[Pair`2[System.Byte[],A+B]]::.ctor(valuetype [X]L`1/E<!0,uint8>)[PreJIT]',
  'void [C] P+<>c::<Main>b__0_0(method void *(object),P/Cmp /* MT: 0x7f77 */)[OptimizedTier1OSR]',
  'stub<12> GenerateResolveStub<GenerateResolveStub>', 'N.P+<Run>d__9\nMoveNext',
  '$lists:map/2-CodeInfoPrologue', 'global::process_main', 'JSC-DFG: leaf#AbCdEf',
  'TRACE-1$/a.php$12', 'JIT$A::{closure}', 'JIT$$trace_exit_0',
  '(wrapper dynamic-method) N.Outer/Inner:Run<int> (int,string)',
  '\x1fmono 1 0 7\x1fN.A.Run\x1f(int)\x1fa.exe\x1fa.cs',
  'a/B$$Lambda$1/0x0000000800c01000\nlambda$main$0\n([ILa/B$1;D)[[La/C;\nB.java',
  'a/B$\n$anonfun$run$1\n(J)V\nB.scala', '[[La/B;',
  '_ZN1a1BIiE3runERKSt6vectorIcE.cold', '_ZN4core3fmt5write17h0123456789abcdefE',
  '_RNvCs1234_4shop3run', 'memcpy@@GLIBC_2.14',
];

// After a fuzzer's own options, a change of each kind that tests/fuzz/damage.c knows.
function damageSeeds(...options) {
  return options.flatMap((start) => [
    join(start), ...range(6).map((kind) => join(start, [kind], u16(kind * 9), [0], u16(1))),
  ]);
}

const madeSeeds = {
  channel: channelSeeds(),
  hotspot: [
    ...damageSeeds(...range(7).map((block) => [block, 3, block, 8, 1, block, 24, 0])),
    ...damageSeeds([8, 255, 0, 13, 1], [16, 0]),
  ],
  java_threads: damageSeeds([0], [1], [2], [6]),
  label: LABELS,
  nettrace: eventSeeds(),
  python: damageSeeds([0, 0], [1, 0]),
  small: [...smallSeeds(), ...furtherSmallSeeds()],
  sockets: socketSeeds(),
  unwind: [...expressionSeeds(), ...runtimeSeeds(), ...vmSeeds()],
  v8: damageSeeds([0, 1, 7, 17], [1, 1, 0, 23]),
};

module.exports = { madeSeeds, unwindSeeds };
