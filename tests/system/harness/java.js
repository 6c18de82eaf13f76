// The JDKs, and the programs of tests/programs/java. Each is one file, named after its main class.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { buildCached, program, runTool } = require('./programs');
const { IS_SANITIZED } = require('./stage');
const { allVms } = require('./vms');

function asJdk(vm, version) {
  const javaHome = vm.skip ? null : path.resolve(fs.realpathSync(vm.path), '../..');
  return { ...vm, version, javaHome };
}

// A JDK 17 with Graal in the place of C2. It comes as a part of GraalPy.
function graalVm() {
  return asJdk(allVms('graalvm')[0], 17);
}

// The JDKs of these versions, or all of them: as `vms` gives them, with `version` and `javaHome`.
// To save time, a sanitized build gets only the newest; and when all are asked for, the oldest too.
function jdks(...versions) {
  const chosen = allVms('jdk')
    .map((vm) => asJdk(vm, Number(vm.name.slice('jdk'.length))))
    .filter((jdk) => versions.length === 0 || versions.includes(jdk.version));
  const isKept = (at) => at === chosen.length - 1 || (at === 0 && versions.length === 0);
  return chosen.filter((_, at) => !IS_SANITIZED || isKept(at));
}

// Compiles java/NAME.java, and gives its class path. It may use the classes of the files beside it.
function buildJava(jdk, name) {
  const folder = program('java');
  const source = `java/${name}.java`;
  const used = fs
    .readdirSync(folder)
    .filter((file) => file.endsWith('.java'))
    .filter((file) => fs.readFileSync(program(source), 'utf8').includes(path.parse(file).name))
    .map((file) => fs.readFileSync(path.join(folder, file), 'utf8'));
  return buildCached(source, [jdk.path, used], (output) =>
    runTool(path.join(jdk.javaHome, 'bin/javac'), [
      ...['-J-XX:TieredStopAtLevel=1', '-encoding', 'UTF-8', '-sourcepath', folder],
      ...['-d', output, program(source)],
    ]),
  );
}

// The command that runs java/NAME.java: javaCommand(jdk, 'KnownSplit', ['-Xint'], ['2']).
function javaCommand(jdk, name, flags = [], args = []) {
  return [jdk.path, ...flags, '-cp', buildJava(jdk, name), name, ...args];
}

// A frame without the position or the parameters that tell it from others of its name.
function bareName(frame) {
  return frame.replace(/ ?\(.*\)/, '');
}

module.exports = { bareName, buildJava, graalVm, javaCommand, jdks };
