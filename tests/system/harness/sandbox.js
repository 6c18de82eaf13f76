// Where one test runs: a fresh working directory and TMPDIR, a bare environment, and an
// unprivileged user. A sanitizer's report from anything run here fails the test.
'use strict';

const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { Profile } = require('./profile');
const { STAGE, jitsightPath } = require('./stage');

const NOBODY = 65534;
const TIMEOUT_MS = 120_000;
const POLL_MS = 10;
const MAX_OUTPUT = 1 << 30;
const DEFAULT_FILE = 'profile.jitsight';

const isRoot = process.getuid() === 0;
const UNPRIVILEGED = isRoot ? { uid: NOBODY, gid: NOBODY } : {};

// The options of a test that needs root: test(NAME, NEEDS_ROOT, ...).
const NEEDS_ROOT = { skip: !isRoot && 'needs root' };

const NEEDS_NAMESPACES = {
  skip:
    spawnSync('unshare', ['--map-root-user', '--mount', 'true'], UNPRIVILEGED).status !== 0 &&
    'needs user namespaces',
};

// words('first 0.5') is ['first', '0.5'].
function words(text) {
  return text.split(' ').filter(Boolean);
}

async function waitUntil(condition, what = condition) {
  for (const deadline = Date.now() + TIMEOUT_MS; !condition(); await sleep(POLL_MS)) {
    assert(Date.now() < deadline, `gave up waiting for ${what}`);
  }
}

// A command in the background, in a process group of its own. Its output so far is in `stdout`.
class Job {
  stdout = '';
  stderr = '';
  ended = false;

  constructor(child, check) {
    this.pid = child.pid;
    this.stdin = child.stdin;
    child.stdout.setEncoding('utf8').on('data', (text) => {
      this.stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text) => {
      this.stderr += text;
    });
    this.closed = once(child, 'close').finally(() => {
      this.ended = true;
    });
    this.check = check;
  }

  // The match, once standard output has one.
  async printed(pattern) {
    await waitUntil(() => this.ended || pattern.test(this.stdout), pattern);
    return this.stdout.match(pattern) ?? assert.fail(`ended without ${pattern}: ${this.stderr}`);
  }

  signal(name) {
    process.kill(this.pid, name);
  }

  // As a terminal does.
  signalGroup(name) {
    process.kill(-this.pid, name);
  }

  async finished() {
    await waitUntil(() => this.ended, `the end of process ${this.pid}`);
    const [status, signal] = await this.closed;
    return this.check({ status, signal, stdout: this.stdout, stderr: this.stderr });
  }

  async abort() {
    try {
      if (!this.ended) this.signalGroup('SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
    await Promise.race([this.closed, sleep(1000, null, { ref: false })]);
  }
}

// Commands are arrays. Their options are spawn's (`env` adds; `input`, `cwd`), and `root: true`.
class Sandbox {
  #jobs = [];

  constructor() {
    this.home = fs.mkdtempSync(path.join(STAGE, 'box-'));
    fs.chmodSync(this.home, 0o755);
    [this.dir, this.tmp, this.reports] = ['work', 'tmp', 'reports'].map((name) => {
      const folder = path.join(this.home, name);
      fs.mkdirSync(folder);
      return this.own(folder);
    });
  }

  // Gives a file to the tests' user.
  own(file) {
    if (isRoot) fs.chownSync(file, NOBODY, NOBODY);
    return file;
  }

  path(name) {
    return path.resolve(this.dir, name);
  }

  write(name, contents, mode = 0o644) {
    fs.writeFileSync(this.path(name), contents, { mode });
    return this.own(this.path(name));
  }

  // What is in the working directory and in TMPDIR.
  files() {
    return [
      ...fs.readdirSync(this.dir),
      ...fs.readdirSync(this.tmp).map((name) => `tmp/${name}`),
    ].sort();
  }

  #spawnOptions({ env, root, ...rest }) {
    const log = `log_path=${this.reports}/report`;
    return {
      cwd: this.dir,
      ...(!root && UNPRIVILEGED),
      env: {
        PATH: '/usr/bin:/bin',
        LANG: 'C.UTF-8',
        HOME: this.home,
        TMPDIR: this.tmp,
        ASAN_OPTIONS: log,
        UBSAN_OPTIONS: `${log}:print_stacktrace=1`,
        ...env,
      },
      ...rest,
    };
  }

  #check(result) {
    assert.ifError(result.error);
    const reports = fs
      .readdirSync(this.reports)
      .map((name) => fs.readFileSync(path.join(this.reports, name), 'utf8'));
    assert(reports.length === 0, `a sanitizer reported:\n${reports.join('\n')}`);
    // Beside ASan, gcc's UBSan ignores log_path.
    assert.doesNotMatch(result.stderr, /: runtime error: |Sanitizer/);
    return result;
  }

