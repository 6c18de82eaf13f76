// Java beside native code, and JVMs that are not as they were shipped.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  assertAtLeast,
  assertStacks,
  bareName,
  buildJava,
  buildNative,
  javaCommand,
  jdks,
  runTool,
  sandbox,
} = require('./harness');

const OPTIONS = ['-F', '4999', '--stack-size', '32K'];
const SECONDS = '0.7';
const OWN = /^(Bridge\.\w+|Java_Bridge_\w+|call_back|burn)$/;
const TO_UP = 'Bridge.main Bridge.round Bridge.down Java_Bridge_down call_back Bridge.up';
const PATHS = [`${TO_UP} Bridge.spin `, `${TO_UP} Bridge.bottom Java_Bridge_bottom burn `];

function buildWithJni(jdk, source, flags) {
  const includes = ['include', 'include/linux'].map((folder) => `-I${jdk.javaHome}/${folder}`);
  return buildNative(`java/${source}`, { flags: [...includes, '-fno-ipa-sra', ...flags] });
}

function bridgeArguments(jdk) {
  return [buildWithJni(jdk, 'bridge.c', ['-shared', '-fPIC']), SECONDS];
}

function libjvmOf(home) {
  const places = ['lib/server/libjvm.so', 'jre/lib/amd64/server/libjvm.so'];
  return places.map((place) => path.join(home, place)).find(fs.existsSync);
}

// The same JDK, but for what `change` does to its libjvm.so. It finds its home by real files.
function alteredJdk(box, jdk, change) {
  const home = path.join(box.home, 'jdk');
  runTool('cp', ['-rs', jdk.javaHome, home]);
  const java = path.join(home, 'bin/java');
  for (const file of [java, path.join(home, 'lib/libjli.so'), libjvmOf(home)]) {
    const original = fs.realpathSync(file);
    fs.unlinkSync(file);
    fs.copyFileSync(original, file);
  }
  change(libjvmOf(home));
  return java;
}

// Changes the last letter of a string, wherever it stands.
function spoil(text) {
  return (file) => {
    const bytes = fs.readFileSync(file);
    assert(bytes.includes(`${text}\0`), `no ${text} in ${file}`);
    for (let at; (at = bytes.indexOf(`${text}\0`)) >= 0; ) bytes.write('?', at + text.length - 1);
    fs.writeFileSync(file, bytes);
  };
}

function assertBridge(profile, root) {
  const stacks = profile.stacksOfThreadsIn('Bridge.main');
  const chainOf = (frames) => frames.map(bareName).filter((frame) => OWN.test(frame)).join(' ');
  const inside = stacks.complete().filter(chainOf);
  assertStacks(inside, (frames) => PATHS.some((whole) => whole.startsWith(`${chainOf(frames)} `)), {
    samples: 2000,
  });
  assert.equal(inside.share(...root, 'Bridge.main'), 100, `${inside}`);
  for (const leaf of ['Bridge.spin', 'burn']) assertAtLeast(inside.under(leaf).total, 30, inside);
  assertAtLeast(stacks.shareOf(stacks.complete()), 99, stacks.under('[truncated]'));
  assertAtLeast(stacks.shareOf(stacks.named()), 99, stacks.under(/^\[unknown/));
}

const THREAD_ROOT = [/clone|^libc\.so/];

for (const jdk of jdks()) {
  for (const mode of ['-Xmixed', '-Xint']) {
    test(`${jdk.name}, ${mode}: stacks cross JNI in both directions`, { skip: jdk.skip }, (t) => {
      const command = javaCommand(jdk, 'Bridge', [mode], bridgeArguments(jdk));
      assertBridge(sandbox(t).record(command, { options: OPTIONS }), THREAD_ROOT);
    });
  }
}

for (const jdk of jdks(8, 17, 25)) {
  test(`${jdk.name}: a JVM inside a C program is walked to its main`, { skip: jdk.skip }, (t) => {
    const command = [
      buildWithJni(jdk, 'embedder.c', ['-ldl']),
      libjvmOf(jdk.javaHome),
      `-Djava.class.path=${buildJava(jdk, 'Bridge')}`,
      'Bridge',
      ...bridgeArguments(jdk),
    ];
    assertBridge(sandbox(t).record(command, { options: OPTIONS }), ['_start', 'main', 'run_class']);
  });
}

for (const jdk of jdks(17, 25)) {
  test(`${jdk.name}: a libjvm.so without .symtab is read as well`, { skip: jdk.skip }, (t) => {
    const box = sandbox(t);
    const java = alteredJdk(box, jdk, (file) => runTool('strip', ['--strip-all', file]));
    const [, ...rest] = javaCommand(jdk, 'Bridge', [], bridgeArguments(jdk));
    const profile = box.record([java, ...rest], { options: OPTIONS });
    assertAtLeast(profile.share('call_back', /^libjvm\.so\+0x/, 'Bridge.up'), 10, profile.stacks());
    assertBridge(profile, THREAD_ROOT);
  });
}

const DAMAGE = {
  'a field renamed': spoil('_constMethod'),
  'its tables hidden': spoil('gHotSpotVMStructs'),
};

for (const jdk of jdks(17)) {
  for (const [damage, change] of Object.entries(DAMAGE)) {
    test(`${jdk.name}, ${damage}: native frames, perf map, and why`, { skip: jdk.skip }, (t) => {
      const box = sandbox(t);
      const flags = ['UnlockDiagnosticVMOptions', 'DumpPerfMapAtExit', 'PreserveFramePointer'];
      const switches = flags.map((flag) => `-XX:+${flag}`);
      const [, ...rest] = javaCommand(jdk, 'Bridge', switches, bridgeArguments(jdk));
      const java = alteredJdk(box, jdk, change);
      const profile = box.record(['sh', '-c', 'echo $$; exec "$@"', 'sh', java, ...rest]);
      fs.rmSync(`/tmp/perf-${parseInt(profile.run.stdout)}.map`, { force: true });
      assertAtLeast(profile.share('Java_Bridge_bottom', 'burn'), 5, profile.stacks());
      assertAtLeast(profile.share('CompileBroker::compiler_thread_loop'), 0.1, profile.stacks());
      assertAtLeast(profile.share(/Bridge\.(up|spin)/), 5, profile.stacks());
      assert.equal(profile.problems(/JVM.*cannot be read/).length, 1, profile.text());
    });
  }
}
