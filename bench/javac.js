// javac compiles a part of itself, from the sources that come with its JDK.
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const JAVA_HOME = `${process.env.JITSIGHT_VMS}/jdk25/lib/jvm`;
const MODULE = 'jdk.compiler';
const COMPILED = /\/(parser|tree|util|file)\/.*\.java$/;
const REPEATED = /\/parser\/JavaTokenizer\.java$/;
const REPEATING_SECONDS = 30;
// perf's own agent writes a jitdump, but Debian does not ship it. Without it, perf gets a perf map.
const { PERF_JVMTI } = process.env;
const PERF_FLAGS = [
  '-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions',
  PERF_JVMTI ? `-agentpath:${PERF_JVMTI}` : '-XX:+DumpPerfMapAtExit',
];

/**
 * @param {string} javaHome
 * @param {string} folder For the sources.
 * @param {RegExp} compiled
 * @returns {string[]} javac's arguments.
 */
function unpackSources(javaHome, folder, compiled) {
  execFileSync('unzip', ['-q', `${javaHome}/lib/src.zip`, `${MODULE}/*`, '-d', folder]);
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => compiled.test(file))
    .map((file) => `${folder}/${file}`);
  const list = `${folder}/files.txt`;
  fs.writeFileSync(list, files.sort().join('\n'));
  const options = ['-nowarn', '-proc:none', '-implicit:none', '-d', 'classes'];
  return [...options, '--patch-module', `${MODULE}=${folder}/${MODULE}`, `@${list}`];
}

/**
 * @param {string} javaHome
 * @param {string} folder
 * @returns {string} The class path of programs/Repeat.java.
 */
function compileRepeat(javaHome, folder) {
  execFileSync(`${javaHome}/bin/javac`, ['-d', folder, `${__dirname}/programs/Repeat.java`]);
  return folder;
}

/**
 * @param {string} javaHome
 * @returns {import('./tools').Workload}
 */
function javacWorkload(javaHome) {
  return {
    prepare: (folder) => [`${javaHome}/bin/javac`, ...unpackSources(javaHome, folder, COMPILED)],
    prepareRepeating: (folder) => [
      ...[`${javaHome}/bin/java`, '-cp', compileRepeat(javaHome, folder), 'Repeat'],
      ...[`${REPEATING_SECONDS}`, ...unpackSources(javaHome, folder, REPEATED)],
    ],
    ownProfiler: {
      options: ['-J-XX:StartFlightRecording=filename=own.jfr,jdk.ExecutionSample#period=1ms'],
      report: [`${javaHome}/bin/jfr`, 'view', 'hot-methods', 'own.jfr'],
    },
    perfEnvironment: { JAVA_TOOL_OPTIONS: PERF_FLAGS.join(' ') },
    perfNeedsInject: Boolean(PERF_JVMTI),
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

module.exports = { JAVA_HOME, compileRepeat, javacWorkload };
