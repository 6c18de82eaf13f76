// What the reading commands say about one real recording.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { after, test } = require('node:test');
const { assertAtLeast, buildNative, sandbox, words } = require('./harness');

const SECTIONS = words('header thread sample jit quality');
const COMMANDS = words('record report export dump doctor');

const box = sandbox({ after });
const tasks = buildNative('tasks.c');
const profile = box.record([tasks, ...words('first 0.6 sleep 0.5 second 0.3')]);

function assertInOrder(text, ...names) {
  assert.match(text, new RegExp(names.map((name) => `\\b${name}\\b`).join('[^]*')));
}

test('record ends with the top functions, the quality and what to type next', () => {
  assert.equal(profile.run.stdout, '');
  for (const pattern of [/burn_steps/, /native/i, /named/, /jitsight report/]) {
    assert.match(profile.run.stderr, pattern);
  }
});

test('the JSON report has the promised fields', () => {
  const report = profile.json();
  assert.equal(report.schema, 1);
  const promised = [
    [report, SECTIONS],
    [report.header, words('command duration_ns sampler runtimes')],
    [report.sample, words('event total managed unmanaged unresolved functions')],
    [report.sample.functions[0], words('name module file line self total')],
    [report.jit, words('compiled_methods code_bytes tiers')],
    [report.quality, words('lost named complete problems')],
    ...report.quality.problems.map((problem) => [problem, words('cause samples fix')]),
  ];
  for (const [object, fields] of promised) {
    assert.deepEqual(
      fields.filter((field) => !(field in object)),
      [],
    );
  }
  assert.match(report.header.command, /tasks first 0\.6/);
  assertAtLeast(report.header.duration_ns, 1.4e9);
});

test('the report and the folded stacks agree', () => {
  const { sample, quality } = profile.json('--verbose');
  const stacks = profile.stacks();
  assert.equal(sample.total, stacks.total);
  assert.deepEqual([sample.managed, sample.unmanaged], [0, stacks.total]);
  assert.equal(
    sample.functions.reduce((sum, row) => sum + row.self, 0),
    stacks.total,
  );
  assert.equal(quality.complete, stacks.complete().total);
  assert.equal(quality.named, stacks.named().total);
  assert.equal(profile.row('first').total, stacks.under('first').total);
  assert.equal(profile.row('burn_steps').self, stacks.endingIn('burn_steps').total);
  assert.equal(new Set(stacks.rows.map((row) => row.frames.join(';'))).size, stacks.rows.length);
});

test('--sections chooses what is shown', () => {
  assert.deepEqual(Object.keys(profile.json('--sections', 'sample,quality')).sort(), [
    'quality',
    'sample',
    'schema',
  ]);
  assert.match(profile.text('--sections', 'sample'), /burn_steps/);
  assert.doesNotMatch(profile.text('--sections', 'header'), /burn_steps/);
});

test('--min-percent hides the smaller rows', () => {
  const table = (percent) => profile.text('--sections', 'sample', '--min-percent', percent);
  assert.match(table('10'), /\bsecond\b/);
  assert.doesNotMatch(table('50'), /\bsecond\b/);
});

test('--tree goes from callers to callees, and --callers the other way', () => {
  assertInOrder(
    profile.text('--sections', 'sample', '--tree'),
    'main',
    'first',
    'burn_steps',
    'second',
    'burn_steps',
  );
  assertInOrder(
    profile.text('--sections', 'sample', '--callers'),
    'burn_steps',
    'burn_seconds',
    'first',
    'main',
    'second',
    'main',
  );
});

test('--time chooses samples by when they were taken', () => {
  const early = profile.stacks('--time', '0s-600ms');
  assertAtLeast(early.under('first').total, 1);
  assert.equal(early.under('second').total, 0);
  assert.equal(early.total + profile.stacks('--time', '600ms-1000s').total, profile.stacks().total);
});

test('--event and --process choose samples by name', () => {
  const { total } = profile.stacks();
  assert.equal(profile.stacks('--event', 'cpu').total, total);
  assert.equal(profile.stacks('--process', 'tasks').total, total);
});

test('--by says what a row is', () => {
  const expected = {
    module: /tasks/,
    file: /busy\.h/,
    tier: /native/i,
    line: /burn_steps|busy\.h/,
  };
  for (const [by, name] of Object.entries(expected)) {
    assert.match(profile.json('--by', by).sample.functions[0].name, name);
  }
  for (const by of words('function line tier compilation file module address state label')) {
    const { functions, total } = profile.json('--verbose', '--by', by).sample;
    assert.equal(
      functions.reduce((sum, row) => sum + row.self, 0),
      total,
      by,
    );
  }
});

