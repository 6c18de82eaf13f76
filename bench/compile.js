// Builds the C programs of bench/programs.
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');

/**
 * @param {string} stage
 * @param {string} name
 * @param {string[]} flags
 * @returns {string} The program's path.
 */
function compile(stage, name, flags) {
  const output = path.join(stage, name);
  const source = path.join(__dirname, 'programs', `${name}.c`);
  execFileSync('cc', ['-O2', '-g', '-o', output, source, ...flags], { stdio: 'inherit' });
  return output;
}

module.exports = { compile };
