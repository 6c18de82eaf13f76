// Where perf events are denied, threads are sampled by stopping them, and must not notice.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const {
  assertAtLeast,
  assertAtMost,
  assertFailure,
  assertNear,
  buildNative,
  sandbox,
  vm,
  waitUntil,
  words,
} = require('./harness');

const deny = buildNative('deny.c');
const tasks = buildNative('tasks.c');
const undisturbed = buildNative('undisturbed.c');
const wrapper = [deny, '298'];
// The leak checker needs ptrace too.
const NO_PTRACE = { wrapper: [...wrapper, deny, '101'], env: { LSAN_OPTIONS: 'detect_leaks=0' } };
const OFTEN = ['-F', '5000'];

function record(t, command, options = [], rest = {}) {
  return sandbox(t).record(command, { wrapper, options, ...rest });
}

function stateOf(pid) {
  return fs.readFileSync(`/proc/${pid}/stat`, 'utf8').match(/\) (.)/)[1];
}

function assertSamples(profile, name, expected) {
  assertNear(profile.stacks().under(name).total, expected, expected * 0.15, profile.stacks());
}

test('the fallback is announced, and samples match CPU time', (t) => {
  const profile = record(t, [tasks, ...words('first 0.3 sleep 0.3 second 0.15')]);
  assert.match(profile.run.stderr, /^jitsight: a seccomp filter .* by stopping them/);
  assert.equal(profile.json().header.sampler, 'suspend');
  assert.equal(profile.problems(/by stopping them/).length, 1);
  assertSamples(profile, 'first', 300);
  assertSamples(profile, 'second', 150);
  assertAtMost(profile.stacks().under('rest').total, 3, profile.stacks());
});

test('with ptrace denied too, the error names the setting for each sampler', (t) => {
  const run = sandbox(t).jitsight(words('record -- echo ran'), NO_PTRACE);
  assertFailure(run, 125, /perf sampler: .*PERFMON.*suspend sampler: .*SYS_PTRACE/);
});

test('events that only perf has are refused', (t) => {
  const box = sandbox(t);
  const denied = box.jitsight(words('record -e page-faults -- echo ran'), { wrapper });
  assertFailure(denied, 125, /page-faults.*seccomp.*--event cpu/);
  const chosen = box.jitsight(words('record --sampler suspend -e cycles -- echo ran'));
  assertFailure(chosen, 125, /only perf events/);
});

test('doctor tells of both samplers', (t) => {
  const { status, stdout } = sandbox(t).jitsight(['doctor'], { wrapper });
  assert.equal(status, 0, stdout);
  assert.match(stdout, /limited +perf events.*seccomp[^]*ok +suspend sampler/);
});

for (const bits of [64, 32]) {
  test(`${bits} bits: no wait fails or ends early, no read is short, no signal is lost`, (t) => {
    const program = buildNative('undisturbed.c', { flags: [`-m${bits}`] });
    const steps = words('epoll 0.15 sigwait 0.08 socket 0.02 read 0.2 signals 0.2');
    const profile = record(t, [program, ...steps], OFTEN);
    assertAtLeast(profile.stacks().under('epolls').total, 300, profile.stacks());
    assertAtLeast(profile.stacks().under('own_signals').total, 300, profile.stacks());
  });
}

test('the time of work between sleeps goes to the work', (t) => {
  const stacks = record(t, [undisturbed, 'bursts', '0.5']).stacks();
  assertAtLeast(stacks.under(/_part$/).total, 350, stacks);
  assertAtMost(stacks.shareOf(stacks.under(/sleep/)), 10, stacks);
});

test('threads, children and execs are followed, beside idle threads', (t) => {
  const steps = `fork thread worker 0.2 first 0.1 sleep 0.6 exec ${undisturbed} idle 300 work 0.2`;
  const profile = record(t, [tasks, ...words(steps)]);
  assertSamples(profile, 'work', 200);
  assertAtLeast(profile.stacks().under('first').total, 70, profile.stacks());
  assertAtLeast(profile.stacks('--thread', 'worker').under('in_thread').total, 50);
  assertAtLeast(profile.stacks().shareOf(profile.stacks().named()), 99, profile.stacks());
});

