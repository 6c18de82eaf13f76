// Firefox: its profiles imported, its script frames in a recording, and the export for its viewer.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  IS_SANITIZED, NEEDS_NAMESPACES, SOURCE, assertAtLeast, assertAtMost, assertFailure, assertNear,
  buildNative, needsProgram, program, sandbox, vm, waitUntil, words,
} = require('./harness');
const { geckoProfile } = require('./harness/gecko');

const MS = 1e6;
const firefox = needsProgram('firefox-esr');
const node = vm('node26');

const TOP = ['file:///app/p.js[2]', 'JavaScript', 'Interpreter', 9];
const RUN = ['js::RunScript', 'JavaScript', 'Interpreter'];
const hot = (tier) => [RUN, TOP, ['get hot (http://host:80/a.js:3:14)[1]', 'JavaScript', tier, 5]];
const NAMELESS = [
  RUN, TOP, ['http://host:80/a.js:7:2[1]', 'JavaScript', 'JIT (baseline-interpreter)', 8],
];

function story() {
  const samples = [
    [hot('JIT (baseline)'), 1, MS],
    [[...hot('JIT (ion)'), ['0x2000']], 4, 3 * MS],
    [hot('JIT (ion)'), 5, 0],
    [[['Poll', 'Idle'], ['0x10']], 6, MS],
    [NAMELESS, 7, MS],
    [[RUN, ['Minor GC', 'GC / CC'], ['sweep (in libxul.so) + 12']], 8, MS],
    [[RUN, ['Ion script compilation', 'JavaScript', 'JIT Compile (ion)']], 9, MS],
  ];
  const markers = [
    ['load', 1, 0, 2, { type: 'Note', what: 0, why: '</script>' }],
    ['load', 0, 4, 3],
    ['UserTiming', 2, 0, 0, { type: 'UserTiming', name: 'hello' }],
    ['GCMinor', 7, 9, 1, { type: 'GCMinor', nursery: { reason: 'FULL' } }],
  ];
  const child = geckoProfile([{ pid: 20, processName: 'Web Content', samples, markers }], {
    counters: [{ name: 'malloc', category: 'Memory', changes: [[1, 500], [2, 700], [3, -200]] }],
  });
  const worker = { name: 'DOM Worker', pid: 10, tid: 11, processName: 'Parent' };
  return geckoProfile([{ ...worker, samples: [[[['a;b\u001b[2J', 'Other']], 1, MS]] }], {
    processes: [child],
  });
}

function open(box, json) {
  return box.profile(box.write('gecko.json', JSON.stringify(json)));
}

const folded = (profile, ...options) =>
  profile.read('export', '--to', 'folded', ...options).split('\n').filter(Boolean).sort();

test('a Gecko profile gives CPU time by default, with scripts, lines and tiers', (t) => {
  const profile = open(sandbox(t), story());
  assert.deepEqual(folded(profile, '--process', 'Web Content'), [
    'js::RunScript;(top level) (p.js);(anonymous) (a.js:7) 2',
    'js::RunScript;(top level) (p.js);get hot 4',
    'js::RunScript;Ion script compilation 1',
    'js::RunScript;Minor GC;sweep 1',
  ]);
  const tiers = profile.text('--process', '20', '--sections', 'sample');
  for (const share of ['37.5% optimised', '25.0% interpreter', '12.5% baseline', '12.5% gc']) {
    assert(tiers.includes(share), `no ${share} in ${tiers}`);
  }
  const row = profile.row('get hot', '--by', 'function');
  assert.deepEqual([row.file, row.line], ['http://host:80/a.js', 3]);
  assert.match(profile.text('--by', 'line'), /a\.js:5/);
  assert.equal(profile.stacks('--event', 'wall').total, 8);
  assert.equal(profile.stacks('--event', 'wall', '--state', 'blocked').total, 2);
  assert.equal(profile.stacks('--thread', 'DOM Worker').total, 1);
  assert(!profile.text().includes('\u001b'));
});

test('markers, pauses and counters are kept', (t) => {
  const text = open(sandbox(t), story()).text('--verbose');
  assert.match(text, /1 +3 ms .* load +first, <\/script>/);
  assert.match(text, /UserTiming +hello/);
  assert.match(text, /7 ms +2 ms +minor +FULL/);
  assert.match(text, /500 B +1000 B .* malloc +Web Content/);
});

