// C# programs for Mono.
'use strict';

const path = require('node:path');
const { buildCached, program, runTool } = require('./programs');

// Compiles a C# file with mcs, with its symbols in an .mdb. Run [vm('mono').path, RESULT].
function buildMono(name, { flags = [] } = {}) {
  const file = `${path.parse(name).name}.exe`;
  const options = ['-debug', '-optimize', '-unsafe', '-warnaserror', ...flags];
  const compile = (folder) =>
    runTool('mcs', [...options, `-out:${path.join(folder, file)}`, program(name)]);
  return path.join(buildCached(name, ['mcs', options], compile), file);
}

module.exports = { buildMono };
