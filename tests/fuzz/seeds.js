// Usage: JITSIGHT_BUILD=build node tests/fuzz/seeds.js FOLDER
//
// Makes FOLDER/RUN/ for each run of scripts/fuzz, from what real tools write of our own programs.
// A run named FUZZER-FORMAT is that of fuzz_FUZZER on the seeds of one format.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const zlib = require('node:zlib');
const {
  buildCSharp, buildMono, buildMonoWithPdb, buildNative, program, sandbox, vm, words,
} = require('../system/harness');
const { geckoProfile } = require('../system/harness/gecko');
const { madeSeeds, unwindSeeds } = require('./made_seeds');

const FILE_HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 24;
const LOG_BUFFER_MAGIC = Buffer.from('014c504d', 'hex');
const LOG_BUFFER_HEADER_BYTES = 48;
const MOST_LOG_BUFFER_BYTES = 600;
const MOST_FOLDED_BYTES = 2048;

const cleanUps = [];
const box = sandbox({ after: (cleanUp) => cleanUps.push(cleanUp) });
const jit = buildNative(['tiny_jit.c', 'tiny_jit_code.S']);
const tasks = buildNative('tasks.c');
const mono = vm('mono').path;
const dotnet = vm('dotnet10');

function keep(runName, bytes) {
  assert(bytes.length > 0, `a seed of ${runName} is empty`);
  const folder = path.join(process.argv[2], runName);
  fs.mkdirSync(folder, { recursive: true });
  const name = `${fs.readdirSync(folder).length}`;
  fs.writeFileSync(path.join(folder, name), bytes);
}

function run(command, options) {
  const result = box.run(command, options);
  assert.equal(result.status, 0, `${command}: ${result.stderr}`);
  return result;
}

function take(name) {
  const bytes = fs.readFileSync(box.path(name));
  fs.rmSync(box.path(name));
  return bytes;
}

function chunkBodies(file) {
  const stored = [];
  for (let at = FILE_HEADER_BYTES; at < file.length;) {
    const end = at + CHUNK_HEADER_BYTES + file.readUInt32LE(at + 4);
    stored.push(file.subarray(at + CHUNK_HEADER_BYTES, end));
    at = end;
  }
  return execFileSync('zstd', ['--decompress'], { input: Buffer.concat(stored) });
}

function fromRecording(command, options = []) {
  const profile = box.record(command, { options });
  const exported = (format) => {
    profile.read('export', '--to', format, '-o', 'exported');
    return take('exported');
  };
  const pprof = exported('pprof');
  keep('file-pprof', zlib.gunzipSync(pprof));
  keep('file-pprof', pprof);
  keep('file-folded', exported('folded').subarray(0, MOST_FOLDED_BYTES));
  const recording = take('profile.jitsight');
  keep('file-recording', recording);
  keep('records', chunkBodies(recording));
}

function makeRecordings() {
  const script = 'dump 1 monotonic lines 0 a.js load 0 alpha run 0 0.02 move 0 1 run 1 0.02';
  fromRecording([jit, ...words(script)], ['--embed-source']);
  fromRecording([tasks, ...words('first 0.02 second 0.01')], ['--event', 'wall']);
  fromRecording([mono, buildMono('Brief.cs')],
    ['--no-code', '--trace', 'alloc,exception,monitor,heapshot,call=Contend']);
  keep('file-folded', 'main;work 3 4\r\nmain;größe of [u8: 4] 0.5 2\r\n');
  keep('file-folded', Buffer.from('\ufeffmain;work 3\n', 'utf16le'));
}

function makeJitFiles() {
  const script = 'unwinding lines 0 a.js load 0 alpha move 0 1 load 2 beta';
  for (const start of ['dump 1 monotonic', 'dump 2 tsc']) {
    keep('file-jitdump', take(`jit-${run([jit, ...words(`${start} ${script}`)]).pid}.dump`));
  }
  const { pid } = run([jit, ...words('map load 0 alpha load 1 beta')]);
  keep('file-perf-map', take(`/tmp/perf-${pid}.map`));
  keep('file-perf-map', '0x7f00 0x40 int32 [Hot] Hot::leaf(int32)[QuickJitted]\n7f40 8 JS:*f\n');
}

function makePerfFiles() {
  const record = 'perf record --no-bpf-event -qN -e cpu-clock:u --user-callchains -F 200';
  for (const options of ['-g', '--call-graph dwarf,512', '-g -z']) {
    run([...words(`${record} ${options}`), tasks, 'first', '0.05']);
    for (const fields of [[], ['-F', '+srcline,+pid']]) {
      keep('file-perf-script', run(['perf', 'script', ...fields]).stdout);
    }
    keep('file-perf-data', take('perf.data'));
  }
}

