// For tests that attach to programs which do not wait for the recorder.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { javaCommand, jdks } = require('./java');
const { buildCSharp, program } = require('./programs');
const { waitUntil } = require('./sandbox');
const { vm } = require('./vms');

const TICKS_A_SECOND = 100;

// With these, a JVM starts no threads later on.
const FIXED_THREADS = ['-XX:+UseSerialGC', '-XX:-UseDynamicNumberOfCompilerThreads'];

// The busy function of each `steady` program, and the only line that it should print.
const STEADY_FUNCTION = /steady_?round/i;
const STEADY_TERMS = Array.from({ length: 2000 }, (_, i) => (i * i) % 1009);
const STEADY_LINE = `sum ${STEADY_TERMS.reduce((sum, term) => sum + term)}`;

// The command of the `steady` program for a VM of scripts/vms.txt.
function steadyCommand(name) {
  const found = vm(name);
  if (name.startsWith('dotnet')) return [found.path, buildCSharp(found, 'Steady.cs')];
  if (name.startsWith('jdk')) {
    return javaCommand(jdks(Number(name.slice('jdk'.length)))[0], 'Steady', FIXED_THREADS);
  }
  return [found.path, program(name.startsWith('node') ? 'steady.js' : 'steady.py')];
}

// In user space, where it is always sampled.
function cpuSeconds(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
  return Number(stat.slice(stat.lastIndexOf(')')).split(' ')[12]) / TICKS_A_SECOND;
}

function onlyChildOf(pid) {
  return Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
}

// Waits until a process has used so much more CPU time.
async function letWork(pid, seconds) {
  const goal = cpuSeconds(pid) + seconds;
  await waitUntil(() => cpuSeconds(pid) >= goal, `work of process ${pid}`);
}

// Starts `record OPTIONS -o FILE`, and gives its job once it samples.
async function startAttach(box, options, file = 'profile.jitsight', spawning = {}) {
  fs.rmSync(box.path(file), { force: true });
  const recorder = box.startJitsight(['record', ...options, '-o', file], spawning);
  const samples = () =>
    fs.statSync(box.path(file), { throwIfNoEntry: false })?.size > 0 &&
    /^thread\b/im.test(box.jitsight(['dump', file]).stdout);
  await waitUntil(() => recorder.ended || samples());
  assert(!recorder.ended, recorder.stderr);
  return recorder;
}

// Ends it as Ctrl-C does, and gives the profile.
async function endAttach(box, recorder, file = 'profile.jitsight') {
  recorder.signalGroup('SIGINT');
  const run = await recorder.finished();
  assert.equal(run.status, 0, run.stderr);
  return box.profile(file, run);
}

// Records while process `pid` uses so much CPU time. `options` include -p.
async function attachWhileWorking(box, options, pid, seconds) {
  const recorder = await startAttach(box, options);
  await letWork(pid, seconds);
  return endAttach(box, recorder);
}

module.exports = {
  STEADY_FUNCTION,
  STEADY_LINE,
  attachWhileWorking,
  endAttach,
  letWork,
  onlyChildOf,
  startAttach,
  steadyCommand,
};
