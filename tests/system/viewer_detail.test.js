// The viewer's code, addresses and sections in a browser, beside the terminal's.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  buildMono, buildNative, jitsightPath, program, sandbox, testsOnlyPage, vm, words,
} = require('./harness');
const { launchBrowser } = require('./harness/browser');
const { exportPage, openViewer } = require('./harness/viewer');

const HOSTILE = '</script><img/src=x/onerror=alert(1)>"\'';
const TALL = { viewport: { width: 1400, height: 1600 } };
const mono = vm('mono');

const count = (text) => Number(text.replaceAll(',', ''));
const hex = (number) => `0x${number.toString(16)}`;
const lineOf = (name, text) =>
  fs.readFileSync(program(name), 'utf8').split('\n').findIndex((line) => line.includes(text)) + 1;
const rowsIn = (page, label, more = '') =>
  page.locator(`table[aria-label="${label}"] tbody tr${more}`);
const cellsOf = (rows, column) => rows.locator(`td:nth-child(${column})`).allTextContents();
const json = (recording, command, ...options) =>
  JSON.parse(recording.read(command, '--format=json', ...options));

// The viewer takes a moment to follow a click.
async function eventually(check) {
  for (const deadline = Date.now() + 60_000; ;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => { setTimeout(resolve, 30); });
    }
  }
}

// Gives it without its file, once it has run.
async function copiedCommand({ page }, { box }) {
  await page.getByRole('button', { name: 'Copy as command' }).click();
  const command = await page.locator('.toast code').textContent();
  await page.locator('.toast button').dispatchEvent('click');
  const env = { PATH: `${path.dirname(jitsightPath())}:/usr/bin:/bin` };
  const run = box.run(['sh', '-c', command], { env });
  assert.equal(run.status, 0, `${command}\n${run.stderr}`);
  return command.replace(/ \S+$/, '');
}

async function assertAsAnnotate(viewer, recording, ...options) {
  const [{ files: [file], code: [code] }] = json(recording, 'annotate', ...options).functions;
  const shown = async (label, title, base) => (await viewer.tableRows(label))
    .filter((row) => row.Total && row[title])
    .map((row) => [parseInt(row[title], base), count(row.Self), count(row.Total)]);
  const expected = (rows, field) =>
    rows.filter(({ total }) => total).map((row) => [row[field], row.self, row.total]);
  assert.deepEqual(await shown('Source', 'Line', 10), expected(file.lines, 'line'));
  assert.deepEqual(await shown('Machine code', 'Offset', 16),
    expected(code.instructions, 'offset'));
}

async function checkCode(t, browser) {
  const recording = sandbox(t)
    .record([buildNative('hot_line.c', { flags: ['-fno-ipa-cp'] }), '0.4']);
  const folder = `--source-path=${path.dirname(program('hot_line.c'))}`;
  const viewer =
    await openViewer(browser, `${exportPage(recording, 'a.html', folder)}#view=code`, TALL);
  const { page } = viewer;
  const chosenLine = () => cellsOf(rowsIn(page, 'Source', '[aria-selected=true]'), 3);
  const planted = `${lineOf('hot_line.c', 'planted')}`;
  await assertAsAnnotate(viewer, recording);
  const [hottest] = json(recording, 'annotate').functions[0].code[0].instructions
    .sort((a, b) => b.self + b.total - a.self - a.total);
  assert.deepEqual(await cellsOf(rowsIn(page, 'Machine code', '[aria-selected=true]'), 4),
    [hottest.offset.toString(16)]);
  assert.deepEqual(await chosenLine(), [`${hottest.scopes[0].line}`]);

  await rowsIn(page, 'Source').filter({ hasText: '/* planted */' }).click();
  const linked = await cellsOf(rowsIn(page, 'Machine code', '.linked'), 3);
  assert.deepEqual([...new Set(linked)], [planted]);
  const inlined = rowsIn(page, 'Machine code').filter({ hasText: /mix:\d+ +return value/ }).first();
  await inlined.click();
  assert.deepEqual(await chosenLine(), [`${lineOf('hot_line.c', 'mix(sink)')}`]);

  const loop = rowsIn(page, 'Machine code').filter({ hasText: '↑' }).first();
  const [, target] = /\+0x(\w+)/.exec(await loop.textContent());
  await loop.click();
  assert(await page.locator('.arrows i.marked.back').count() > 1);
  await page.keyboard.press('Enter');
  assert.deepEqual(await cellsOf(rowsIn(page, 'Machine code', '[aria-selected=true]'), 4),
    [target]);
  await inlined.dblclick();
  await eventually(async () =>
    assert.match(await page.locator('select[aria-label=Function] option:checked').textContent(),
      /^mix /));

  const { duration_ns: duration } = recording.json().header;
  const time = `time=${(duration / 2e9).toFixed(3)}s-`;
  await viewer.goTo(`view=code&${time}&no-inline=`);
  await assertAsAnnotate(viewer, recording, `--${time}`, '--no-inline');
  assert.match(await copiedCommand(viewer, recording),
    /^jitsight annotate --function '\/\^\w+\$\/' --time \S+ --no-inline$/);
  viewer.assertClean();

  const bare = await openViewer(browser, `${exportPage(recording, 'b.html')}#view=code`, TALL);
  assert.match(await bare.page.getByRole('note').first().textContent(),
    /hot_line\.c is not .*--source-path/);
  await assertAsAnnotate(bare, recording);
  bare.assertClean();
}

