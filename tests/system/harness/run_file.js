// run_file.js FILE: runs one file of tests, and then those that failed again. They judge samples of
// real VMs on a shared machine. A sanitizer's report, or a crash of the file, is final.
'use strict';

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const TRIES = 3;

// Gives the failed tests as [{ name, isFinal }], or null if the file itself broke.
function runOnce(file, names, log) {
  const escape = (name) => name.replace(/[^\w ]/g, '\\$&');
  const { status } = spawnSync(process.execPath, [
    '--test-reporter=spec', '--test-reporter-destination=stdout',
    `--test-reporter=${path.join(__dirname, 'failure_reporter.js')}`,
    `--test-reporter-destination=${log}`,
    ...names.map((name) => `--test-name-pattern=^${escape(name)}$`),
    file,
  ], { stdio: 'inherit' });
  const results = fs.readFileSync(log, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  const failures = results.filter((result) => !result.passed);
  const ranAll = names.every((name) => results.some((result) => result.name === name));
  return ranAll && (status === 0) === (failures.length === 0) ? failures : null;
}

function passes(file, log) {
  let names = [];
  for (let left = TRIES; left > 0; left--) {
    const failures = runOnce(file, names, log);
    if (!failures || failures.some((failure) => failure.isFinal)) return false;
    if (failures.length === 0) return true;
    names = failures.map((failure) => failure.name);
  }
  return false;
}

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'jitsight-results-'));
try {
  process.exitCode = passes(process.argv[2], path.join(folder, 'results')) ? 0 : 1;
} finally {
  fs.rmSync(folder, { recursive: true });
}
