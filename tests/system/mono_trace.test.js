// --trace on Mono. The programs' first lines give their known numbers.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { buildMono, program, sandbox, vm, waitUntil } = require('./harness');

const mono = vm('mono');
const OPTIONS = { skip: mono.skip };
const EVERYTHING = ['--trace', 'alloc=all,exception,monitor,call,heapshot'];
const ROUNDS = 300;

const command = (name, ...args) => [mono.path, buildMono(name), ...args];
const sections = (profile, ...options) =>
  profile.json('--verbose', '--sections', 'alloc,exception,monitor,call,heapshot', ...options);
const named = (rows, name) => rows.find((row) => row.name === name) ?? assert.fail(`no ${name}`);
const countAndBytes = (rows, name) => [named(rows, name).count, named(rows, name).bytes];
const holdersOf = (shot, name) =>
  Object.fromEntries(named(shot.types, name).holders.map((row) => [row.name, row.references]));

// From each stack, with the class's name left out, to its count.
function waysTo(profile, event, type, owner) {
  const { rows } = profile.stacks('--event', event, '--label', `type=${type}`);
  const short = (frames) => frames.map((frame) => frame.replace(`${owner}.`, '')).join(' ');
  return Object.fromEntries(rows.map(({ frames, count }) => [short(frames), count]));
}

function lineOf(comment) {
  const lines = fs.readFileSync(program('KnownCounts.cs'), 'utf8').split('\n');
  return lines.findIndex((line) => line.endsWith(`// the line of ${comment}`)) + 1;
}

// The numbers that a pattern finds in one section of mprof-report, on a run of the log profiler.
function logProfilerReport(box) {
  const log = '--profile=log:alloc,calls,exception,monitor,heapshot,output=known.mlpd';
  assert.equal(box.run([mono.path, log, buildMono('KnownCounts.cs')]).status, 0);
  return (section, pattern) => {
    const { stdout } = box.run(['mprof-report', '--verbose', `--reports=${section}`, 'known.mlpd']);
    const match = stdout.match(pattern) ?? assert.fail(`no ${pattern} in ${stdout}`);
    return match.slice(1).map(Number);
  };
}

test('a program with known numbers gets exactly those', OPTIONS, async (t) => {
  const box = sandbox(t);
  const profile = box.record(command('KnownCounts.cs'), { options: EVERYTHING });
  assert.equal(profile.run.stdout, '610 50 True\n');
  const { alloc, exception, monitor, call, heapshot } = sections(profile);
  const theirs = logProfilerReport(box);
  const ways = (event, type) => waysTo(profile, event, type, 'KnownCounts');

  await t.test('allocations', () => {
    const known = { Small: [30000, 24], 'Big[]': [200, 4032], Node: [1500, 32], Leaf: [1000, 24] };
    for (const [type, [count, size]] of Object.entries(known)) {
      assert.deepEqual(countAndBytes(alloc.types, type), [count, count * size]);
      const row = new RegExp(`(\\d+) +(\\d+) +\\d+ ${type.replace('[]', '\\[\\]')}$`, 'm');
      assert.deepEqual(theirs('alloc', row), [count * size, count]);
    }
    assert.deepEqual(ways('alloc', 'Small'), {
      'Main First MakeSmall': 20000,
      'Main Second MakeSmall': 10000,
    });
  });

  await t.test('throws', () => {
    assert.deepEqual(ways('exception', 'KnownException'), {
      'Main ThrowIndirectly Relay Thrower': 50,
      'Main ThrowDirectly Thrower': 20,
    });
    assert.deepEqual(theirs('exception', /Throws: (\d+)/), [exception.count]);
  });

  await t.test('contended locks', () => {
    assert.equal(named(monitor.types, 'Gate').count, 5);
    assert(named(monitor.types, 'Gate').wait_ns > 0);
    // Its locks have no type, and Mono may wait for one of its own too.
    assert.deepEqual(theirs('monitor', /Lock object \S+: (5) contentions/), [5]);
  });

  await t.test('calls, and their callers after an exception', () => {
    const known = { MakeSmall: 30000, Thrower: 70, Relay: 50, Cleanup: 50, Fibonacci: 1973 };
    for (const [name, calls] of Object.entries(known)) {
      assert.equal(named(call.functions, `KnownCounts.${name}`).calls, calls);
      assert.deepEqual(theirs('call', new RegExp(`(\\d+) KnownCounts:${name} `)), [calls]);
    }
    const way = ['Main', 'ThrowIndirectly', 'Relay', 'Cleanup'];
    assert.deepEqual(profile.stacks('--event', 'call').endingIn('KnownCounts.Cleanup').rows, [
      { frames: way.map((name) => `KnownCounts.${name}`), count: 50 },
    ]);
    const main = named(call.functions, 'KnownCounts.Main');
    assert(main.self_ns > 0 && main.total_ns > named(call.functions, 'KnownCounts.First').total_ns);
    // This one is precompiled in mscorlib.
    assert.equal(named(call.functions, 'System.GC.Collect').calls, 1);
  });

  await t.test('live objects, and what holds them', () => {
    assert.deepEqual(
      heapshot.shots.map((shot) => shot.reason),
      ['major collection', 'exit'],
    );
    for (const [type, bytes] of Object.entries({ Node: 32000, Leaf: 24000 })) {
      assert.deepEqual(countAndBytes(heapshot.types, type), [1000, bytes]);
      const row = new RegExp(`(\\d+) +(\\d+) +\\d+ ${type}\\b`);
      assert.deepEqual(theirs('heapshot', row), [bytes, 1000]);
    }
    assert.equal(holdersOf(heapshot, 'Node').Node, 999);
    assert.equal(holdersOf(heapshot, 'Node')['[static fields of KnownCounts]'], 1);
    assert.equal(holdersOf(heapshot, 'Leaf').Node, 1000);
  });

  await t.test('lines', () => {
    const byLine = sections(profile, '--by', 'line');
    const siteOf = (section, type) => byLine[section].sites.find((site) => site.type === type);
    assert.match(siteOf('alloc', 'Small').file, /KnownCounts\.cs$/);
    assert.equal(siteOf('alloc', 'Small').line, lineOf('Small'));
    assert.match(siteOf('alloc', 'Small').callers[0], new RegExp(`:${lineOf("First's call")}\\b`));
    assert.equal(siteOf('exception', 'KnownException').line, lineOf('the throw'));
    assert.equal(siteOf('monitor', 'Gate').line, lineOf('the lock'));
  });
});