async function checkHistogram(t, browser) {
  const recording = sandbox(t).record([buildNative(['labels.c', 'labels.S'])]);
  const viewer =
    await openViewer(browser, `${exportPage(recording)}#view=histogram&histogram.bins=50`,
    { viewport: { width: 1400, height: 3800 } });
  const { page } = viewer;
  const rangeOfUrl = () => new URLSearchParams(new URL(page.url()).hash).get('histogram.range');
  const assertAsHistogram = (range, ...options) => eventually(async () => {
    assert.equal(rangeOfUrl(), range);
    const { bins, total } =
      json(recording, 'histogram', '--bins=50', ...(range ? [`--range=${range}`] : []), ...options);
    const rows = await viewer.tableRows('Bins');
    assert.deepEqual(rows.map((row) => [row.Address, count(row.Self)]),
      bins.map((bin) => [bin.start, bin.self]));
    for (const [i, { symbols: [only, other] }] of bins.entries()) {
      if (only && !other) assert(rows[i].Symbols.includes(path.basename(only.name)), only.name);
    }
    assert.equal(await page.locator('.histogram-summary strong').textContent(),
      `Total ${total.toLocaleString('en')}`);
    return rows;
  });
  const known = (name, ...options) => json(recording, 'histogram', ...options).bins
    .flatMap((bin) => bin.symbols).find((symbol) => symbol.name === name);
  const rangeOf = (...symbols) => {
    const ends = symbols.flatMap(({ start, size }) => [Number(start), Number(start) + size]);
    return `${Math.min(...ends).toString(16)}-${Math.max(...ends).toString(16)}`;
  };
  const symbolRow = (name) => rowsIn(page, 'Symbols')
    .filter({ has: page.getByText(name, { exact: true }) });
  await assertAsHistogram(null);

  const [loops, work] =
    ['two_loops', 'private_work'].map((name) => known(name, '--symbols=externs,statics'));
  await page.getByLabel('Find a symbol').fill('TWO_');
  assert.deepEqual(await cellsOf(rowsIn(page, 'Symbols'), 3).then((kinds) => kinds.sort()),
    ['extern', 'label', 'label']);
  await symbolRow('two_loops').click();
  const instructions = await assertAsHistogram(rangeOf(loops));
  const [{ code: [code] }] = json(recording, 'annotate', '--function=two_loops').functions;
  assert.deepEqual(instructions.map((row) => row.Instruction),
    code.instructions.filter(({ self }) => self).map(({ text }) => text));

  // A choice outlasts the search that found it.
  await page.getByLabel('Find a symbol').fill('private');
  await symbolRow('private_work').click({ modifiers: ['Control'] });
  await assertAsHistogram(rangeOf(loops, work));
  await page.getByLabel('Labels', { exact: true }).uncheck();
  await page.getByLabel('Statics').uncheck();
  const rows = await assertAsHistogram(rangeOf(loops, work), '--symbols=modules,externs,jit');

  const box = await page.locator('.histogram canvas').boundingBox();
  await page.mouse.move(box.x + 5, box.y + 50);
  await page.mouse.down();
  await page.mouse.move(box.x + 59, box.y + 50);
  await page.mouse.up();
  await assertAsHistogram(rangeOf({ start: rows[0].Address, size: 1 }),
    '--symbols=modules,externs,jit');

  const loop = known('long_loop');
  await page.getByRole('button', { name: 'All addresses' }).click();
  await assertAsHistogram(null, '--symbols=modules,externs,jit');
  await page.getByLabel('Low address').fill('no address');
  await page.keyboard.press('Enter');
  assert.equal(await page.getByLabel('Low address').getAttribute('aria-invalid'), 'true');
  await page.getByLabel('Low address').fill(loop.start);
  await page.keyboard.press('Enter');
  await viewer.settled();
  await page.getByLabel('High address').fill(hex(Number(loop.start) + loop.size));
  await page.keyboard.press('Enter');
  await assertAsHistogram(rangeOf(loop), '--symbols=modules,externs,jit');
  assert.equal(await copiedCommand(viewer, recording),
    `jitsight histogram --bins 50 --range ${rangeOf(loop)} --symbols modules,externs,jit`);
  viewer.assertClean();
}

