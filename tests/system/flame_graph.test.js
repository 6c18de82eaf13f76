// export --to svg, as a file and in a browser.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { SOURCE, needsProgram, openPage, sandbox, words } = require('./harness');

const RECORDING = fs.readFileSync(path.join(SOURCE, 'tests/recordings/version-1.jitsight'));
const STACKS = 'main;work;leaf 30\nmain;work 20\nmain;rest;leaf 10\nmain;rest;tiny 1\n';
const HOSTILE = ['</script><script>alert(1)</script>', ']]><!--', '"\'&amp', '\x1b[2J\uffff'];

function draw(box, input, ...options) {
  const run = box.jitsight(['export', '--to', 'svg', ...options, '-'], { input });
  assert.equal(run.status, 0, run.stderr);
  return run.stdout;
}

// "DEPTH START SIZE NAME" for each frame.
const places = (picture) => [...picture.matchAll(/data-place="(.*?)"><title>(.*)/g)]
  .map(([, place, name]) => `${place} ${name}`);

test('frames have their weights, upright or inverted, and narrow ones are left out', (t) => {
  const box = sandbox(t);
  assert.deepEqual(places(draw(box, STACKS)), ['0 0 61 all', '1 0 61 main', '2 0 11 rest',
    '3 0 10 leaf', '3 10 1 tiny', '2 11 50 work', '3 11 30 leaf']);
  const inverted = draw(box, STACKS, ...words('--inverted --width 634 --min-width 150'));
  assert.deepEqual(places(inverted), ['0 0 61 all', '1 0 40 leaf', '2 10 30 work', '3 10 30 main',
    '1 41 20 work', '2 41 20 main']);
  assert.match(inverted, /<svg [^>]*width="634"/);
  assert.match(draw(box, `${'deep;'.repeat(100_000)}end 1\n`), /cut off at 1,000 frames/);
  assert.equal(box.jitsight(words('export --to folded --inverted')).status, 2);
});

test('the legend names the tiers, or the modules, and inlined frames are marked', (t) => {
  const box = sandbox(t);
  const legend = (...options) => draw(box, RECORDING, ...options).match(/id="legend"[^]*?footer/)[0];
  assert.match(legend(), />native<[^]*>optimised<[^]*>inlined</);
  assert.doesNotMatch(legend('--no-inline'), /inlined/);
  assert.match(legend('--palette', 'module'), />node</);
  assert.doesNotMatch(legend('--palette', 'hot'), /native/);
  assert(places(draw(box, RECORDING, '--by', 'tier')).some((place) => / optimised$/.test(place)));
});

test('a browser zooms, searches and keeps names as text', needsProgram('chromium'), async (t) => {
  const box = sandbox(t);
  const input = Buffer.concat([
    Buffer.from(STACKS + HOSTILE.map((name) => `${name} 9\n`).join('')),
    Buffer.from('bad\xff 3\n', 'latin1'),
  ]);
  const file = box.write('flame.svg', draw(box, input, '--title', HOSTILE[0]));
  const { page, errors } = await openPage(t);
  page.on('dialog', (dialog) => errors.push(dialog.message()) && dialog.dismiss());
  await page.goto(`file://${file}`);
  const text = (id) => page.locator(id).textContent();
  const shown = () => page.locator('#frames g:not(.outside) title').allTextContents()
    .then((titles) => titles.map((title) => title.split('\n')[0]));
  const press = async (keys) => {
    for (const key of words(keys)) await page.keyboard.press(key);
  };

  const all = await shown();
  for (const name of [...HOSTILE.slice(0, 3), '?[2J?', 'bad?']) assert(all.includes(name), name);
  assert.equal(await text('#heading'), HOSTILE[0]);
  assert.equal(await page.locator('script').count(), 1);

  const work = page.locator('[data-place^="2 "][data-place$=" 50"] rect');
  await work.hover();
  assert.deepEqual([await text('#name'), await text('#details')], ['work', '50 samples (50.00%)']);
  await work.click();
  assert.deepEqual(await shown(), ['all', 'main', 'work', 'leaf']);
  assert.equal(await work.getAttribute('width'),
    await page.locator('.root rect').getAttribute('width'));
  await page.locator('#reset').click();
  assert.deepEqual(await shown(), all);

  await press('Escape ArrowUp ArrowUp ArrowLeft Enter');
  assert.deepEqual(await shown(), ['all', 'main', 'rest', 'leaf', 'tiny']);
  await press('Escape / L e a');
  assert.equal(await text('#found'), '40.0% matches');
  await page.locator('#search').fill('/^(work|leaf)$/');
  assert.equal(await text('#found'), '60.0% matches');
  await press('Enter n');
  assert.equal(await text('#name'), 'work');
  await page.locator('#search').fill('/(/');
  assert.equal(await text('#found'), 'not a regular expression');
  assert.deepEqual(errors, []);
});
