// The opening screen, the flame graph, the call tree and the function table show the report's
// numbers. That the viewer adds up any query rightly is for viewer_query.test.js.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  SOURCE, buildWithLibrary, exportPage, launchBrowser, openViewer, sandbox, testsOnlyPage, words,
} = require('./harness');

const RECORDING = fs.readFileSync(path.join(SOURCE, 'tests/recordings/version-1.jitsight'));
const LEVEL_HEIGHT = 18;

const count = (text) => Number(text.replaceAll(',', ''));
const fragmentOf = (options) => words(options).map((option) => option.slice(2)).join('&');

function assertShare(text, part, whole) {
  const shown = Number(text.match(/[\d.]+(?=%)/)?.[0] ?? 0);
  assert(Math.abs(shown - (100 * part) / whole) <= 0.1, `${text} is not ${part} of ${whole}`);
}

async function assertSelected({ page }, { total, recorded }) {
  const text = await page.getByLabel('Selected').textContent();
  const [, kept, all = kept] = text.match(/^([\d,]+)(?: of ([\d,]+))? samples/);
  assert.deepEqual([count(kept), count(all)], [total, recorded]);
}

async function assertFunctions(viewer, { sample }) {
  await assertSelected(viewer, sample);
  const table = viewer.page.getByRole('grid', { name: 'Functions', exact: true });
  assert.equal(Number(await table.getAttribute('aria-rowcount')), sample.functions.length + 1);
  const rows = await viewer.tableRows('Functions');
  assert(rows.length > 0);
  for (const row of rows) {
    const name = Object.values(row)[4];
    const expected = sample.functions.find((other) => other.name === name) ?? assert.fail(name);
    assert.deepEqual([count(row.Self), count(row.Total), row.Tier],
      [expected.self, expected.total, expected.tier], name);
    assertShare(row['Total %'], expected.total, sample.weight);
  }
  return rows;
}

// Each drawn line must be a child, in the report, of the line that it hangs from.
async function assertTree({ page }, { nodes }, isBottomUp) {
  const lines = await page.locator('.tree:visible tr[aria-level]').evaluateAll((all) =>
    all.map((line) => ({
      depth: line.getAttribute('aria-level') - 1,
      name: line.querySelector('.name').textContent,
      cells: [...line.cells].map((cell) => cell.textContent),
    })));
  const ancestors = [];
  for (const { depth, name, cells } of lines) {
    const parent = depth ? ancestors[depth - 1].id : null;
    const node = nodes.find((other) => other.parent === parent && other.name === name);
    ancestors[depth] = node ?? assert.fail(`${name} at depth ${depth}`);
    assert.equal(count(cells[1]), node.total, name);
    if (!isBottomUp) assert.equal(count(cells[3]), node.self, name);
  }
  return lines;
}

async function press(viewer, keys) {
  for (const key of words(keys)) await viewer.page.keyboard.press(key);
  await viewer.settled();
}

async function tooltip(page) {
  const [name, total] = await page.locator('#tooltip:visible :is(strong, dd)').allTextContents();
  return { name, total: count(total.split(' ')[0]) };
}

// Follows the heaviest nodes from the root, as the arrows do.
async function assertHeaviestPath(viewer, nodes, arrow, steps) {
  await viewer.page.getByRole('application', { name: 'Flame graph' }).focus();
  let node = { id: null };
  for (let step = 0; step < steps; step++) {
    await press(viewer, arrow);
    const { name, total } = await tooltip(viewer.page);
    const children = nodes.filter(({ parent }) => parent === node.id);
    node = children.find((child) => child.name === name) ?? assert.fail(name);
    assert.deepEqual([total, total], [node.total, Math.max(...children.map((one) => one.total))]);
  }
  return node;
}

// Of the flame graph's box at this depth and this share of the width: its middle, and its colour.
function probe(page, depth, across) {
  return page.locator('.flame:visible canvas').evaluate((canvas, [up, share]) => {
    const { left, bottom, width } = canvas.getBoundingClientRect();
    const { data } = canvas.getContext('2d').getImageData(width * share, canvas.height - up, 1, 1);
    const channels = [...data.slice(0, 3)].map((value) => value.toString(16).padStart(2, '0'));
    return { x: left + width * share, y: bottom - up, colour: `#${channels.join('')}` };
  }, [(depth + 0.5) * LEVEL_HEIGHT, across]);
}

