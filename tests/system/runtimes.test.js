// Each cell of the table in docs/runtimes.md agrees with a launch, an attach and `doctor -p`.
//
// The programs all have one shape. `cold` is called once, so it stays in the first tier. Below it,
// `rounds` calls `hot` for ever, in whose loop the optimiser inlines `inner`. Each VM is told to
// compile in the foreground, so that all of this has happened when the program prints "ready".
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  IS_SANITIZED, NEEDS_NAMESPACES, buildCSharp, buildCached, buildJava, buildMono, buildNative,
  endAttach, jdks, letWork, needsProgram, program, runTool, sandbox, startAttach, vm, words,
} = require('./harness');
const { FEATURES, askDoctor, observable, observe, readTable } = require('./harness/features');

const RATE = words('-q -F 1999');
const SECONDS = 0.15;
const SANITIZED_VMS = ['jdk25', 'dotnet10', 'php'];
const PTRACE = '101';
const PROCESS_VM_READV = '310';

const USUAL_NAMES = Object.fromEntries(
  words('cold rounds relay hot inner')
    .map((key) => [key, new RegExp(`^(features[.:])?${key}\\b`, 'i')]),
);
const LUA_NAMES = {
  ...USUAL_NAMES,
  cold: /^features\.lua:17$/,
  hot: /^features\.lua:8$/,
  inner: /^features\.lua:4$/,
};
const PHP_JIT = words('enable_cli=1 jit=tracing jit_buffer_size=32M file_update_protection=0');

// Later releases load what the oldest has compiled.
function buildErlang(source) {
  const erlc = path.join(path.dirname(vm('erlang25').path), 'erlc');
  return buildCached(source, erlc, (folder) => runTool(erlc, ['-o', folder, program(source)]));
}

// For each row: the VM of scripts/vms.txt that has a version, the program, and the VM's arguments.
const KINDS = {
  HotSpot: {
    vm: (version) => `jdk${version}`,
    source: 'java/Features.java',
    args: () => [
      ...words('-Xbatch -XX:-TieredCompilation -XX:+UseSerialGC -Xmn2m'),
      ...words('-XX:CompileThreshold=1000 -XX:CompileCommand=dontinline,Features.hot'),
      ...['-cp', buildJava(jdks(8)[0], 'Features'), 'Features'],
    ],
  },
  Node: {
    vm: (version) => `node${version}`,
    source: 'features/features.js',
    args: (source) => ['--no-concurrent-recompilation', '--no-concurrent-osr', program(source)],
  },
  '.NET': {
    vm: (version) => `dotnet${version}`,
    source: 'features/Features.cs',
    args: (source, found) => [buildCSharp(found, source)],
  },
  Mono: { vm: () => 'mono', source: 'features/Features.cs', args: (source) => [buildMono(source)] },
  CPython: {
    vm: (version) => `python${version}`,
    source: 'features/features.py',
    args: (source) => [program(source)],
  },
  JavaScriptCore: {
    vm: () => 'jsc',
    source: 'features/features.js',
    args: (source) => ['--useConcurrentJIT=0', program(source)],
  },
  Erlang: {
    vm: (version) => `erlang${version}`,
    source: 'features/features.erl',
    args: (source) => [
      ...words('+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -boot no_dot_erlang -noshell'),
      ...['-pa', buildErlang(source), '-s', 'features', 'cold'],
    ],
  },
  PHP: {
    vm: () => 'php',
    source: 'features/features.php',
    args: (source) => [...PHP_JIT.map((setting) => `-dopcache.${setting}`), program(source)],
  },
  LuaJIT: {
    vm: () => 'luajit',
    source: 'features/features.lua',
    names: LUA_NAMES,
    args: (source) => [program(source)],
  },
};