test('sampled allocations are estimated without bias, small and large', OPTIONS, (t) => {
  const interval = 1024;
  const options = ['--trace', `alloc=${interval}`];
  const { alloc } = sections(sandbox(t).record(command('KnownCounts.cs'), { options }));
  assert(alloc.sampled);
  for (const [type, count, size] of [
    ['Small', 30000, 24],
    ['Big[]', 200, 4032],
  ]) {
    const chance = -Math.expm1(-size / interval);
    const error = Math.sqrt((1 - chance) / (chance * count));
    const [counted, bytes] = countAndBytes(alloc.types, type);
    assert(Math.abs(bytes / (count * size) - 1) < 6 * error, `${bytes} bytes of ${type}`);
    // Rounding each sample's weight adds to the error of the count.
    assert(Math.abs(counted / count - 1) < 8 * error, `${counted} of ${type}`);
  }
});

test('stacks are right through frames of every kind, or say that they are cut', OPTIONS, (t) => {
  const options = ['--trace', 'alloc=all,exception'];
  const profile = sandbox(t).record(command('OddStacks.cs'), { options });
  const reflect =
    'System.Reflection.MethodBase.Invoke System.Reflection.RuntimeMethodInfo.Invoke Reflect';
  const known = {
    Left: 'LeftTwin Shared Make',
    Right: 'RightTwin Shared Make',
    AfterStackalloc: 'Stackalloc',
    InFinally: 'Finally',
    Reflected: reflect,
    WhileUnwinding: `${reflect} Catch Unwind`,
    CalledBack: 'Sort Compare',
    'Box<System.String>': 'Generic',
    Emitted: 'TailTarget',
  };
  const ways = (event, type) => waysTo(profile, event, type, 'OddStacks');
  for (const [type, way] of Object.entries(known)) {
    assert.deepEqual(ways('alloc', type), { [`Main Round ${way}`]: ROUNDS });
  }
  assert.match(Object.keys(ways('alloc', 'Deep')).join(), /^\[truncated\]( Descend)+$/);
  assert.deepEqual(ways('exception', 'System.NullReferenceException'), {
    [`Main Round ${reflect} Catch Unwind Fault`]: ROUNDS,
  });
  // What Mono allocates for a fault must not be charged to the last call of native code.
  assert.deepEqual(Object.keys(ways('alloc', 'System.NullReferenceException')), [
    '[unknown: no stack]',
  ]);
  assert(profile.stacks('--event', 'alloc').endingIn(/MethodInfo\.Invoke$/).total < ROUNDS);
});

