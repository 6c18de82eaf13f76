// Other tools' files: public ones with known totals, and text as people save it.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { NEEDS_FORMATS, assertFailure, publicFile, sandbox } = require('./harness');

const FOLDED = 'main;work 3\nmain;größe of [u8; 4];😀 2\nmain 1\n';
const SCRIPT = `Web Content 2 10/11 [001] 5.000001: 1000 cpu-clock:u:
\t  4005 _Z5innerv+0x5 (inlined)
\t  4005 outer+0x9 (/bin/a (deleted))
\t  7f00 main+0x1 (/bin/a (deleted))

Web Content 2 10/11 [001] 5.001001: 3000 cpu-clock:u:
\t  7f00 main+0x1 (/bin/a (deleted))
`;
const node = (id, functionName, children) => ({ id, callFrame: { functionName }, children });
const CPUPROFILE = JSON.stringify({
  nodes: [node(1, '(root)', [2]), node(2, 'main', [3]), node(3, 'größe', [])],
  startTime: 10, endTime: 40, samples: [3, 3, 2], timeDeltas: [10, 10, 10],
}, null, 1);

function folded(box, contents, ...options) {
  const run = box.jitsight(['export', '--to', 'folded', ...options, '-'], { input: contents });
  assert.equal(run.status, 0, run.stderr);
  return { lines: run.stdout.trim().split('\n').sort(), stderr: run.stderr };
}

// Each file's totals, by event. The first is the default.
const TOTALS = {
  'folded/simple.txt': { samples: 14 },
  'folded/simple-crlf.txt': { samples: 14 },
  'folded/simple-utf16-le.txt': { samples: 14 },
  'folded/simple-utf16-be.txt': { samples: 14 },
  'folded/simple-with-invalids.txt': { samples: 14 },
  'folded/recursion.txt': { samples: 10 },
  'folded/austin-flames.txt': { samples: 291 },
  'folded/async-profiler-collapsed-part.txt': { samples: 3279 },
  'folded/bad-lines.txt': { samples: 607 },
  'folded/with-space.txt': { samples: Math.round(334.618) },
  'folded/tricky-stack.txt': { samples: 3 },
  'folded/perf-cycles-instructions-01-collapsed-all-diff.txt': { before: 333, after: 513 },
  'perf-script/perf-numa-stacks-01.txt': { 'cpu-clock': 200 },
  'perf-script/perf-java-faults-01.txt': { 'page-faults': 23 },
  'perf-script/perf-js-stacks-01.txt': { 'cpu-clock': 2 },
  'perf-script/perf-iperf-stacks-pidtid-01.txt': { 'cpu-clock': 201 },
  'perf-script/java-inline.txt': { 'cpu-clock': 22 },
  'perf-script/cpp-stacks-std-function.txt': { 'cycles:uppp': 46 },
  'perf-script/sourcepawn-jitdump.txt': { cycles: 1 },
  'perf-script/versioned-vmlinux.txt': { cycles: 1 },
  'perf-script/single-line-stacks.txt': { 'cycles:u': 1, cycles: 1 },
  'perf-script/one-sample.linux-perf.txt': { 'cpu-clock': 1 },
  'perf-script/forks.linux-perf.txt': { 'cpu-clock': 561 },
  'pprof/folded.in.pprof': { samples: 12 },
  'pprof/node-profile.pb.gz': { samples: 190 },
  'pprof/no-python.pb.gz': { samples: 4 },
  'pprof/profile1.pb.gz': { samples: 48, cpu: 480000000 },
  'pprof/profile-with-labels.pb.gz': { samples: 462 },
  'pprof/two-stacks.pb.gz': { cpu: 368421046 },
  'pprof/cppbench.cpu_no_samples_type': { cpu: 7120000000 },
  'pprof/avg.in.pprof': { contentions: 387153502, delay: 4114869210214492 },
  'cpuprofile/simple.cpuprofile': { cpu: 29 },
  'cpuprofile/hello.cjs-20231120T211435.cpuprofile': { cpu: 150 },
  'cpuprofile/example.cpuprofile': { cpu: 29 },
  'cpuprofile/v8-profiler.cpuprofile': { cpu: 2027 },
  'cpuprofile/dtrace.resolved.cpuprofile': { cpu: 47 },
  'cpuprofile/perf-script.cpuprofile': { cpu: 54 },
};

test('each public file gives its known totals', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  for (const [name, totals] of Object.entries(TOTALS)) {
    const profile = box.profile(box.write('file', publicFile(name)));
    Object.entries(totals).forEach(([event, total], index) => {
      const { sample } = profile.json(...(index ? ['--event', event] : []));
      assert.deepEqual([sample.event, sample.total], [event, total], name);
    });
  }
});

