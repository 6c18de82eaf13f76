// Runs a tool as an unprivileged user, and watches what it costs through /proc.
'use strict';

const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');

const NOBODY = 65534;
const POLL_MS = 4;
const JVM_JITDUMP = /^\.debug\/jit\/.*\.dump$/;
const USER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : null;

/**
 * @typedef {object} Cost Of the tool's own process, without its children.
 * @property {number} cpuNanoseconds
 * @property {number} peakBytes
 */

/** @param {string} file Gives '' for one that has gone. */
function readIfThere(file) {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** @param {number} pid */
function threadsOf(pid) {
  try {
    return fs.readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

/** A working directory, and the commands that run in it. */
class Workplace {
  /** When the profiled program ended, by `performance.now()`. */
  programEnd = NaN;

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
    this.pidFile = `${folder}/program.pid`;
    fs.mkdirSync(folder);
    if (USER) fs.chownSync(folder, USER.uid, USER.gid);
    this.options = { ...USER, cwd: folder, env: { PATH: process.env.PATH, HOME: folder } };
  }

  /**
   * The same command, but it tells its pid, so that its end can be seen.
   * @param {string[]} command
   */
  watched(command) {
    return ['sh', '-c', `echo $$ >${this.pidFile}; exec "$@"`, 'sh', ...command];
  }

  #noteProgramEnd() {
    const pid = readIfThere(this.pidFile).trim();
    if (!pid || !Number.isNaN(this.programEnd)) return;
    if (!/^State:\s+[^ZX\s]/m.test(readIfThere(`/proc/${pid}/status`))) {
      this.programEnd = performance.now();
    }
  }

  /**
   * @param {string[]} command
   * @param {Record<string, string>} environment
   * @returns {Promise<Cost>}
   */
  async measure([tool, ...args], environment = {}) {
    const env = { ...this.options.env, ...environment };
    const child = spawn(tool, args, { ...this.options, env, stdio: ['ignore', 'ignore', 'pipe'] });
    const pid = child.pid ?? NaN;
    /** @type {Map<string, number>} */
    const cpuByThread = new Map();
    let peakBytes = 0;
    let messages = '';
    child.stderr.on('data', (text) => (messages += text));
    const poll = setInterval(() => {
      this.#noteProgramEnd();
      const peak = readIfThere(`/proc/${pid}/status`).match(/^VmHWM:\s+(\d+)/m);
      peakBytes = Math.max(peakBytes, 1024 * Number(peak?.[1] ?? 0));
      for (const tid of threadsOf(pid)) {
        const cpu = parseInt(readIfThere(`/proc/${pid}/task/${tid}/schedstat`));
        if (cpu) cpuByThread.set(tid, cpu);
      }
    }, POLL_MS);
    const [status] = await once(child, 'close').finally(() => clearInterval(poll));
    this.#noteProgramEnd();
    if (status !== 0) throw new Error(`${tool} ${args[0]} failed (${status}): ${messages}`);
    return { cpuNanoseconds: [...cpuByThread.values()].reduce((a, b) => a + b, 0), peakBytes };
  }

  /** @param {string[]} command */
  output([tool, ...args]) {
    const result = spawnSync(tool, args, { ...this.options, encoding: 'utf8', maxBuffer: 2 ** 29 });
    if (result.status !== 0) throw result.error ?? new Error(`${tool}: ${result.stderr}`);
    return result.stdout;
  }

  /** The perf map that the program may have written. */
  get perfMap() {
    return `/tmp/perf-${readIfThere(this.pidFile).trim()}.map`;
  }

  /** What the run has left: the files in the directory, and a perf map. */
  bytesOnDisk() {
    const names = fs
      .readdirSync(this.folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => !name.includes('/') || JVM_JITDUMP.test(name));
    return [...names.map((name) => `${this.folder}/${name}`), this.perfMap]
      .map((file) => fs.statSync(file, { throwIfNoEntry: false }))
      .reduce((sum, status) => sum + (status?.isFile() ? status.size : 0), 0);
  }

  remove() {
    fs.rmSync(this.perfMap, { force: true });
    fs.rmSync(this.folder, { recursive: true });
  }
}

module.exports = { Workplace };
