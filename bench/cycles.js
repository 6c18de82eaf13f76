// A hundred attach-and-leave cycles on each VM: the system test of that name, at greater length.
'use strict';

const { spawnSync } = require('node:child_process');
const path = require('node:path');

const CYCLES = '100';

/** @returns {boolean} Whether every VM came through unharmed. */
function measureCycles() {
  const test = path.join(__dirname, '../tests/system/cycles.test.js');
  const { status } = spawnSync(process.execPath, ['--test-reporter=spec', test], {
    stdio: 'inherit',
    env: { ...process.env, JITSIGHT_CYCLES: CYCLES },
  });
  return status === 0;
}

module.exports = { measureCycles };
