'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertAtLeast, assertStacks, program, sandbox, vm } = require('./harness');
const checks = require('./harness/vm_checks');

const { path: PHP, skip } = vm('php');
const NO_PARSER = !fs.existsSync('/usr/share/php/PhpParser') && 'needs php-parser';

function withJit(mode, ...rest) {
  const settings = `enable_cli=1 jit=${mode} jit_buffer_size=32M file_update_protection=0`;
  return [PHP, ...settings.split(' ').map((setting) => `-dopcache.${setting}`), ...rest];
}

test('PHP: three leaves of a forked worker are within 3 points; no map stays', { skip }, (t) => {
  const command = withJit('tracing', program('php/known_split.php'), checks.SPLIT_SECONDS, 'fork');
  // PHP's stack is over 12 KiB deep. With a shorter copy, its roots depend on the recorder's pace.
  const options = [...checks.SPLIT_OPTIONS, '--stack-size', '16K'];
  const profile = sandbox(t).record(command, { options });
  checks.assertSplit(profile.stacks(), (share) => `leaf${share}`);
  const frames = profile.dump().samples.flatMap((sample) => sample.frames);
  assert(frames.some((f) => f.name === 'leaf30' && f.tier === 'optimised' && f.line === 12));
  assert.deepEqual(checks.filesLeftInTmp(profile), []);
  assert.deepEqual(profile.problems(/JIT is off/), []);
});

for (const mode of ['tracing', 'function']) {
  test(`PHP: php-parser is named and complete (${mode} JIT)`, { skip: skip || NO_PARSER }, (t) => {
    const profile = sandbox(t).record(withJit(mode, program('php/parse.php'), '1.5'));
    checks.assertNamedAndComplete(profile);
    const compiled = profile.stacks().under(/^PhpParser\\/);
    assertStacks(compiled, (frames) => frames.includes('zend_execute'), { percent: 98 });
  });
}

test('PHP: a JIT that is off stays off, and the report says so', { skip }, (t) => {
  const profile = sandbox(t).record([PHP, program('php/known_split.php'), '0.3'], {
    options: ['-F', '2999'],
  });
  assert.equal(profile.json().jit.compiled_methods, 0);
  assert.equal(profile.problems(/JIT is off.*opcache\.jit=tracing/).length, 1);
  assert.deepEqual(checks.filesLeftInTmp(profile), []);
});

test('PHP: the ini files that it would read anyway still count', { skip }, (t) => {
  const box = sandbox(t);
  box.write('own.ini', 'precision=5\n');
  const command = [PHP, '-r', 'echo ini_get("precision"), " ", implode(get_loaded_extensions());'];
  for (const env of [{}, { PHP_INI_SCAN_DIR: '' }, { PHP_INI_SCAN_DIR: box.dir }]) {
    assert.equal(box.record(command, { env }).run.stdout, box.run(command, { env }).stdout);
  }
});

test('PHP: an attach unwinds compiled code, and says what would name it', { skip }, async (t) => {
  const command = withJit('tracing', program('php/known_split.php'), '100');
  const profile = await checks.attachBriefly(sandbox(t), command);
  assertAtLeast(profile.share('_start', 'zend_execute', /^\[unknown/), 80, profile.stacks());
  assertAtLeast(profile.problems(/no names.*opcache\.jit_debug=0x10/).length, 1);
});