test('an address is named only from a binary with the same build id', (t) => {
  const box = sandbox(t);
  const file = buildNative('known_split.c');
  const [, codeId] = box.run(['readelf', '-n', file]).stdout.match(/Build ID: (\w+)/);
  const [, main] = box.run(['nm', file]).stdout.match(/^(\w+) T main$/m);
  const start = 2 ** 40;
  const samples = [[[[`0x${(start + parseInt(main, 16)).toString(16)}`]], 1, MS]];
  const withId = (id) => open(box, geckoProfile([{ pid: 1, samples }], {
    libs: [{ start, end: 2 * start, offset: 0, path: file, codeId: id }],
  }));
  assert.deepEqual(folded(withId(codeId)), ['main 1']);
  const stale = withId(`00${codeId}`);
  assert.deepEqual(folded(stale), [`[unknown in ${path.basename(file)}] 1`]);
  assert.equal(stale.problems(/build id/).length, 1);
});

test('other versions are refused by number, and damage and overflow are told', (t) => {
  const box = sandbox(t);
  const report = (json) => box.jitsight(['report', '-'], { input: JSON.stringify(json) });
  const withMeta = (meta) => report({ ...story(), meta: { ...story().meta, ...meta } });
  assertFailure(withMeta({ version: 26 }), 1, /version 26, and we read 27 to/);
  assertFailure(withMeta({ version: 99 }), 1, /version 99/);
  assertFailure(withMeta({ preprocessedProfileVersion: 57 }), 1, /processed.*version 57/);
  const wrapped = withMeta({ profilingStartTime: 5, contentEarliestTime: 9005 });
  assert.match(wrapped.stderr, /wrapped.* 9/);
  const circular = story();
  circular.threads[0].stackTable.data[0][0] = 1;
  assert.match(report(circular).stderr, /skipped samples.*: 1\./);
});

test('the export reads back to the same stacks, however odd or deep', (t) => {
  const box = sandbox(t);
  const deep = Array.from({ length: 100_000 }, (_, at) => `f${at % 7}`).join(';');
  const odd = box.profile(box.write('odd.txt', `</script>;<!-- 5000000000000\n${deep} 2\n`));
  for (const profile of [odd, open(box, story())]) {
    const exported = profile.read('export', '--to', 'firefox');
    assert.doesNotMatch(exported, /<\/|<!/);
    assert.deepEqual(folded(box.profile(box.write('back.json', exported))), folded(profile));
  }
  assert.match(box.profile('back.json').text('--by', 'line'), /a\.js:5/);
});

test('the Firefox Profiler reads the export', { skip: node.skip }, async (t) => {
  const box = sandbox(t);
  box.write('out.json', open(box, story()).read('export', '--to', 'firefox'));
  const folder = path.join(SOURCE, 'node_modules/@firefox-devtools/profiler-cli');
  fs.cpSync(folder, box.path('cli'), { recursive: true });
  const env = { PROFILER_CLI_NO_SYMBOLICATE: '1', PROFILER_CLI_SESSION_DIR: box.tmp };
  const cli = [node.path, box.path('cli/dist/profiler-cli.js'), '--session', 'test'];
  // `load` would give its daemon only half a second to start. The sandbox ends this one.
  const daemon = box.start([...cli.slice(0, 2), '--daemon', 'out.json', ...cli.slice(2)], { env });
  const run = (line) => box.run([...cli.slice(0, 2), ...words(line), ...cli.slice(2)], { env });
  const logFile = path.join(box.tmp, 'test.log');
  const log = () => (fs.existsSync(logFile) ? fs.readFileSync(logFile, 'utf8') : '');
  // A question that comes before the session's file removes the daemon's socket as stale.
  await waitUntil(() => daemon.ended || /Daemon ready/.test(log()));
  await waitUntil(() => daemon.ended || run('status').status === 0);
  const ask = (line) => {
    const result = run(line);
    assert.equal(result.status, 0, result.stderr);
    return result.stdout;
  };
  const info = ask('profile info');
  assert.match(info, /2 threads across 2 processes/);
  assert.match(info, /GeckoMain \[tid 20\] - [1-9]/);
  assert.match(info, /Memory.*700B/);
  const samples = ask('thread samples --thread t-1');
  assert.match(samples, /optimised .* 3 +37\.5%/);
  assert.match(samples, /get hot - self: 4 /);
  assert.match(ask('thread markers --thread t-1 --list'), /load .* 3ms .* first, <\/script>/);
});