// Mono's start alone fills 50 KB, so this has only the start of each buffer.
function shortenedLog(log) {
  const parts = [log.subarray(0, log.indexOf(LOG_BUFFER_MAGIC))];
  for (let at = parts[0].length; at < log.length;) {
    const size = log.readUInt32LE(at + 4);
    const kept = Math.min(size, MOST_LOG_BUFFER_BYTES);
    parts.push(Buffer.from(log.subarray(at, at + LOG_BUFFER_HEADER_BYTES + kept)));
    parts.at(-1).writeUInt32LE(kept, 4);
    at += LOG_BUFFER_HEADER_BYTES + size;
  }
  return Buffer.concat(parts);
}

function makeVmProfiles() {
  run([process.execPath, '--cpu-prof', '--cpu-prof-name=p.json', program('known_split.js'), '0']);
  keep('file-cpuprofile', take('p.json'));
  for (const options of ['sample,gc,exception', 'monitor,jit,heapshot']) {
    run([mono, `--profile=log:${options},output=p.mlpd`, buildMono('Brief.cs')]);
    const log = take('p.mlpd');
    keep('file-mlpd', log);
    keep('file-mlpd', shortenedLog(log));
  }
  const frames = [['js::RunScript', 'JavaScript'], ['f (a.js:3:14)', 'JavaScript', 'JIT (ion)', 5]];
  const thread = { pid: 2, samples: [[frames, 1, 1e6]], markers: [['load', 1, 2, 1, { a: 1 }]] };
  const counters = [{ name: 'malloc', category: 'Memory', changes: [[1, 500], [2, -200]] }];
  keep('file-gecko', JSON.stringify(
    geckoProfile([{ ...thread, pid: 1 }], { processes: [geckoProfile([thread], { counters })] })));
}

function makeEventStream() {
  if (dotnet.skip) return;
  run([dotnet.path, buildCSharp(dotnet, 'Brief.cs')], {
    env: {
      DOTNET_EnableEventPipe: '1',
      DOTNET_EventPipeOutputPath: 'p.nettrace',
      DOTNET_EventPipeRundown: '0',
      DOTNET_EventPipeConfig: 'Microsoft-Windows-DotNETRuntime:0xc019:5',
    },
  });
  keep('nettrace', take('p.nettrace'));
}

function makeBinaries() {
  const builds = ['-gdwarf-5', '-gdwarf-4 -gz', '-m32 -fno-asynchronous-unwind-tables', '-s'];
  for (const flags of builds) {
    keep('elf', fs.readFileSync(buildNative('tail_calls.c', { flags: words(flags) })));
  }
}

// Functions with their own frames, and the PLT, whose rule is an expression.
function makeUnwindPrograms() {
  for (const flags of [[], ['-m32', '-fasynchronous-unwind-tables']]) {
    const file = buildNative('tail_calls.c', { flags });
    const bytes = fs.readFileSync(file);
    const listing = run(['objdump', '--section-headers', '--syms', file]).stdout;
    const section = (name) => {
      const [size, address, , offset] = listing.match(new RegExp(` \\${name} +(.*)`))[1]
        .split(/ +/).map((number) => parseInt(number, 16));
      return { address, bytes: bytes.subarray(offset, offset + size) };
    };
    const text = section('.text');
    const rows = [...listing.matchAll(/^(\w+) .* F \.text\s+0*([1-9a-f]\w*)/gm)];
    const functions = rows.map((row) => {
      const [address, size] = row.slice(1).map((number) => parseInt(number, 16));
      return { address, bytes: text.bytes.subarray(address - text.address).subarray(0, size) };
    });
    for (const code of [section('.plt'), ...functions]) {
      for (const seed of unwindSeeds(code, section('.eh_frame'), flags.length > 0)) {
        keep('unwind', seed);
      }
    }
  }
}

function makeSymbolFiles() {
  keep('mono', fs.readFileSync(`${buildMono('Brief.cs')}.mdb`));
  if (dotnet.skip) return;
  keep('mono', fs.readFileSync(buildMonoWithPdb(dotnet, 'Brief.cs').replace(/exe$/, 'pdb')));
}

try {
  for (const [name, seeds] of Object.entries(madeSeeds)) {
    for (const seed of seeds) keep(name, seed);
  }
  makeUnwindPrograms();
  makeSymbolFiles();
  makeRecordings();
  makeJitFiles();
  makePerfFiles();
  makeVmProfiles();
  makeEventStream();
  makeBinaries();
} finally {
  for (const cleanUp of cleanUps) cleanUp();
}
