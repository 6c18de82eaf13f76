// libjitsight as its users get it: from the installed tree, after that has been moved.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  STAGE,
  assertAtLeast,
  jitsightPath,
  program,
  runTool,
  sandbox,
  words,
} = require('./harness');

const PREFIX = path.resolve(jitsightPath(), '../..');
const SHARED_LIBRARY = path.join(PREFIX, 'lib/libjitsight.so');
const STRICT = '-O2 -g -Wall -Wextra -Wshadow -Wpedantic -Werror';
const KINDS = ['shared', 'static'];
const LANGUAGES = {
  C99: { compilers: ['gcc', 'clang'], flags: '-std=c99', file: 'user.c' },
  'C++11': { compilers: ['g++', 'clang++'], flags: '-std=c++11', file: 'user.cpp' },
};

const PROJECT = `
cmake_minimum_required(VERSION 3.20)
project(user C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
find_package(jitsight 0.1 REQUIRED)
foreach(file user.c user.cpp)
  foreach(kind shared static)
    add_executable(\${kind}-\${file} \${file})
    target_link_libraries(\${kind}-\${file} PRIVATE jitsight::\${kind})
  endforeach()
endforeach()
`;

const FOLDER = path.join(STAGE, 'user');
fs.mkdirSync(FOLDER);
fs.writeFileSync(path.join(FOLDER, 'CMakeLists.txt'), PROJECT);
for (const { file } of Object.values(LANGUAGES)) {
  fs.copyFileSync(program('api_user.c'), path.join(FOLDER, file));
}

function neededBy(file) {
  const entries = runTool('readelf', ['--dynamic', file]).matchAll(/\(NEEDED\).*\[(.*)\]/g);
  return [...entries].map((match) => match[1]);
}

function pkgConfig(options) {
  const env = { PKG_CONFIG_PATH: path.join(PREFIX, 'lib/pkgconfig') };
  return words(runTool('pkg-config', [...words(options), 'jitsight'], env).trim());
}

function linkFlags(kind) {
  return kind === 'shared'
    ? [...pkgConfig('--libs'), `-Wl,-rpath,${pkgConfig('--variable=libdir')}`]
    : ['-Wl,-Bstatic', ...pkgConfig('--libs --static'), '-Wl,-Bdynamic'];
}

function builtByCMake(name) {
  const build = path.join(FOLDER, 'build');
  if (!fs.existsSync(build)) {
    runTool('cmake', ['-S', FOLDER, '-B', build, '-G', 'Ninja', `-DCMAKE_PREFIX_PATH=${PREFIX}`]);
  }
  runTool('cmake', ['--build', build, '--target', name]);
  return path.join(build, name);
}

function checkUser(t, user, kind) {
  assert.equal(neededBy(user).includes('libjitsight.so.1'), kind === 'shared');
  const box = sandbox(t);
  const alone = box.run([user]);
  assert.deepEqual([alone.status, alone.stdout, alone.stderr], [0, 'recording: 0\n', '']);
  assert.deepEqual(box.files(), []);
  const profile = box.record([user]);
  assert.equal(profile.run.stdout, 'recording: 1\n');
  assertAtLeast(profile.share('main', 'scripted', 'spinning'), 70, profile.stacks());
}

for (const [language, { compilers, flags, file }] of Object.entries(LANGUAGES)) {
  // Each compiler takes one kind, since the header is the same for both.
  KINDS.forEach((kind, at) => {
    test(`${language}, ${kind}: builds by pkg-config and ${compilers[at]}, and runs`, (t) => {
      const user = path.join(FOLDER, `${kind}-${file}.out`);
      const options = [...words(`${STRICT} ${flags}`), ...pkgConfig('--cflags')];
      runTool(compilers[at], [...options, '-o', user, path.join(FOLDER, file), ...linkFlags(kind)]);
      checkUser(t, user, kind);
    });

    test(`${language}, ${kind}: builds by find_package, and runs`, (t) => {
      checkUser(t, builtByCMake(`${kind}-${file}`), kind);
    });
  });
}

function declaredSymbols() {
  const header = fs.readFileSync(path.join(PREFIX, 'include/jitsight.h'), 'utf8');
  const declarations = header.matchAll(/^JITSIGHT_API_ [^;(]*?(\w+)\s*(?:[(;]|__attribute__)/gm);
  const names = [...declarations].map((match) => match[1]);
  assert(names.includes('jitsight_mark'));
  return names.sort();
}

function definedSymbols(...options) {
  const listing = runTool('nm', ['--defined-only', '--extern-only', ...options]);
  // Type A is a version's own name.
  return [...listing.matchAll(/^[0-9a-f]+ [^A] (\S+)$/gm)].map((match) => match[1]);
}

test('the shared library needs only libc', () => {
  const needed = neededBy(SHARED_LIBRARY).filter((name) => !name.startsWith('ld-linux'));
  assert.deepEqual(needed, ['libc.so.6']);
});

test("the shared library exports the header's symbols, each with a version, and no others", () => {
  const exported = definedSymbols('--dynamic', SHARED_LIBRARY);
  for (const symbol of exported) assert.match(symbol, /@@JITSIGHT_\d+$/);
  assert.deepEqual(exported.map((symbol) => symbol.split('@')[0]).sort(), declaredSymbols());
});

test("the static library defines no name that could clash with the program's", () => {
  const defined = definedSymbols(path.join(PREFIX, 'lib/libjitsight.a'));
  assert.deepEqual(defined.sort(), declaredSymbols());
});
