// Which source goes into a page. A profile may be a stranger's, and a page goes to strangers.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { assertFailure, program, runTool, sandbox } = require('./harness');
const { startServer } = require('./harness/server');
const { cpuProfileOf, exportedParts } = require('./harness/viewer_parts');

const SECRET = 'a secret\n';

function plant(box, name, text) {
  fs.mkdirSync(path.dirname(box.path(name)), { recursive: true });
  return box.write(name, text);
}

function naming(box, files) {
  box.write('a.cpuprofile', cpuProfileOf(files.map((file, i) => [`f${i}`, file])));
  return box.profile('a.cpuprofile');
}

// Records a program whose lines claim to be in `file`.
function recordAs(box, file, binary) {
  const source =
    box.write('../own.c', `#line 1 "${file}"\n${fs.readFileSync(program('hot_line.c'))}`);
  runTool('gcc',
    ['-O2', '-gdwarf-4', `-fdebug-prefix-map=${process.cwd()}=`, '-o', box.path(binary), source]);
  return box.record([box.path(binary), '0.1']);
}

// The files of which the page has lines, each with its text.
function textsOf({ parts }) {
  const { files } = JSON.parse(parts.get('sources'));
  return Object.fromEntries(files.filter(({ runs }) => runs.length)
    .map((file) => [file.path, file.runs.flatMap(([, ...lines]) => lines).join('\n')]));
}

test('a profile gets no file but source below the source paths', async (t) => {
  const box = sandbox(t);
  plant(box, 'src/open.js', 'open\n');
  fs.symlinkSync('src/open.js', box.path('alias.js'));
  for (const name of ['../secret', '../secret.js', '../work-too/near.js', '.env', '.ssh/key.js',
    'src/.hidden.js', 'passwords.txt', 'id_rsa', 'settings.json']) plant(box, name, SECRET);
  fs.symlinkSync('../secret.js', box.path('out.js'));
  fs.symlinkSync(box.path('../secret.js'), box.path('far.js'));
  fs.symlinkSync('..', box.path('up'));
  fs.symlinkSync('.env', box.path('disguised.js'));
  runTool('mkfifo', [box.path('pipe.js')]);
  const refused = [
    '/etc/passwd', '../secret', '../secret.js', box.path('../secret.js'), 'src/../../secret.js',
    '../work-too/near.js', 'out.js', 'far.js', 'up/secret.js', 'disguised.js', '.env',
    '.ssh/key.js', 'src/.hidden.js', 'passwords.txt', 'id_rsa', 'settings.json', 'pipe.js',
  ];
  const recording = naming(box, ['/built/at/src/open.js', 'alias.js', 'absent.js', ...refused]);

  const page = await exportedParts(recording);
  assert.deepEqual(textsOf(page), { '/built/at/src/open.js': 'open', 'alias.js': 'open' });
  assert.deepEqual(page.stderr.match(/\S+(?=: 1 of 1 lines)/g), ['./src/open.js', './alias.js']);

  // Nor does the page tell whether a file exists.
  const { files } = JSON.parse(page.parts.get('sources'));
  const told = (name) => ({ ...files.find((file) => file.path === name), path: '' });
  for (const name of refused) assert.deepEqual(told(name), told('absent.js'), name);

  const server = await startServer(box, ['--no-open', recording.file]);
  const served = [];
  for (let index = 1; index < page.profile.functions.length - 1; index++) {
    const parts = new Map([['sources', (await server.ask(`/parts/source/${index}`)).text]]);
    served.push(...Object.entries(textsOf({ parts })));
  }
  assert.deepEqual(Object.fromEntries(served), textsOf(page));

  // A source path takes the place of the working directory, and may itself be hidden.
  assert.deepEqual(textsOf(await exportedParts(recording, '--source-path=.ssh')),
    { '.ssh/key.js': SECRET.trim() });
});

test("only a JDK's src.zip is read on a profile's word", async (t) => {
  const box = sandbox(t);
  plant(box, '../kit/java/lang/Object.java', 'class Object {}\n');
  plant(box, '../kit/Own.java', '// Own\n'.repeat(50));
  const pack = (...names) => runTool('python3', ['-m', 'zipfile', '-c',
    ...['src.zip', ...names].map((name) => box.path(`../kit/${name}`))]);
  const recording = recordAs(box, 'Own.java', '../kit/vm');
  const filesOf = async (...options) =>
    Object.keys(textsOf(await exportedParts(recording, ...options)));

  pack('Own.java');
  assert.deepEqual(await filesOf(), []);
  assert.deepEqual(await filesOf('--source-path=../kit/src.zip'), ['Own.java']);
  pack('Own.java', 'java');
  assert.deepEqual(await filesOf(), ['Own.java']);
  assert.match((await exportedParts(recording)).stderr, /1 of the files in the runtime's src\.zip/);
});

test('a file with no extension must be a script, though its hash be known', async (t) => {
  const box = sandbox(t);
  for (const [text, isShown] of [['#!/bin/sh\n', true], ['1234\n', false]]) {
    const file = plant(box, 'plain', text.repeat(50));
    assert.equal(file in textsOf(await exportedParts(recordAs(box, file, 'program'))), isShown);
  }
});

test('a hidden file passes if it ran, and embedded source unless refused', async (t) => {
  const box = sandbox(t);
  const text = `${fs.readFileSync(program('hot_line.c'))}${'\n'.repeat(9)}/* far from code */\n`;
  const source = plant(box, '.cache/hot_line.c', text);
  runTool('gcc', ['-O2', '-g', '-o', box.path('hot_line'), source]);
  const record = (...options) => box.record(['./hot_line', '0.1'], { options });
  const [plain, embedded] = [record('-o', 'plain'), record('-o', 'embedded', '--embed-source')];

  const shown = textsOf(await exportedParts(plain))[source];
  assert(shown.includes('planted') && !shown.includes('far from code'), shown);
  fs.appendFileSync(source, SECRET);
  assert.deepEqual(textsOf(await exportedParts(plain)), {});

  const page = await exportedParts(embedded);
  assert.match(textsOf(page)[source], /planted/);
  assert.match(page.stderr, /hot_line\.c: \d+ of \d+ lines, from the recording/);
  const bare = await exportedParts(embedded, '--no-source');
  assert.deepEqual([bare.parts.has('sources'), bare.stderr], [false, '']);
  assertFailure(box.jitsight(['export', '--to=folded', '--no-source', 'plain']), 2, /is for html/);
});

test('a page holds the source of the hottest functions, as far as it has room', async (t) => {
  const box = sandbox(t);
  const files = Array.from({ length: 2000 }, (_, i) => `f${i}.js`);
  for (const file of files) box.write(file, `${'x'.repeat(399)}\n`.repeat(4));
  const functions = [...files, files.at(-1)].map((file) => [file, file]);
  box.write('a.cpuprofile', cpuProfileOf(functions));
  const held = Object.keys(textsOf(await exportedParts(box.profile('a.cpuprofile'))));
  assert.equal(held.length, Math.ceil(2 ** 21 / 1600));
  assert.equal(held[0], files.at(-1));
});
