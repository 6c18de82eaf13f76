'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  NEEDS_ROOT,
  assertAtLeast,
  buildMono,
  buildNative,
  javaCommand,
  jdks,
  lineOf,
  program,
  runTool,
  sandbox,
  vm,
} = require('./harness');

const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];

function annotation(profile, name, ...options) {
  const text = profile.read('annotate', '--function', name, '--format', 'json', ...options);
  return JSON.parse(text).functions[0];
}

function sum(rows) {
  return rows.reduce((total, row) => total + row.self, 0);
}

// The planted line comes first in the text, and its instructions have the samples.
function assertPlanted(profile, name, source, ...options) {
  const line = lineOf(source, 'planted');
  const text = profile.read('annotate', '--function', name, ...options);
  const top = new RegExp(`Hottest lines\\n.* ${path.basename(source)}:${line}  x = .* planted`);
  assert.match(text, top);
  const result = annotation(profile, name, ...options);
  const lines = result.files.flatMap((file) => file.lines);
  assert.equal(sum(lines) + result.without_line.self, result.self);
  const [code] = result.code;
  assert.equal(code.content, 'whole');
  assert.equal(sum(code.instructions), code.self);
  const planted = code.instructions.filter((row) => row.scopes[0]?.line === line);
  assertAtLeast(sum(planted), code.self / 2, text);
  assert(planted.some((row) => /div/.test(row.text)), text);
  assert(planted.some((row) => row.total === 0), 'instructions without samples have lines');
  assert(code.instructions.some((row) => row.jump === 'within' && row.jump_offset < row.offset));
  assert(!code.instructions.some((row) => row.total && (row.guess || !row.text)), text);
  return result;
}

function targets(result) {
  return result.code.flatMap((code) => code.instructions.flatMap((row) => row.target ?? []));
}

// Builds a copy of the program that the test may change.
function buildCopy(box) {
  const source = box.path('hot_line.c');
  fs.copyFileSync(program('hot_line.c'), source);
  runTool('gcc', ['-O2', '-g', '-o', box.path('hot_line'), source]);
  return { source, binary: box.path('hot_line') };
}

test('C: the planted line is on top, and the instructions are those of objdump', (t) => {
  const binary = buildNative('hot_line.c', { flags: ['-fno-ipa-cp'] });
  const profile = sandbox(t).record([binary, '0.3']);
  const result = assertPlanted(profile, 'work', 'hot_line.c');
  assert.deepEqual(targets(result), ['keep', 'clock@plt']);
  assert.match(profile.read('annotate'), /^Function +work /);

  const rows = result.code[0].instructions;
  const dump = runTool('objdump', ['--disassemble=work', '--insn-width=16', binary]);
  const bytes = [...dump.matchAll(/^ +[0-9a-f]+:\t([0-9a-f ]+)\t/gm)];
  assert.deepEqual(
    rows.map((row) => row.bytes),
    bytes.map((match) => match[1].replaceAll(' ', '')),
  );
  const { scopes } = rows.find((row) => row.scopes.length === 2);
  assert.deepEqual(
    scopes.map((scope) => [scope.function, scope.line]),
    [
      ['work', lineOf('hot_line.c', 'mix(sink)')],
      ['mix', lineOf('hot_line.c', '/* inlined */')],
    ],
  );

  const att = profile.read('annotate', '--asm', '--syntax', 'att');
  assert.match(att, /div %r/);
  assert.doesNotMatch(att, /planted/);
  assert.doesNotMatch(profile.read('annotate', '--source'), /div/);
});

test('a changed source is flagged, and the one that ran is found elsewhere', (t) => {
  const box = sandbox(t);
  const { source, binary } = buildCopy(box);
  const profile = box.record([binary, '0.1']);
  const state = (...options) => annotation(profile, 'work', ...options).files[0].state;
  assert.equal(state(), 'same');

  fs.appendFileSync(source, '\n');
  assert.equal(state('--source'), 'changed');
  assert.match(profile.read('annotate', '--function', 'work'),
    /has changed since the recording[^]*Hottest lines/);
  const folder = path.dirname(program('hot_line.c'));
  assert.equal(state('--source-path', folder), 'same');
  assert.equal(state('--source-map', `${path.dirname(source)}=${folder}`), 'same');

  fs.rmSync(source);
  runTool('mkfifo', [source]);
  assert.match(profile.read('annotate', '--function', 'work', '--source'), /not a regular file/);
});