test('a pattern chooses the calls, and a tail call ends its caller', OPTIONS, (t) => {
  const options = ['--trace', 'call=/Tail(Caller|Target)$|\\.(Round|Make)$/'];
  const profile = sandbox(t).record(command('OddStacks.cs'), { options });
  const { rows } = profile.stacks('--event', 'call');
  assert.deepEqual(Object.fromEntries(rows.map((row) => [row.frames.join(' '), row.count])), {
    'OddStacks.EmitTailCaller': 3,
    'OddStacks.Round': ROUNDS,
    'OddStacks.Round OddStacks.Make': 2 * ROUNDS,
    'OddStacks.Round TailCaller': ROUNDS,
    'OddStacks.Round OddStacks.TailTarget': ROUNDS,
  });
});

for (const [suspend, ending, status] of [
  ['hybrid', 'exit', 7],
  ['preemptive', 'unhandled', 1],
]) {
  test(`counts stay exact under ${suspend} suspension, up to an ${ending} end`, OPTIONS, (t) => {
    const profile = sandbox(t).record(command('Churn.cs', ending), {
      options: ['--trace', 'alloc=all,exception,monitor,call=Churn.,heapshot'],
      env: { MONO_THREADS_SUSPEND: suspend },
      status,
    });
    const { alloc, exception, call, heapshot } = sections(profile);
    assert.equal(named(alloc.types, 'Cell').count, 100000);
    assert.equal(named(exception.types, 'System.InvalidOperationException').count, 100);
    assert.equal(named(call.functions, 'Churn.InDomain').calls, 2);
    assert.equal(named(call.functions, 'Churn.Spin').calls, 1, 'it was still running');
    assert(heapshot.shots.length > 1);
    if (ending === 'exit') assert.equal(holdersOf(heapshot, 'Cell')['Cell[]'], 20000);
    else assert.equal(named(exception.types, 'LastWords').count, 1);
  });
}

const recordWaiting = (options) => ['record', ...options, '--', ...command('OddStacks.cs', 'wait')];

test('--gc-first and control heapshot need no --trace', OPTIONS, async (t) => {
  const box = sandbox(t);
  const recorder = box.startJitsight(recordWaiting(['--gc-first', '--delay', '1s']));
  await recorder.printed(/^ready/m);
  await waitUntil(() => box.hasRecording() && box.profile().json().gc.count > 0);
  const control = box.jitsight(['control', 'heapshot', '-p', `${recorder.pid}`]);
  assert.equal(control.status, 0, control.stderr);
  recorder.stdin.end();
  assert.equal((await recorder.finished()).status, 0);
  const profile = box.profile();
  assert.deepEqual(profile.problems(/--gc-first/), []);
  const { heapshot } = sections(profile);
  assert.equal(heapshot.shots.length, 1);
  assert.equal(holdersOf(heapshot, 'Held')['Held[]'], 777);
});

test('control stop keeps the sums of the last moment', OPTIONS, async (t) => {
  const box = sandbox(t);
  const recorder = box.startJitsight(recordWaiting(['--trace', 'alloc=all']));
  await recorder.printed(/^ready/m);
  assert.equal(box.jitsight(['control', 'stop', '-p', `${recorder.pid}`]).status, 0);
  recorder.stdin.end();
  assert.equal((await recorder.finished()).status, 0);
  assert.equal(named(sections(box.profile()).alloc.types, 'Held').count, 777);
});

function hasOurThread(pid) {
  return fs.readdirSync(`/proc/${pid}/task`).some((tid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/task/${tid}/comm`, 'utf8') === 'jitsight\n';
    } catch {
      return false;
    }
  });
}

// The module's thread ends when it has taken back the callbacks.
test('after the recorder is killed, tracing stops and the program runs on', OPTIONS, async (t) => {
  const box = sandbox(t);
  // Node closes the input of a child that has died, so a shell stays between.
  const recorder = box.startJitsight(recordWaiting(EVERYTHING), {
    wrapper: ['sh', '-c', '"$@"; exec sleep 600 <&- >&- 2>&-', 'sh'],
  });
  const [, pid] = await recorder.printed(/^ready (\d+)$/m);
  assert(hasOurThread(pid));
  const [, parent] = fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/^PPid:\s+(\d+)/m);
  process.kill(Number(parent), 'SIGKILL');
  await waitUntil(() => !hasOurThread(pid));
  recorder.stdin.end();
  await recorder.printed(/^done$/m);
});