  // Gives { status, signal, stdout, stderr, pid }.
  run([command, ...args], options = {}) {
    return this.#check(
      spawnSync(command, args, {
        encoding: 'utf8',
        timeout: TIMEOUT_MS,
        killSignal: 'SIGKILL',
        maxBuffer: MAX_OUTPUT,
        ...this.#spawnOptions(options),
      }),
    );
  }

  start([command, ...args], options = {}) {
    const child = spawn(command, args, { detached: true, ...this.#spawnOptions(options) });
    const job = new Job(child, (result) => this.#check(result));
    this.#jobs.push(job);
    return job;
  }

  // `wrapper` is a command that runs jitsight, such as ['prlimit', '--memlock=0'].
  jitsight(args, { wrapper = [], ...options } = {}) {
    return this.run([...wrapper, jitsightPath(), ...args], options);
  }

  startJitsight(args, { wrapper = [], ...options } = {}) {
    return this.start([...wrapper, jitsightPath(), ...args], options);
  }

  // Records a command, which must exit with `status`. `options` are those of `jitsight record`.
  record(command, { options = [], status = 0, ...rest } = {}) {
    const run = this.jitsight(['record', ...options, '--', ...command], rest);
    assert.equal(run.status, status, run.stderr);
    const output = options.indexOf('-o');
    return this.profile(output < 0 ? DEFAULT_FILE : options[output + 1], run);
  }

  // Records a running process. `options` must say when to stop.
  attach(pid, options) {
    const run = this.jitsight(['record', '-p', `${pid}`, ...options]);
    assert.equal(run.status, 0, run.stderr);
    return this.profile(DEFAULT_FILE, run);
  }

  // Records a job that prints "ready" and waits for a line, from then until its end.
  async attachWhenReady(job, options = []) {
    await job.printed(/^ready$/m);
    const recorder = this.startJitsight(['record', '-p', `${job.pid}`, ...options]);
    await waitUntil(() => recorder.ended || this.hasRecording());
    job.stdin.end('\n');
    const run = await recorder.finished();
    assert.equal(run.status, 0, run.stderr);
    const { status, stderr } = await job.finished();
    assert.equal(status, 0, stderr);
    return this.profile(DEFAULT_FILE, run);
  }

  // True once a recorder in the background has begun to sample.
  hasRecording() {
    return (
      fs.existsSync(this.path(DEFAULT_FILE)) && /^thread\b/im.test(this.jitsight(['dump']).stdout)
    );
  }

  // Opens a recording that is there already.
  profile(file = DEFAULT_FILE, run = null) {
    return new Profile(this, this.own(this.path(file)), run);
  }

  async close() {
    await Promise.all(this.#jobs.map((job) => job.abort()));
    for (const folder of [this.home, this.dir]) fs.chmodSync(folder, 0o755);
    fs.rmSync(this.home, { recursive: true, force: true });
  }
}

// A sandbox that lasts as long as the test `t`.
function sandbox(t) {
  const box = new Sandbox();
  t.after(() => box.close());
  return box;
}

module.exports = { NEEDS_NAMESPACES, NEEDS_ROOT, NOBODY, isRoot, sandbox, waitUntil, words };
