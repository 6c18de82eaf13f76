// A temporary folder that any user may read, since the checkout may not be one. It holds the
// installed product and the programs, and lasts as long as one test file.
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const SOURCE = path.resolve(__dirname, '../../..');
const BUILD = path.resolve(process.env.JITSIGHT_BUILD ?? path.join(SOURCE, 'build'));

const IS_SANITIZED = /^JITSIGHT_SANITIZE:BOOL=ON$/m.test(
  fs.readFileSync(path.join(BUILD, 'CMakeCache.txt'), 'utf8'),
);

process.umask(0o022);
const STAGE = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'jitsight-test-')));
fs.chmodSync(STAGE, 0o755);
process.on('exit', () => fs.rmSync(STAGE, { recursive: true, force: true }));

// The installed program. Its tree has been moved, so every test also proves that it relocates.
function jitsightPath() {
  const moved = path.join(STAGE, 'product');
  if (!fs.existsSync(moved)) {
    const prefix = path.join(STAGE, 'prefix');
    execFileSync('cmake', ['--install', BUILD, '--prefix', prefix]);
    fs.renameSync(prefix, moved);
  }
  return path.join(moved, 'bin/jitsight');
}

module.exports = { BUILD, IS_SANITIZED, SOURCE, STAGE, jitsightPath };