// Empty if the thread has ended.
function readOfTask(pid, tid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/task/${tid}/${name}`, 'utf8');
  } catch (error) {
    if (error.code !== 'ENOENT' && error.code !== 'ESRCH') throw error;
    return '';
  }
}

// One version of one row, in one sandbox.
class Trial {
  constructor(t, row, version) {
    Object.assign(this, { t, row, version, box: sandbox(t), kind: KINDS[row.title] });
    this.vm = vm(this.kind.vm(version));
  }

  command(...first) {
    return [this.vm.path, ...first, ...this.kind.args(this.kind.source, this.vm)];
  }

  assertShows(profile, answers, way) {
    const seen = observe(profile, this.kind.source, this.kind.names ?? USUAL_NAMES);
    assert.deepEqual({ way, ...seen }, { way, ...observable(answers) });
  }

  async launch() {
    const shell = ['sh', '-c', 'echo $$ && exec "$@"', 'sh'];
    const recorder = this.box.startJitsight(['record', ...RATE, '--', ...shell, ...this.command()]);
    const pid = Number((await recorder.printed(/^(\d+)\n[^]*^ready$/m))[1]);
    await letWork(pid, SECONDS);
    // The recorder reads code from the live process, so it must catch up before the end.
    const snapshot = this.box.jitsight(words(`control snapshot -p ${recorder.pid}`));
    assert.equal(snapshot.status, 0, snapshot.stderr);
    process.kill(pid, 'SIGKILL');
    await recorder.finished();
    return this.box.profile();
  }

  // `setting` is an option of the VM's, or a variable.
  async start(setting, env = {}) {
    const isOption = setting?.startsWith('-');
    const variables = setting && !isOption ? Object.fromEntries([setting.split('=')]) : {};
    const job = this.box.start(this.command(...(isOption ? [setting] : [])), {
      env: { ...env, ...variables },
    });
    this.t.after(() => {
      for (const file of [`perf-${job.pid}.map`, `jit-${job.pid}.dump`]) {
        fs.rmSync(`/tmp/${file}`, { force: true });
      }
    });
    await job.printed(/^ready$/m);
    return job;
  }

  // Asks the doctor, and holds an attach to what it has said.
  async consult(job, way, spawning = {}) {
    const said = askDoctor(this.box, job.pid, spawning);
    const options = [...RATE, '-p', `${job.pid}`];
    const recorder = await startAttach(this.box, options, undefined, spawning);
    await letWork(job.pid, SECONDS);
    this.assertShows(await endAttach(this.box, recorder), said.answers, way);
    assert(!job.ended, job.stderr);
    return said;
  }
}

// The table's answers, when these features are lost.
function without(answers, lost) {
  const answer = (key) => (lost.includes(key) && answers[key] !== 'n/a' ? 'no' : answers[key]);
  return Object.fromEntries(FEATURES.map((key) => [key, answer(key)]));
}

function trial(row, version, name, body) {
  const found = vm(KINDS[row.title].vm(version));
  if (IS_SANITIZED && !SANITIZED_VMS.includes(found.name)) return;
  test(`${row.title} ${version}: ${name}`, { skip: found.skip }, (t) =>
    body(new Trial(t, row, version)));
}

const TABLE = readTable();
const rowOf = (title) => TABLE.find((row) => row.title === title);

for (const row of TABLE.filter(({ title }) => title !== 'Firefox')) {
  const ends = new Set([row.versions[0], row.versions.at(-1)]);
  for (const version of process.env.JITSIGHT_EVERY_VERSION ? row.versions : ends) {
    trial(row, version, 'a launch, an attach and the doctor agree with the table', async (run) => {
      run.assertShows(await run.launch(), row.launch, 'launch');
      const { runtime, answers } = await run.consult(await run.start(row.setting), 'attach');
      assert.deepEqual(answers, row.attach);
      assert.match(runtime, new RegExp(`^\\S+ ${version}(\\D|$)`));
    });
  }
  if (!row.setting) continue;
  trial(row, row.versions.at(-1), `without ${row.setting}, the doctor asks for it`, async (run) => {
    const { answers, advice } = await run.consult(await run.start(), 'attach');
    const ofCompiledCode = FEATURES.filter((feature) => feature !== 'interpreted frames');
    assert.deepEqual(answers, without(row.attach, ofCompiledCode));
    assert(advice.names.includes(row.setting.replace(/^-d/, '')), advice.names);
  });
}

// The leak checker needs ptrace too.
const denying = (call) => ({
  wrapper: [buildNative('deny.c'), call],
  env: { LSAN_OPTIONS: 'detect_leaks=0' },
});

// To a reader, a filter that denies the call is what Yama is.
for (const [title, call, lost] of [
  ['HotSpot', PROCESS_VM_READV, FEATURES],
  ['Node', PROCESS_VM_READV, FEATURES],
  ['.NET', PROCESS_VM_READV, ['machine code']],
  ['CPython', PTRACE, FEATURES],
  ['Erlang', PROCESS_VM_READV, FEATURES],
  ['LuaJIT', PROCESS_VM_READV, FEATURES],
]) {
  const row = rowOf(title);
  trial(row, row.versions.at(-1), 'the doctor knows what a denied reader loses', async (run) => {
    const { answers } = await run.consult(await run.start(), 'denied', denying(call));
    assert.deepEqual(answers, without(row.attach, lost));
  });
}

trial(rowOf('HotSpot'), '25', "the doctor sees the JVM's own flags", async (run) => {
  const flags = '-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:-UsePerfData';
  const job = await run.start(undefined, { JAVA_TOOL_OPTIONS: flags });
  const { answers, advice } = await run.consult(job, 'flags');
  assert.deepEqual(answers, without(run.row.launch, ['events']));
  assert.match(advice.events, /UsePerfData/);
});

trial(rowOf('.NET'), '10', 'the doctor misses its diagnostics socket', async (run) => {
  const job = await run.start(undefined, { DOTNET_EnableDiagnostics: '0' });
  const { answers, advice } = await run.consult(job, 'no socket');
  assert.deepEqual(answers, without(run.row.attach, FEATURES));
  assert.match(advice.names, /diagnostics socket.*DOTNET_EnableDiagnostics/);
});

// How often the threads that serve .NET's socket and sessions have been woken.
function wakingsOfServer(pid) {
  const statuses = fs.readdirSync(`/proc/${pid}/task`).map((tid) => readOfTask(pid, tid, 'status'));
  return statuses
    .filter((status) => /^Name:\t\.NET EventPipe/.test(status))
    .map((status) => status.match(/^voluntary_ctxt_switches:\t(\d+)/m)[1]);
}

trial(rowOf('.NET'), '10', 'the doctor starts no session, as an attach does', async (run) => {
  const { pid } = await run.start();
  const before = wakingsOfServer(pid);
  askDoctor(run.box, pid);
  assert.deepEqual(wakingsOfServer(pid), before);
  run.box.attach(pid, words('-q --duration 1ms'));
  assert.notDeepEqual(wakingsOfServer(pid), before);
});

trial(rowOf('PHP'), '8.2', 'the doctor sees that its JIT is off', async (run) => {
  const job = run.box.start([run.vm.path, program(run.kind.source)]);
  await job.printed(/^ready$/m);
  assert.match(askDoctor(run.box, job.pid).advice.names, /JIT is off.*opcache\.jit=tracing/);
});

const firefox = needsProgram('firefox-esr');
const skip = firefox.skip || NEEDS_NAMESPACES.skip || (IS_SANITIZED && 'too slow when sanitized');
const FIREFOX_SETTINGS = {
  'dom.ipc.processPrelaunch.enabled': false,
  'browser.dom.window.dump.enabled': true,
  'javascript.options.ion.offthread_compilation': false,
  'dom.max_script_run_time': 0,
};

// Without a network, it calls nobody. It quits once the page has loaded.
function firefoxCommand(box, lastRound) {
  const folder = `user${lastRound}`;
  fs.mkdirSync(box.path(folder));
  const settings = Object.entries(FIREFOX_SETTINGS);
  box.write(`${folder}/user.js`, settings.map(([k, v]) => `user_pref("${k}", ${v});\n`).join(''));
  const page = box.write('page.html', `<!doctype html>
    <script>lastRound = ${lastRound}; print = (text) => dump(text + '\\n');</script>
    <script src="file://${program('features/features.js')}"></script>`);
  return [
    firefox.path, '--headless', '--no-remote', '--profile', box.own(box.path(folder)),
    '--screenshot', box.path('page.png'), `file://${page}`,
  ];
}

function descendantsOf(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  const children = threads.flatMap((tid) => words(readOfTask(pid, tid, 'children')));
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

test('Firefox: a launch, an attach and the doctor agree with the table', { skip }, async (t) => {
  const box = sandbox(t);
  const row = rowOf('Firefox');
  const wrapper = ['unshare', '-rn'];
  const env = { HOME: box.dir };
  const seenIn = (profile) => observe(profile, 'features/features.js', USUAL_NAMES);
  const options = words('-q -F 99');
  const launched = box.record(firefoxCommand(box, 3000), { options, wrapper, env });
  assert.deepEqual(seenIn(launched), observable(row.launch));

  const job = box.start([...wrapper, ...firefoxCommand(box, -1)], { env });
  await job.printed(/^ready$/m);
  const isPage = (pid) => /^file:/.test(fs.readFileSync(`/proc/${pid}/comm`, 'utf8'));
  const pid = descendantsOf(job.pid).find(isPage);
  assert.deepEqual(askDoctor(box, pid).answers, row.attach);
  const recorder = await startAttach(box, [...RATE, '-p', pid]);
  await letWork(pid, SECONDS);
  assert.deepEqual(seenIn(await endAttach(box, recorder)), observable(row.attach));
});