test('the exit status arrives, also from a program that dies while it is busy', (t) => {
  const busy = 'i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done';
  record(t, ['true']);
  record(t, ['sh', '-c', `${busy}; exit 42`], OFTEN, { status: 42 });
  record(t, ['sh', '-c', '(sleep 0.1; kill -KILL $$) & while :; do :; done'], OFTEN, {
    status: 128 + 9,
  });
});

test('a hidden or debugged process is skipped with a note, and runs on', (t) => {
  const hidden = record(t, [undisturbed, ...words('work 0.05 hide work 0.1')]);
  assert.equal(hidden.problems(/not dumpable/).length, 1);
  const debugged = record(t, [undisturbed, ...words('debug work 0.1')]);
  assert.equal(debugged.problems(/already traced/).length, 1);
  assertAtLeast(debugged.json().quality.lost, 50);
});

test('SIGSTOP and SIGCONT pass through, and the recorder follows Ctrl-Z', async (t) => {
  const box = sandbox(t);
  const command = [undisturbed, ...words('say ready until-input')];
  const recorder = box.startJitsight(['record', ...OFTEN, '--', ...command], { wrapper });
  const pid = Number((await recorder.printed(/ready (\d+)/))[1]);
  for (let round = 0; round < 20; round++) {
    process.kill(pid, 'SIGSTOP');
    await waitUntil(() => stateOf(pid) === 'T');
    process.kill(pid, 'SIGCONT');
    await waitUntil(() => stateOf(pid) === 'R');
  }
  recorder.stdin.end('\n');
  assert.equal((await recorder.finished()).status, 0, recorder.stderr);

  // The kernel heeds SIGTSTP only in a group that has a shell to continue it.
  const script = 'set -m; "$@" & sleep 0.3; kill -TSTP %1; wait %1; echo stopped $?; bg; wait %1';
  const shell = box.jitsight(['record', '-q', ...OFTEN, '--', undisturbed, 'work', '0.6'], {
    wrapper: ['bash', '-c', script, 'bash', ...wrapper],
  });
  assert.match(shell.stdout, /stopped 148/);
  assert.equal(shell.status, 0, shell.stderr);
});

test('whenever the recorder is killed, the program runs on with all its signals', async (t) => {
  const box = sandbox(t);
  for (let round = 0; round < 12; round++) {
    const command = [undisturbed, ...words('say ready until-input say done')];
    const recorder = box.startJitsight(['record', ...OFTEN, '--', ...command], { wrapper });
    await recorder.printed(/ready/);
    await sleep(round * 3);
    recorder.signal('SIGKILL');
    recorder.stdin.end('\n');
    await recorder.printed(/done/);
  }
});

test('an attach samples a process, and leaves it untraced', async (t) => {
  const box = sandbox(t);
  const job = box.start([undisturbed, ...words('say ready until-input')]);
  await job.printed(/ready/);
  const run = box.jitsight(words(`record -p ${job.pid} --duration 500ms`), { wrapper });
  if (/ptrace_scope/.test(run.stderr)) return t.skip('Yama denies an attach');
  assert.equal(run.status, 0, run.stderr);
  assertAtLeast(box.profile().share('main', 'work_until_input'), 95);
  assert.match(fs.readFileSync(`/proc/${job.pid}/status`, 'utf8'), /TracerPid:\t0\n/);
  job.stdin.end('\n');
  assert.equal((await job.finished()).status, 0, job.stderr);
});

const python = vm('python3.12');
test("CPython's brief forks leave no perf map", { skip: python.skip }, (t) => {
  const script = `import os
for _ in range(30):
    pid = os.fork()
    if not pid:
        (lambda: os._exit(0))()
    os.waitpid(pid, 0)
    print(pid)
print(os.getpid())`;
  // It gets trampolines only where the command does not show it.
  const profile = record(t, ['sh', '-c', 'exec "$VM" -c "$0"', script], [], {
    env: { VM: python.path },
  });
  assert.equal(profile.problems(/trampolines, which name/).length, 1);
  const pids = words(profile.run.stdout.replaceAll('\n', ' '));
  assert.deepEqual(
    pids.filter((pid) => fs.existsSync(`/tmp/perf-${pid}.map`)),
    [],
  );
});