test('periods and stacks are those that other readers find', NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const weight = (name) => box.profile(box.write('file', publicFile(`perf-script/${name}.txt`)))
    .stacks('--weight', 'period').total;
  assert.equal(weight('cpp-stacks-std-function'), 80567950);
  assert.equal(weight('perf-java-faults-01'), 200);
  assert.deepEqual(folded(box, publicFile('pprof/folded.in.pprof')).lines,
    `${publicFile('pprof/expected/folded.out.txt')}`.trim().split('\n').sort());
});

test("pprof's legacy forms are refused by name", NEEDS_FORMATS, (t) => {
  const box = sandbox(t);
  const report = (input) => box.jitsight(['report', '-'], { input });
  assertFailure(report(publicFile('pprof/go.crc32.cpu')), 1, /legacy binary CPU/);
  assertFailure(report(publicFile('pprof/java.cpu')), 1, /legacy binary Java CPU/);
  assertFailure(report('heap profile: 1: 2 [3: 4] @ heap/1048576\n'), 1, /legacy heap/);
});

for (const [format, text, expected] of [
  ['folded', FOLDED, ['main 1', 'main;größe of [u8: 4];😀 2', 'main;work 3']],
  ['perf script', SCRIPT, ['main 1', 'main;outer;inner 1']],
  ['cpuprofile', CPUPROFILE, ['main 1', 'main;größe 2']],
]) {
  test(`${format} reads the same however it was saved`, (t) => {
    const box = sandbox(t);
    const utf16 = (mark) => Buffer.from(mark + text, 'utf16le');
    for (const contents of [
      text, text.trimEnd(), `\ufeff${text}`, `\n\n${text}\n\n`, text.replaceAll('\n', '\r\n'),
      text.replaceAll('\n', '\r'), text.replaceAll('\n', ' \t\n'), utf16('\ufeff'),
      utf16('\ufeff').swap16(), zlib.gzipSync(text), zlib.gzipSync(utf16('\ufeff')),
      ...(format === 'cpuprofile' ? [] : [`# a comment 7\n${text}`]),
    ]) {
      assert.deepEqual(folded(box, contents), { lines: expected, stderr: '' }, `${contents}`);
    }
  });
}

test('perf script keeps threads and periods', (t) => {
  assert.deepEqual(folded(sandbox(t), SCRIPT, '--weight', 'period', '--thread', '11').lines,
    ['main 3000', 'main;outer;inner 1000']);
});

test('perf script gives the same stacks with other fields and records', (t) => {
  const box = sandbox(t);
  const frame = (address, symbol) => ` ${address.padStart(16)} ${symbol}`;
  const leaf = frame('4005', 'leaf+0x5 (/bin/a)');
  const data = frame('9000', 'table+0x0 (/bin/a)');
  for (const text of [
    `    a 7 5.1: ${leaf.replace(' (/bin/a)', '')}`,
    `    a 7 5.1:       1000 ${leaf}`,
    `    a 7 1000 cycles: ${leaf}`,
    `    a 7 [001] U 5.1: cycles: ${leaf} ilen: 1 insn: c3`,
    `    a 7 5.1: page-faults: ${data}${leaf}`,
    `a 7 5.1: page-faults: ${data}\n\t${leaf}`,
    `sh 7 0.0: PERF_RECORD_COMM: a:7/7\nPERF_RECORD_FINISHED_ROUND\na 7 5.1: cycles:\n\t${leaf}`,
  ]) {
    assert.deepEqual(folded(box, text, '--threads'),
      { lines: ['a (7);a (7);leaf 1'], stderr: '' }, text);
  }
  const chains = `perf-exec 7 5.1: cycles:\n\t10 leaf (/bin/a)
a 7 5.2: cycles:\n\t20 leaf (inlined)\n\t20 main (/bin/a)
\t30 start (inlined)\n\t40 root (/bin/a)`;
  assert.deepEqual(folded(box, chains, '--threads').lines,
    ['a (7);a (7);leaf 1', 'a (7);a (7);root;start;main;leaf 1']);
  assert.deepEqual(folded(box, chains, '--no-inline').lines, ['leaf 1', 'root;start;main 1']);
});

test('folded names are not taken for comments, tiers or other formats', (t) => {
  const box = sandbox(t);
  assert.deepEqual(folded(box, 'pool 1 main: a;b_[j] 2\npool 1 main: a;b_[0] 1\n#own 4\n').lines,
    ['#own 4', 'pool 1 main: a;b 3']);
  assert.match(folded(box, 'a 1 2\nb 3 4\nc 5').stderr, /two numbers/);
});

