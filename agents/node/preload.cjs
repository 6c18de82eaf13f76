// Node runs this first, in every thread and child process, because NODE_OPTIONS says so.
// Any release may, so it keeps to what Node 6 can parse.
'use strict';

const OURS_ALONE = /^--require[= ](?:"(?:[^"\\]|\\.)*|\S*)\/node\/preload\.cjs"?$/;
const FILE_OPTION = /^--(env-file(?:-if-exists)?|experimental-(?:default-)?config-file)(?:=([^]*))?$/;
const SETS_OPTIONS = /^[ \t]*(?:export )?NODE_OPTIONS[ \t]*=[ \t]*["'`]?\s*-/m;
const DEFAULT_CONFIGURATION = 'node.config.json';

/**
 * A pipe is not opened: Node has emptied it, and another read could wait for ever.
 * @param {string} path
 * @param {boolean} isConfiguration
 */
function hasOptions(path, isConfiguration) {
  const fs = require('fs');
  try {
    if (!fs.statSync(path).isFile()) return false;
    const text = fs.readFileSync(path, 'utf8');
    return isConfiguration
      ? Object.keys(JSON.parse(text).nodeOptions || {}).length > 0
      : SETS_OPTIONS.test(text);
  } catch (_) {
    return false;
  }
}

/**
 * The file whose options Node has dropped, and would have taken had we not set NODE_OPTIONS.
 * Node looks for such files among the script's arguments too, up to a `--`.
 */
function findDroppedFile() {
  if (!OURS_ALONE.test(process.env.NODE_OPTIONS || '')) return undefined;
  const words = [...process.execArgv, ...process.argv];
  for (let index = 0; index < words.length && words[index] !== '--'; index++) {
    const [, option, value] = FILE_OPTION.exec(words[index]) || [];
    if (!option) continue;
    const isConfiguration = option.endsWith('config-file');
    const next = words[index + 1] || '';
    const isDefault = isConfiguration && !next.endsWith('.json');
    const path = value || (isDefault ? DEFAULT_CONFIGURATION : next);
    if (hasOptions(path, isConfiguration)) return path;
  }
  return undefined;
}

try {
  delete require.cache[__filename];
  if (process.env.JITSIGHT_CHANNEL) {
    process.dlopen({ exports: { dropped: findDroppedFile() } }, `${__dirname}/hook.node`);
  }
} catch (_) {
  // Addons may be forbidden. The program runs on, and the report says what is unnamed.
}

// Node's test runner leaves a script out of its coverage if its URL is not a file's.
//# sourceURL=jitsight:preload
