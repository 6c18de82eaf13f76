// The report's tier section. The bounds of each finding are in tests/unit/query/tiers_test.c.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { assertAtLeast, assertFailure, program, sandbox, vm, words } = require('./harness');

const node = vm('node20');

test('what Node never optimised, and what it did too often, is found', { skip: node.skip }, (t) => {
  const flags = words('--allow-natives-syntax --no-sparkplug --no-maglev --no-use-osr');
  const profile = sandbox(t).record([node.path, ...flags, program('node/tiers.js')]);
  const { tier, sample } = profile.json();
  const named = (list, name) => list.find((item) => item.name === name);

  const found = tier.findings.filter(({ file }) => file?.endsWith('tiers.js'));
  assert.deepEqual(found.map(({ kind, name }) => `${kind} ${name}`),
    ['never_optimised stuck', 'recompiled fickle']);
  assert.equal(found[1].compilations, 12);
  assert.equal(tier.whole_history, true);

  const steps = (name) => named(tier.history, name).steps.map((step) => step.compiler);
  assert.deepEqual(steps('stuck'), ['Ignition']);
  assert.equal(steps('settled').at(-1), 'TurboFan');

  assert.equal(tier.total, sample.total);
  for (const rows of [tier.units, tier.functions]) {
    assert.equal(rows.reduce((sum, row) => sum + row.self, 0), tier.total);
  }
  const script = tier.units.find(({ name }) => name.endsWith('tiers.js'));
  assert.equal(script.kind, 'script');
  assertAtLeast(script.tiers.optimised, 50);

  const chosen = profile.json('--tiers', 'optimised').tier;
  assert.deepEqual(chosen.tiers, { optimised: tier.tiers.optimised });
  assert.equal(named(chosen.functions, 'stuck'), undefined);
  assert.match(profile.text(), /Hot but never optimised: stuck\n/);
  assert.match(profile.text('--sections', 'tier'), /settled\n.* TurboFan at /);
});

test('a file without times has a split and no findings, and its names stay text', (t) => {
  const input = 'main;a\x1b[31m_[0] 3\nmain;</script>_[1] 5\n'
    + `${'deep;'.repeat(100_000)}end 1\n`;
  const report = (line) => sandbox(t).jitsight(['report', '-', ...words(line)], { input });
  const { stdout } = report('--sections tier');
  assert.match(stdout, /no timed samples/);
  assert.ok(stdout.includes('</script>') && !stdout.includes('\x1b'));
  const json = report('--format json --tiers baseline').stdout;
  assert.ok(!json.includes('</script>'));
  const { functions, findings, history } = JSON.parse(json).tier;
  assert.deepEqual(functions.map(({ name, tiers }) => [name, tiers]),
    [['</script>', { baseline: 5 }]]);
  assert.deepEqual([findings, history], [[], []]);
  assertFailure(sandbox(t).jitsight(words('report --tiers fast')), 2, /fast/, /optimised/);
});