test('folded stacks whose letters read as protobuf fields are no pprof', (t) => {
  const line = 'php;php_execute_script;zend_execute_scripts;execute_ex 12';
  assert.deepEqual(folded(sandbox(t), `${line}\n`).lines, [line]);
});

test('skipped lines and rounded counts are said aloud', (t) => {
  const box = sandbox(t);
  const skipping = folded(box, 'a 1\nb x\nc -2\nd 4\n');
  assert.deepEqual(skipping.lines, ['a 1', 'd 4']);
  assert.match(skipping.stderr, /skipped 2 lines.*line 2/);
  const scaled = folded(box, 'a 0.25\nb 0.5\n');
  assert.deepEqual(scaled.lines, ['a 3', 'b 5']);
  assert.match(scaled.stderr, /multiplied by 10/);
  assert.match(folded(box, 'Thread 1 5\n').stderr, /'before'.*after/);
});

test('files of several formats merge, and a packed recording opens', (t) => {
  const box = sandbox(t);
  const files = [box.write('a', 'main 2\n'), box.write('b', CPUPROFILE), box.write('c', 'main 1')];
  assert.equal(box.jitsight(['export', '--to', 'folded', ...files]).stdout, 'main 3\n');
  assert.match(box.jitsight(['report', ...files]).stdout, /also: --event cpu/);
  const recording = fs.readFileSync(`${__dirname}/../recordings/version-1.jitsight`);
  assert.deepEqual(folded(box, zlib.gzipSync(recording)), folded(box, recording));
  const own = folded(box, recording).lines;
  assert.deepEqual(folded(box, own.join('\n')).lines, own);
});

test('amounts are not added to counts, and no times are made up', (t) => {
  const box = sandbox(t);
  const counts = box.write('counts', CPUPROFILE);
  const amounts = box.write('amounts', '');
  box.jitsight(['export', '--to', 'pprof', '-o', amounts, counts]);
  const total = (event) => box.profile(amounts).json('--event', event, counts).sample.total;
  assert.deepEqual([total('cpu'), total('cpu#2')], [3, 30000]);
  assertFailure(box.jitsight(['report', '--time', '0-1s', amounts]), 1, /pprof have no times/);
});

test('an input is never overwritten', (t) => {
  const box = sandbox(t);
  const file = box.write('file', SCRIPT);
  const calls = [['export', '--to', 'svg', '-o'], ['histogram', '-o'], ['diff', file, '--svg']];
  for (const call of calls) {
    assertFailure(box.jitsight([...call, file, file]), 1, /is the input/);
  }
});

test('an overload is chosen by its parameters', (t) => {
  const script = 'a 7 5.1: cycles:\n\t10 _Z1fi (/bin/a)\na 7 5.2: cycles:\n\t20 _Z1fd (/bin/a)\n'
    + 'a 7 5.3: cycles:\n\t30 _Z1gi (/bin/a)\n';
  assert.deepEqual(folded(sandbox(t), script, '--focus', 'g(int)').lines, ['g 1']);
});

test("one sample more in pprof's nanoseconds is no change", (t) => {
  const box = sandbox(t);
  const files = [20, 21].map((count) => {
    const samples = (symbol, length) =>
      `a 7 5.1: 10000000 cpu-clock:\n\t10 ${symbol} (/bin/a)\n`.repeat(length);
    const file = box.write(`${count}.pprof`, '');
    const input = samples('f', count) + samples('g', 13);
    box.jitsight(['export', '--to', 'pprof', '-o', file, '-'], { input });
    return file;
  });
  const { stdout } = box.jitsight(['diff', '--event', 'cpu-clock', '--pace', 'keep', ...files]);
  assert.match(stdout, /33 samples[^]*No row changed/);
});

test('what is unreadable gives the place and the cause', (t) => {
  const box = sandbox(t);
  const report = (contents) => box.jitsight(['report', box.write('file', contents)]);
  const packed = zlib.gzipSync(FOLDED);
  assertFailure(report(packed.subarray(0, -9)), 1, /unpack.*at byte \d+.*cut off/);
  assertFailure(report(CPUPROFILE.slice(0, -9)), 1, /JSON: at byte \d+/);
  assertFailure(report(CPUPROFILE.replace('"children": []', '"children": [1]')), 1, /circle/);
  assertFailure(report(`{"timeDeltas":${'['.repeat(300_000)}`), 1, /nested/);
  assertFailure(report('Dear reader,\nthis is no profile.\n'), 1, /format/);
});