test("the views show the report's numbers", testsOnlyPage(), async (t) => {
  const box = sandbox(t);
  box.write('profile.jitsight', RECORDING);
  const profile = box.profile();
  const browser = await launchBrowser(t);
  const viewer = await openViewer(browser, exportPage(profile));
  const { page } = viewer;
  const whole = profile.json();
  const hottest = whole.sample.functions[0];

  await t.test('the opening screen has the top functions, the tiers and the quality', async () => {
    const { sample, quality } = whole;
    await assertSelected(viewer, sample);
    const rows = await viewer.tableRows('Top functions');
    assert.equal(rows[0].Function, hottest.name);
    rows.forEach((row, i) => assertShare(row['Self %'], sample.functions[i].self, sample.total));
    const tiers = await page.getByRole('list', { name: 'Tiers' }).locator('li').allTextContents();
    assert.equal(tiers.length, Object.values(sample.tiers).filter(Boolean).length);
    for (const text of tiers) assertShare(text, sample.tiers[text.split(' ')[0]], sample.total);
    const figures = await page.locator('.quality summary b').allTextContents();
    assertShare(figures[0], quality.named, quality.total);
    assertShare(figures[1], quality.complete, quality.total);
    assert.equal(count(figures[2]), quality.lost);
    await page.locator('.quality summary').click();
    const remarks = await page.locator('.quality ul').innerText();
    assert(quality.problems.length > 0);
    for (const { cause, fix } of quality.problems) {
      assert(remarks.includes(cause) && remarks.includes(fix), cause);
    }
  });

  await t.test('the function table follows the selection, sorts and draws few rows', async () => {
    const half = `${whole.header.duration_ns / 2e9}s`;
    const selections = [`--time=${half}- --no-inline --by=line`, '--flatten=node --hide=Module'];
    for (const options of [...selections, '']) {
      await viewer.goTo(`view=functions&${fragmentOf(options)}`);
      await assertFunctions(viewer, profile.json(...words(options)));
    }
    await page.getByRole('button', { name: 'Total', exact: true }).first().click();
    const totals = whole.sample.functions.map(({ total }) => total).sort((a, b) => b - a);
    const top = await assertFunctions(viewer, whole);
    assert(top.length < totals.length);
    assert.deepEqual(top.map((row) => count(row.Total)), totals.slice(0, top.length));
    await page.getByRole('grid', { name: 'Functions', exact: true }).press('End');
    assert.equal(count((await assertFunctions(viewer, whole)).at(-1).Total), totals.at(-1));
  });

  await t.test('callers and callees are those of the folded stacks', async () => {
    const { rows } = profile.stacks();
    const name = rows.reduce((a, b) => (b.count > a.count ? b : a)).frames.at(-2);
    await viewer.goTo(`view=functions&${new URLSearchParams({ search: name })}`);
    await page.getByRole('grid', { name: 'Functions', exact: true })
      .getByRole('gridcell', { name, exact: true }).click();
    for (const [title, step] of [['Called by', -1], ['Calls', 1]]) {
      const expected = {};
      for (const { frames, count: samples } of rows) {
        const others = frames.map((frame, i) => frame === name && frames[i + step]).filter(Boolean);
        for (const other of new Set(others)) expected[other] = (expected[other] ?? 0) + samples;
      }
      const shown = (await viewer.tableRows(title)).map((row) => [row[title], count(row.Total)]);
      assert.deepEqual(Object.fromEntries(shown), expected);
    }
  });

  const { tree, callers } = profile.json('--tree', '--callers');

  await t.test('the trees open from the keyboard', async () => {
    await viewer.goTo('view=tree');
    assert((await assertTree(viewer, tree)).some(({ depth }) => depth > 5));
    await page.getByRole('button', { name: 'Close all' }).click();
    await page.getByRole('treegrid').focus();
    await press(viewer, 'Home ArrowRight ArrowRight ArrowRight');
    assert.equal(Math.max(...(await assertTree(viewer, tree)).map(({ depth }) => depth)), 2);
    await page.getByRole('button', { name: 'Bottom-up' }).click();
    await page.getByRole('treegrid').focus();
    await press(viewer, 'Home *');
    const lines = await assertTree(viewer, callers, true);
    assert.deepEqual([lines[0].name, lines[2].depth], [hottest.name, 2]);
  });

  await t.test('the flame graph has the trees, and zooms', async () => {
    await viewer.goTo('view=flame&flame.direction=inverted');
    await assertHeaviestPath(viewer, callers.nodes, 'ArrowDown', 3);
    await viewer.goTo('view=flame&flame.start-up=shown');
    const node = await assertHeaviestPath(viewer, tree.nodes, 'ArrowUp', 3);
    await press(viewer, 'Enter');
    await page.reload();
    await viewer.settled();
    const { x, y } = await probe(page, 3, 0.98);
    await page.mouse.move(x, y);
    assert.deepEqual(await tooltip(page), { name: node.name, total: node.total });
    await page.getByRole('button', { name: 'Reset zoom' }).click();
    await page.waitForURL((url) => !url.hash.includes('zoom'));
  });

  await t.test("start-up frames fold away, and a frame has its tier's colour", async () => {
    await viewer.goTo('view=flame');
    const { x, y } = await probe(page, 1, 0.3);
    await page.mouse.move(x, y);
    const { name } = await tooltip(page);
    assert(whole.sample.functions.find((row) => row.name === name).managed, name);

    const focus = `view=flame&${new URLSearchParams({ focus: hottest.name })}`;
    const colour = await page.locator('html').evaluate((root, tier) =>
      globalThis.getComputedStyle(root).getPropertyValue(`--tier-${tier}`), hottest.tier);
    await viewer.goTo(`${focus}&no-inline`);
    assert.equal((await probe(page, 1, 0.9)).colour, colour);
    await viewer.goTo(`${focus}&no-inline&search=nothing-like-it`);
    assert.notEqual((await probe(page, 1, 0.9)).colour, colour);
  });

  await t.test('a search says what passes through its matches', async () => {
    await viewer.goTo('view=overview&search=Module');
    const text = await page.getByRole('search').locator('output').textContent();
    assertShare(text, profile.json('--focus', 'Module').sample.total, whole.sample.total);
    const rows = await viewer.tableRows('Top functions');
    assert.equal(rows.length, parseInt(text));
    assert(rows.every((row) => row.Function.includes('Module')));
  });
  viewer.assertClean();

  await t.test('labels, states and groupings are chosen from lists', async () => {
    const wall = sandbox(t).record([buildWithLibrary('api_tags.c'), 'dozes'],
      { options: words('--event wall') });
    const other = await openViewer(browser, `${exportPage(wall)}#view=functions`);
    const choose = (label, value) =>
      other.page.getByRole('combobox', { name: label }).selectOption(value);
    await choose('Group by', 'label:phase');
    await assertFunctions(other, wall.json('--by', 'label:phase'));
    await choose('Label', 'phase=rest');
    await choose('State', 'blocked');
    await choose('Group by', 'function');
    await assertFunctions(other, wall.json(...words('--label phase=rest --state blocked')));
    other.assertClean();
  });
});
