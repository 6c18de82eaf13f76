// The .deb, the tarball and a build from a git URL, each away from the checkout and on real VMs.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const {
  BUILD, IS_SANITIZED, NEEDS_NAMESPACES, SOURCE, STAGE, assertAtLeast, buildMono, javaCommand,
  jdks, needsProgram, program, sandbox, vm,
} = require('./harness');

const [node, mono] = ['node20', 'mono'].map(vm);
const [jdk] = jdks(17);
const skip = (IS_SANITIZED && 'the sanitized build is not shipped') ||
  node.skip || jdk.skip || mono.skip;
const OPTIONAL_HEADERS = ['/usr/include/mono-2.0', '/usr/lib/jvm'];

function tool(...command) {
  const options = { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 26 };
  return execFileSync(command[0], command.slice(1), options);
}

function folder(name) {
  return fs.mkdtempSync(path.join(STAGE, name));
}

function pack(generator, extension) {
  const made = folder('packed');
  tool('cpack', '--config', path.join(BUILD, 'CPackConfig.cmake'), '-G', generator, '-B', made);
  return path.join(made, fs.readdirSync(made).find((name) => name.endsWith(extension)));
}

function record(box, prefix, ...words) {
  const run = box.run([`${prefix}/bin/jitsight`, 'record', ...words]);
  assert.equal(run.status, 0, run.stderr);
  return box.profile();
}

// Each of the three needs the agent that the tree holds for it.
function assertProfiles(t, prefix) {
  const box = sandbox(t);
  for (const [options, command, section] of [
    [[], [node.path, program('known_split.js')], 'gc'],
    [['--trace', 'exception'], javaCommand(jdk, 'KnownSplit'), 'exception'],
    [[], [mono.path, buildMono('KnownSplit.cs')], 'gc'],
  ]) {
    const profile = record(box, prefix, ...options, '--', ...command, '0.2');
    assertAtLeast(profile.stacks().under(/\bcaller50\b/i, /\bshared\b/i).total, 20, profile.text());
    assert(section in profile.json(), `${command[0]} told nothing of ${section}`);
  }
  for (const file of ['include/jitsight.h', 'lib/libjitsight.so.1', 'lib/libjitsight.a',
    'share/man/man1/jitsight-record.1', 'share/bash-completion/completions/jitsight',
    'share/doc/jitsight/LICENSE', 'share/doc/jitsight/examples/word_count.js']) {
    assert(fs.existsSync(path.join(prefix, file)), file);
  }
  const hook = fs.readFileSync(path.join(prefix, 'lib/jitsight/node/hook.node'));
  assert(hook.includes('.symtab'), "the hook's own frames would have no names");
}

test('the .deb installs, and profiles', { skip: skip || needsProgram('dpkg').skip }, (t) => {
  const deb = pack('DEB', '.deb');
  const needs = tool('dpkg-deb', '--field', deb, 'Depends');
  assert.match(needs, /\blibdw1\b/);
  assert.match(needs, /\blibmicrohttpd12\b/);
  assert.doesNotMatch(needs, /mono|jdk|node/);
  const root = folder('root');
  fs.chmodSync(root, 0o755);
  fs.mkdirSync(`${root}/var/lib/dpkg/updates`, { recursive: true });
  tool('apt-get', '--simulate', 'install', deb);
  // Configuring would only run ldconfig, which this root lacks.
  tool('dpkg', `--root=${root}`, `--log=${root}/var/log`, '--force-not-root,bad-path',
    '--unpack', deb);
  assertProfiles(t, `${root}/usr`);
});

test('the tarball works wherever it is unpacked', { skip }, (t) => {
  const prefix = folder('a folder ');
  fs.chmodSync(prefix, 0o755);
  tool('tar', '--extract', '--strip-components=1', '-C', prefix, '-f', pack('TGZ', '.tar.gz'));
  assertProfiles(t, prefix);
});

// Of the files as they are now, since the checkout may have changes, or no repository.
function cloneSource() {
  const [origin, clone] = [folder('origin'), folder('clone')];
  const git = ['git', `--git-dir=${origin}`, '-C', SOURCE, `--work-tree=${SOURCE}`,
    '-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false'];
  tool('git', 'init', '--bare', origin);
  tool(...git, 'add', '--all');
  tool(...git, 'commit', '--message=All');
  tool('git', 'clone', `file://${origin}`, clone);
  return clone;
}

test('a clone builds with clang, without the optional headers and then with them',
  { skip: skip || needsProgram('git').skip || NEEDS_NAMESPACES.skip }, (t) => {
    const [source, build, prefix] = [cloneSource(), folder('build'), folder('prefix')];
    fs.chmodSync(prefix, 0o755);
    const configure = ['cmake', '-S', source, '-B', build, '-G', 'Ninja',
      '-DCMAKE_C_COMPILER=clang', '-DCMAKE_BUILD_TYPE=None', '-DJITSIGHT_WERROR=ON'];
    const install = () => {
      tool('cmake', '--build', build, '--parallel', `${os.availableParallelism()}`);
      tool('cmake', '--install', build, '--prefix', prefix);
    };
    const hide = OPTIONAL_HEADERS.map((headers) => `mount -t tmpfs none ${headers} &&`).join(' ');
    const said = tool('unshare', '--map-root-user', '--mount', 'sh', '-c',
      `${hide} exec env -u JAVA_HOME "$@"`, 'sh', ...configure);
    assert.match(said, /No jvmti\.h.*--trace will not work[^]*Mono's headers.*left out/);
    install();
    assert.deepEqual(['jvm', 'mono'].filter((name) =>
      fs.existsSync(`${prefix}/lib/jitsight/${name}`)), []);
    const bare = record(sandbox(t), prefix, '--', mono.path, buildMono('KnownSplit.cs'), '0.1');
    assert.equal(bare.problems(/Mono/).length > 0, true, bare.text());

    tool(...configure);
    install();
    fs.rmSync(source, { recursive: true });
    fs.rmSync(build, { recursive: true });
    assertProfiles(t, prefix);
  });