test('the file may be the default, standard input, or several, with options on either side', () => {
  const folded = profile.read('export', '--to', 'folded');
  const input = fs.readFileSync(profile.file);
  assert.equal(box.jitsight(words('export --to folded')).stdout, folded);
  assert.equal(box.jitsight(words('export - --to folded'), { input }).stdout, folded);
  assert.equal(profile.stacks(profile.file).total, 2 * profile.stacks().total);
  profile.read('export', '--to', 'folded', '-o', 'stacks.txt');
  assert.equal(fs.readFileSync(box.path('stacks.txt'), 'utf8'), folded);
});

test('--sourcepos adds the position to the names of every output', () => {
  const position = /burn_steps \(busy\.h:\d+\)/;
  for (const command of ['report', 'report --tree', 'report --format json', 'export --to folded']) {
    assert.match(profile.read(...words(command), '--sourcepos'), position, command);
    assert.doesNotMatch(profile.read(...words(command)), position, command);
  }
});

test('--by line --sourcepos gives one position: that of the line', () => {
  const { name, line } = profile.json('--by', 'line', '--sourcepos').sample.functions[0];
  assert.equal(name, `burn_steps (busy.h:${line})`);
});

test('sections with nothing to say appear only when asked for', () => {
  assert.doesNotMatch(profile.text(), /^(Markers|Counters|GC|Allocated)/m);
  const named = profile.text('--sections', 'marker,counter,alloc');
  assert.match(named, /^Markers +none\n\nCounters +1,[^]*resident memory/m);
  assert.match(named, /^Allocated +not watched[^]*--trace alloc/);
});

test('a label or a state that nothing has is an error that says what there is', () => {
  for (const [options, message] of [
    ['--label tenant=a', /no label matches 'tenant=a'.*has none/],
    ['--by label:tenant', /no label matches 'tenant'/],
    ['--state asleep', /no state matches 'asleep'.*running, runnable or blocked/],
  ]) {
    const { status, stderr } = box.jitsight(['report', ...words(options)]);
    assert.equal(status, 1, options);
    assert.match(stderr, message);
  }
});

test('two attaches to one process lie on one timeline, in either order', async (t) => {
  const own = sandbox(t);
  const target = own.start([tasks, ...words('say ready first 100')]);
  await target.printed(/ready/);
  const [early, late] = ['early', 'late'].map((name) => {
    own.attach(target.pid, words('--duration 200ms'));
    fs.renameSync(own.path('profile.jitsight'), own.path(name));
    return own.profile(name);
  });
  const [first, second] = [early.json(), late.json()];
  const gap = (second.header.start_unix_ms - first.header.start_unix_ms) * 1e6;
  for (const { header, thread } of [early.json(late.file), late.json(early.file)]) {
    assert.equal(header.start_unix_ms, first.header.start_unix_ms);
    assertAtLeast(header.duration_ns, gap + second.header.duration_ns - 1e8);
    assert.deepEqual(
      thread.threads.map(({ samples }) => samples),
      [first.sample.total + second.sample.total],
    );
  }
});

test('a reader that has gone ends each command quietly', () => {
  // The pipe's only reader ends before the command starts.
  const script = 'trap "" PIPE; exec > >(:); wait $!; exec "$@"';
  for (const command of ['report', 'report --format json', 'export --to folded', 'dump']) {
    const run = box.jitsight(words(command), { wrapper: ['bash', '-c', script, '-'] });
    assert.deepEqual([run.status, run.stderr], [0, ''], command);
  }
});

test('dump prints one line for each sample', () => {
  assert.equal(profile.read('dump').match(/^sample\b/gim).length, profile.stacks().total);
});

test('--help lists the commands, and each has examples', () => {
  const overview = box.jitsight(['--help']).stdout;
  for (const command of COMMANDS) {
    assert.match(overview, new RegExp(`\\b${command}\\b`));
    const { status, stdout } = box.jitsight([command, '--help']);
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`Examples[^]*jitsight ${command}`, 'i'));
  }
  assert.match(box.jitsight(['--version']).stdout, /^jitsight \d+\.\d+\.\d+\n$/);
});

test('doctor names the settings that matter, and looks at a process', async () => {
  const machine = box.jitsight(['doctor']);
  assert.equal(machine.status, 0, machine.stdout + machine.stderr);
  assert.match(machine.stdout, /perf_event_paranoid/);
  const target = box.start([tasks, ...words('say ready wait')]);
  await target.printed(/ready/);
  const { status, stdout } = box.jitsight(['doctor', '-p', `${target.pid}`]);
  assert.equal(status, 0, stdout);
  assert.match(stdout, new RegExp(`${target.pid}`));
});