test('embedded source outlives its file, and stays text', (t) => {
  const box = sandbox(t);
  const { source, binary } = buildCopy(box);
  const text = fs.readFileSync(source, 'utf8').replace('planted', 'planted \x1b[2J</script>');
  fs.writeFileSync(source, text.replaceAll('\n', '\r\n'));
  const profile = box.record([binary, '0.1'], { options: ['--embed-source', '--no-code'] });
  fs.rmSync(source);
  const shown = profile.read('annotate', '--function', 'work');
  assert.match(shown, /Hottest lines\n.*planted \?\[2J<\/script> \*\/\n/);
  assert.match(shown, /written after the program was built/);
  assert.match(shown, /--no-code/);
  const json = profile.read('annotate', '--function', 'work', '--format', 'json');
  assert(json.includes('planted \\u001b[2J\\u003c/script>'), json);
});

test(
  'root records nothing of a source that the program could not read',
  NEEDS_ROOT,
  (t) => {
    const box = sandbox(t);
    const { source, binary } = buildCopy(box);
    const isKept = () => {
      const command = ['record', '--embed-source', '-o', 'root.jitsight', '--', ...AS_NOBODY];
      const run = box.jitsight([...command, binary, '0.3'], { root: true });
      assert.equal(run.status, 0, run.stderr);
      const { stdout } = box.jitsight(['dump', 'root.jitsight'], { root: true });
      return stdout.includes(`source path="${source}"`);
    };
    fs.chmodSync(path.dirname(source), 0o755);
    assert(isKept());
    fs.chmodSync(source, 0o600);
    assert(!isKept());
  },
);

for (const jdk of jdks(21)) {
  test(`${jdk.name}: the planted line is on top; src.zip is read`, { skip: jdk.skip }, (t) => {
    const flags = ['-Xbatch', '-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,*::*'];
    const profile = sandbox(t).record(javaCommand(jdk, 'HotLine', flags, ['500']));
    const options = ['--source-path', program('java')];
    const result = assertPlanted(profile, 'HotLine.work', 'java/HotLine.java', ...options);
    assert(result.code.some((code) => code.osr) && result.code.some((code) => !code.osr));
    const [file] = annotation(profile, 'java.util.Arrays.hashCode', '--source').files;
    assert.match(file.found_at, /src\.zip!java\.base\/java\/util\/Arrays\.java$/);
    assert(file.lines.some((line) => /int hashCode\(int|vectorizedHashCode/.test(line.text)));
  });
}

const node = vm('node20');
test('JavaScript: the planted line is on top', { skip: node.skip }, (t) => {
  const flags = ['--no-turbo-inlining', '--no-concurrent-recompilation'];
  const profile = sandbox(t).record([node.path, ...flags, program('hot_line.js'), '0.4']);
  assert.equal(assertPlanted(profile, 'work', 'hot_line.js').files[0].state, 'same');
});

const mono = vm('mono');
test('C# on Mono: the planted line is on top', { skip: mono.skip }, (t) => {
  const profile = sandbox(t).record([mono.path, buildMono('HotLine.cs'), '600']);
  const options = ['--source-path', path.dirname(program('HotLine.cs'))];
  const result = assertPlanted(profile, 'HotLine.Work', 'HotLine.cs', ...options);
  assert(targets(result).includes('HotLine.Keep'), `${targets(result)}`);
});

test('a profile without lines or code says so, however deep its stacks', (t) => {
  const box = sandbox(t);
  const input = `${'a\x1b[2J;'.repeat(100000)}b 3\nab 1\n`;
  const run = (...options) => box.jitsight(['annotate', ...options, '-'], { input });
  const { stdout } = run('--function', '[2J');
  assert.match(stdout, /a\?\[2J\n.* 0\.0% self and 75\.0% in total[^]*No sample has a line[^]*no machine/);
  const names = (pattern) =>
    JSON.parse(run('--function', pattern, '--format', 'json').stdout).functions.map((f) => f.name);
  assert.deepEqual([names('b'), names('/b/')], [['b'], ['b', 'ab']]);
  assert.match(run('--function', 'abc').stderr, /no function matches 'abc'.*'ab'/);
  assert.equal(box.jitsight(['annotate', '--source-map', 'here']).status, 2);
});