async function checkSections(t, browser) {
  const recording = sandbox(t).record([mono.path, buildMono('KnownCounts.cs')],
    { options: words('--trace alloc=all,exception,monitor,call,heapshot') });
  const viewer = await openViewer(browser, `${exportPage(recording)}#view=sections`, TALL);
  const { page } = viewer;
  const buttons = page.getByRole('group', { name: 'Section' }).getByRole('button');
  const titles = await buttons.allTextContents();
  assert.deepEqual(titles.join(' '),
    'GC Allocations Exceptions Locks Heap Calls Tiers JIT Loaded Threads Markers Counters ' +
    'Overhead');
  const open = async (title) => {
    await buttons.filter({ hasText: title }).click();
    await buttons.and(page.locator('[aria-pressed=true]')).filter({ hasText: title }).waitFor();
  };
  for (const title of titles) {
    await open(title);
    assert(await page.locator('.section-tables tr[aria-rowindex]').count() > 0, title);
  }

  const assertTypes = async (...options) => {
    const rows = (await viewer.tableRows('By type')).slice(0, 3);
    const { types } = recording.json('--sections=alloc', ...options).alloc;
    assert.deepEqual(rows.map((row) => count(row.Count)),
      types.map((type) => type.count).sort((a, b) => b - a).slice(0, 3));
  };
  await open('Allocations');
  await page.locator('table[aria-label="By type"]').getByRole('button', { name: 'Count' }).click();
  await assertTypes();
  await viewer.goTo('view=sections&sections.shown=alloc&exclude=First');
  await assertTypes('--exclude=First');
  assert.equal(await copiedCommand(viewer, recording),
    'jitsight report --sections alloc --exclude First');
  assert.equal(await page.locator('.notice.warning').count(), 0);
  await open('GC');
  assert.equal(await page.locator('.notice.warning').textContent(),
    'This section does not follow transforms.');

  await viewer.goTo('view=sections&sections.shown=alloc');
  await rowsIn(page, 'By type').filter({ has: page.getByText('Small', { exact: true }) })
    .getByRole('button').click();
  await page.getByRole('tab', { name: 'Flame graph', selected: true }).waitFor();
  const state = new URLSearchParams(new URL(page.url()).hash);
  assert.deepEqual([state.get('event'), state.get('label')], ['alloc', 'type=Small']);
  await viewer.goTo('view=code&event=alloc&by=line');
  assert.match(await copiedCommand(viewer, recording),
    /^jitsight annotate --function .* --event alloc --weight period$/);
  viewer.assertClean();
}

async function checkNames(t, browser) {
  const script =
    `dump 1 monotonic load 0 ${HOSTILE}\x1b run 0 0.1 load 1 ${HOSTILE}\x1b run 1 0.05`;
  const recording = sandbox(t)
    .record([buildNative(['tiny_jit.c', 'tiny_jit_code.S']), ...words(script)]);
  const viewer = await openViewer(browser, `${exportPage(recording)}#view=code`);
  const { page } = viewer;
  const listings = json(recording, 'annotate').functions[0].code;
  const total = async () => (await viewer.tableRows('Machine code'))
    .reduce((sum, row) => sum + count(row.Self), 0);
  assert.equal(await total(), listings[0].self);
  await page.locator('select[aria-label=Code]').selectOption({ index: 1 });
  await page.getByText('2 of 2').waitFor();
  assert.equal(await total(), listings[1].self);

  for (const view of ['code', 'histogram', 'sections&sections.shown=jit']) {
    await viewer.goTo(`view=${view}`);
    assert((await page.locator('.panel:visible').last().textContent()).includes(`${HOSTILE}?`),
      view);
    assert.equal(await page.locator('img').count(), 0);
  }
  viewer.assertClean();
}

test('the detail views', testsOnlyPage(), async (t) => {
  const browser = await launchBrowser(t);
  await t.test('source and machine code have the hits of annotate, and are linked',
    (u) => checkCode(u, browser));
  await t.test('symbols, dragging and typing set the range of the histogram',
    (u) => checkHistogram(u, browser));
  await t.test('sections sort, follow the selection and lead to stacks', { skip: mono.skip },
    (u) => checkSections(u, browser));
  await t.test('each compilation has its hits, and hostile names stay text',
    (u) => checkNames(u, browser));
});
