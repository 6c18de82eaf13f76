// javac compiles a part of itself, from the sources that come with its JDK.
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const MODULE = 'jdk.compiler';
const COMPILED = /\/(parser|tree|util|file)\/.*\.java$/;
const PERF_FLAGS = ['UnlockDiagnosticVMOptions', 'PreserveFramePointer', 'DumpPerfMapAtExit'];

/**
 * @param {string} javaHome
 * @returns {import('./tools').Workload}
 */
function javacWorkload(javaHome) {
  return {
    prepare(folder) {
      execFileSync('unzip', ['-q', `${javaHome}/lib/src.zip`, `${MODULE}/*`, '-d', folder]);
      const files = fs
        .readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .filter((file) => COMPILED.test(file))
        .map((file) => `${folder}/${file}`);
      const list = `${folder}/files.txt`;
      fs.writeFileSync(list, files.sort().join('\n'));
      const options = ['-nowarn', '-proc:none', '-implicit:none', '-d', 'classes'];
      const patch = ['--patch-module', `${MODULE}=${folder}/${MODULE}`];
      return [`${javaHome}/bin/javac`, ...options, ...patch, `@${list}`];
    },
    perfEnvironment: { JAVA_TOOL_OPTIONS: PERF_FLAGS.map((flag) => `-XX:+${flag}`).join(' ') },
    perfNeedsInject: false,
    namelessInterpreted: /^Interpreter$/,
    bars: {
      named: { least: 99.9 },
      complete: { least: 99.5 },
      megabytes: { most: 2.7 },
      microsecondsPerSample: { most: 30 },
    },
    barsWithoutCode: { megabytes: { most: 1 } },
  };
}

module.exports = { javacWorkload };
