// What the tests of several VMs ask of a recording.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { assertAtLeast, assertNear } = require('./assertions');

const SHARES = [50, 30, 20];
const TOLERANCE = 3;
const LEAST_SPLIT_SAMPLES = 4445;
const LEAST_REAL_SAMPLES = 500;

// In SPLIT_SECONDS they give 8,000 samples, with which the tolerance is five standard errors.
const SPLIT_OPTIONS = ['-F', '4999', '--sampler', 'perf', '--stack-size', '8K'];
const SPLIT_SECONDS = '1.6';

// `part(50)` is the pattern of the function that takes 50 percent of the three's time.
function assertSplit(all, part) {
  const parts = SHARES.map((share) => all.under(part(share)));
  const total = parts.reduce((sum, stacks) => sum + stacks.total, 0);
  assertAtLeast(total, LEAST_SPLIT_SAMPLES, all);
  for (const [index, stacks] of parts.entries()) {
    assertNear((100 * stacks.total) / total, SHARES[index], TOLERANCE, all);
    assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks);
  }
}

function assertNamedAndComplete(profile, { named = 99 } = {}) {
  const all = profile.stacks();
  assertAtLeast(all.total, LEAST_REAL_SAMPLES, all);
  const problems = JSON.stringify(profile.json().quality.problems);
  assertAtLeast(all.shareOf(all.named()), named, problems);
  assertAtLeast(all.shareOf(all.complete()), 95, problems);
}

// Attaches for a moment to a command that prints "ready", and sees that it lives on.
async function attachBriefly(box, command) {
  const job = box.start(command);
  await job.printed(/^ready$/m);
  const profile = box.attach(job.pid, ['--duration', '600ms', '-F', '2999']);
  assert(!job.ended, job.stderr);
  await job.abort();
  return profile;
}

// The perf maps and jitdumps that the recorded processes wrote, and that are still there.
function filesLeftInTmp(profile) {
  const start = fs.statSync(profile.box.home).mtimeMs;
  const pids = [...profile.read('dump').matchAll(/^process .*?\bpid=(\d+)/gm)];
  assert(pids.length > 0);
  return pids
    .flatMap(([, pid]) => [`/tmp/perf-${pid}.map`, `/tmp/jit-${pid}.dump`])
    .filter((file) => fs.existsSync(file) && fs.statSync(file).mtimeMs >= start);
}

module.exports = {
  SPLIT_OPTIONS,
  SPLIT_SECONDS,
  assertNamedAndComplete,
  assertSplit,
  attachBriefly,
  filesLeftInTmp,
};