// The script of a program that is named as Firefox is.
function standIn(box, script) {
  return box.write('firefox', `#!/bin/sh\n${script}\n`, 0o755);
}

test("only Firefox gets the profiler's settings, and the user's own stay", (t) => {
  const box = sandbox(t);
  const env = { MOZ_PROFILER_STARTUP_FEATURES: 'js,stackwalk' };
  const ask = (command, more) => box.record(command, { env, ...more }).run.stdout;
  const shown = ask([standIn(box, 'env')]);
  assert.match(shown, /^MOZ_PROFILER_STARTUP=1$/m);
  assert.match(shown, /^MOZ_PROFILER_STARTUP_FEATURES=js,stackwalk$/m);
  assert.equal(box.profile().problems(/script frames are missing.*not written/).length, 1);
  assert.doesNotMatch(ask(['env']), /MOZ_PROFILER_(STARTUP|SHUTDOWN)=/);
  assert.doesNotMatch(ask(['./firefox'], { options: ['--ring', '1M'] }), /MOZ_PROFILER_STARTUP=/);
  assert.equal(box.profile().problems(/script frames are not recorded/).length, 1);
});

test("a VM's samples replace ours, and a damaged file loses nothing", { skip: node.skip }, (t) => {
  const box = sandbox(t);
  const frames = [['scripted (a.js:1:1)', 'JavaScript', 'JIT (ion)', 1]];
  const template = geckoProfile([{ pid: 'PID', samples: [[frames, 0, 0]] }], {
    meta: { startTime: 'DATE', startTimeAsClockMonotonicNanosecondsSinceBoot: 'START' },
  });
  template.threads[0].samples.data = 'SAMPLES';
  const command = [standIn(box, 'exec "$@"'), node.path, program('own_profile.js')];
  const options = ['-F', '500'];

  const profile = box.record([...command, JSON.stringify(template)], { options });
  assertNear(profile.stacks().under('scripted').total, 200, 10);
  assertAtMost(profile.stacks().under(/cpuUsage/i).total, 10);
  assertAtLeast(profile.stacks('--event', 'cpu-native').under(/cpuUsage/i).total, 20);
  assert.match(profile.run.stderr, /scripted/);

  const damaged = box.record([...command, JSON.stringify(template).slice(0, -9)], { options });
  assert.equal(damaged.problems(/script frames are missing.*JSON/).length, 1);
  assertAtLeast(damaged.stacks().total, 20);
  assert.deepEqual(box.files(), ['firefox', 'profile.jitsight', 'profile.jitsight.old']);
});

const skip = firefox.skip || NEEDS_NAMESPACES.skip || (IS_SANITIZED && 'too slow when sanitized');

test('a page in Firefox shows its known split, with tiers', { skip }, (t) => {
  const box = sandbox(t);
  fs.mkdirSync(box.path('user'));
  box.write('user/user.js', 'user_pref("dom.ipc.processPrelaunch.enabled", false);\n');
  const page = box.write('page.html', fs.readFileSync(program('known_split.html')));
  const command = [
    firefox.path, '--headless', '--no-remote', '--profile', box.own(box.path('user')),
    '--screenshot', box.path('page.png'), `file://${page}`,
  ];
  // Without a network, it calls nobody.
  const profile = box.record(command, { wrapper: ['unshare', '-rn'], env: { HOME: box.dir } });

  const spin = profile.stacks().endingIn('spin');
  assertAtLeast(spin.total, 200, profile.run.stderr);
  // On a busy machine one of Firefox's samples stands for several of ours, and it takes fewer.
  const taken = profile.stacks('--event', 'wall', '--state', 'running').endingIn('spin').total;
  const margin = 5 * 100 * Math.sqrt((2 * 0.75 * 0.25) / Math.min(taken, spin.total));
  assertNear(spin.share('heavy', 'spin'), 75, margin, spin);
  assertNear(spin.share('light', 'spin'), 25, margin, spin);
  const row = profile.row('spin');
  assert.deepEqual([row.file, row.line], [page, 4]);
  assert.match(row.tier, /^(optimised|baseline)$/);
  assert.match(profile.run.stderr, /(optimised|baseline).* spin|spin .*(optimised|baseline)/);
  assert.match(profile.text('--sections', 'marker', '--verbose'), /work starts/);
});
