// The programs of tests/programs, copied or compiled to where the tests' user can run them.
'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { BUILD, SOURCE, STAGE } = require('./stage');
const { vm } = require('./vms');

const C_FLAGS = [
  '-O2',
  '-g',
  '-fomit-frame-pointer',
  '-fno-optimize-sibling-calls',
  '-pthread',
  '-D_GNU_SOURCE',
  '-Wall',
  '-Wextra',
  '-Werror',
];

// Lets .NET start on a machine without ICU.
const DOTNET_OPTIONS = { 'System.Globalization.Invariant': true };

function digest(...parts) {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

function runTool(tool, args, env = {}) {
  const result = spawnSync(tool, args, { encoding: 'utf8', env: { ...process.env, ...env } });
  assert.equal(result.status, 0, `${tool}: ${result.error ?? result.stdout + result.stderr}`);
  return result.stdout;
}

// The path of a copy of tests/programs/NAME.
function program(name) {
  const folder = path.join(STAGE, 'programs');
  if (!fs.existsSync(folder)) {
    fs.cpSync(path.join(SOURCE, 'tests/programs'), folder, { recursive: true });
    runTool('chmod', ['-R', 'a+rX', folder]);
  }
  return path.join(folder, name);
}

// The line of a program that holds `text`, counted from 1.
function lineOf(name, text) {
  const lines = fs.readFileSync(program(name), 'utf8').split('\n');
  const index = lines.findIndex((line) => line.includes(text));
  assert(index >= 0, `${name} has no line with ${text}`);
  return index + 1;
}

// Compiles one or more C or C++ files, optimised and without frame pointers; `flags` come last.
function buildNative(sources, { flags = [], name } = {}) {
  const files = [sources].flat().map(program);
  const output = path.join(STAGE, digest(files, flags), name ?? path.parse(files[0]).name);
  if (!fs.existsSync(output)) {
    fs.mkdirSync(path.dirname(output), { recursive: true });
    const compiler = files[0].endsWith('.cpp') ? 'g++' : 'gcc';
    runTool(compiler, [...C_FLAGS, '-o', output, ...files, ...flags]);
  }
  return output;
}

function onlyEntry(folder) {
  return path.join(folder, fs.readdirSync(folder).sort().at(-1));
}

// Straight through the compiler: a project file would need NuGet, and takes far longer.
function compileCSharp(dotnet, source, output) {
  const root = path.dirname(dotnet.path);
  const runtime = onlyEntry(path.join(root, 'shared/Microsoft.NETCore.App'));
  const packs = path.join(root, 'packs/Microsoft.NETCore.App.Ref');
  // A bare runtime borrows the SDK's compiler, and stands in for its own reference assemblies.
  const references = fs.existsSync(packs) ? onlyEntry(path.join(onlyEntry(packs), 'ref')) : runtime;
  const sdk = vm('dotnet').path;
  runTool(
    sdk,
    [
      path.join(onlyEntry(path.join(path.dirname(sdk), 'sdk')), 'Roslyn/bincore/csc.dll'),
      '-nologo',
      '-optimize',
      '-unsafe',
      '-warnaserror',
      `-out:${output}`,
      source,
      ...fs
        .readdirSync(references)
        .filter((file) => file.endsWith('.dll'))
        .map((file) => `-reference:${path.join(references, file)}`),
    ],
    { DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1' },
  );
  const version = `${parseInt(path.basename(runtime))}.0.0`;
  const framework = { name: 'Microsoft.NETCore.App', version };
  fs.writeFileSync(
    output.replace(/dll$/, 'runtimeconfig.json'),
    JSON.stringify({ runtimeOptions: { framework, configProperties: DOTNET_OPTIONS } }),
  );
}

// A copy of the folder that `compile` fills, which the build folder keeps for as long as the
// program and `settings` stay the same.
function buildCached(name, settings, compile) {
  const key = digest(settings, name, fs.readFileSync(program(name), 'utf8'));
  const cached = path.join(BUILD, 'programs', key);
  const output = path.join(STAGE, key);
  if (!fs.existsSync(cached)) {
    const fresh = `${cached}.${process.pid}`;
    fs.mkdirSync(fresh, { recursive: true });
    compile(fresh);
    // Another test file may have been quicker.
    if (!fs.existsSync(cached)) fs.renameSync(fresh, cached);
  }
  if (!fs.existsSync(output)) fs.cpSync(cached, output, { recursive: true });
  return output;
}

// Compiles a C# file. Run [dotnet.path, RESULT].
function buildCSharp(dotnet, name) {
  const file = `${path.parse(name).name}.dll`;
  const compile = (folder) => compileCSharp(dotnet, program(name), path.join(folder, file));
  return path.join(buildCached(name, dotnet.path, compile), file);
}

module.exports = { buildCSharp, buildCached, buildNative, lineOf, program, runTool };
