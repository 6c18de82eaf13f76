// C# programs for Mono.
'use strict';

const fs = require('node:fs');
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

// The same by .NET's compiler, with a portable .pdb.
function buildMonoWithPdb(dotnet, name) {
  const file = `${path.parse(name).name}.exe`;
  const sdks = path.join(path.dirname(dotnet.path), 'sdk');
  const compiler = path.join(sdks, fs.readdirSync(sdks).sort().at(-1), 'Roslyn/bincore/csc.dll');
  const options = ['-debug:portable', '-optimize', '-reference:/usr/lib/mono/4.5/mscorlib.dll'];
  const compile = (folder) =>
    runTool(dotnet.path, [compiler, ...options, `-out:${path.join(folder, file)}`, program(name)], {
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    });
  return path.join(buildCached(name, [compiler, options], compile), file);
}

module.exports = { buildMono, buildMonoWithPdb };
