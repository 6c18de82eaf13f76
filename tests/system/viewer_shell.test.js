// What stands around the viewer's panels: the menu and the keys, the history, the URL, and the
// command for the terminal.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { pathToFileURL } = require('node:url');
const {
  SOURCE, exportPage, jitsightPath, launchBrowser, openViewer, sandbox, testsOnlyPage, words,
} = require('./harness');

const HOSTILE = [
  '</script><img src=x onerror=alert(1)>', 'it\'s "$(touch made)" `id` \\ !! *', '-x &y=#z%20',
];
const FILE = "-my profile's.folded";
const STACKS = [
  'main;work;leaf 30', 'main;work 20', 'main;rest;leaf 10', 'main;rest;rest;tiny 4',
  ...HOSTILE.map((name, i) => `main;${name};leaf ${i + 1}`),
  'main;bell\x07\u202e 1', `${'deep;'.repeat(5000)}end 1`,
].join('\n');

const importApp = (name) => import(pathToFileURL(path.join(SOURCE, 'viewer/app', name)));

test('any word comes back from the shell as it was quoted', async (t) => {
  const { quoteForShell } = await importApp('command.js');
  const printable = [...HOSTILE, '', ' ', "''", '~', '=a', '{a,b}', 'é;|&<>()', '/^a\\.b$/',
    "\\'; touch made #\\", '\\\\'];
  const controls = ['a\nb', "\x1b[2J'; touch made; '\\", '\x031\x85!', 'a\u202eb'];
  const box = sandbox(t);
  const echo = (shell, given) => {
    const quoted = given.map(quoteForShell).join(' ');
    assert.doesNotMatch(quoted, /\p{Cc}/u);
    return box.run([shell, '-c', `printf '%s\\0' ${quoted}`]).stdout.split('\0').slice(0, -1);
  };
  assert.deepEqual(echo('bash', [...printable, ...controls]), [...printable, ...controls]);
  assert.deepEqual(echo('sh', printable), printable);
  assert.equal(echo('sh', controls).length, controls.length);
  assert.deepEqual(box.files(), []);
  // In fish, a backslash between quotes would take the closing one.
  assert.equal(quoteForShell("\\'"), String.raw`''\\''\'''`);
});

test('a state comes back from its fragment, and any fragment gives a state', async () => {
  const { fragmentOfState, stateOfFragment } = await importApp('fragment.js');
  const state = {
    query: {
      processes: ['7'], threads: HOSTILE, labels: ['a=b&c'], states: ['futex'], noIdle: true,
      times: [[0, 10e9], [1, 86_400_000_000_001], [100e9, Number.MAX_SAFE_INTEGER]],
      event: 'alloc', weight: 'period', by: 'label:a', search: '/a+/',
      transforms: [
        { kind: 'hide', pattern: 'b' }, { kind: 'no-inline' }, { kind: 'focus', pattern: 'a' },
      ],
    },
    view: 'tree',
    chosen: 12,
    options: { 'tree.direction': 'bottom-up' },
  };
  assert.deepEqual(stateOfFragment(fragmentOfState(state)), state);
  assert.deepEqual(
    stateOfFragment('%&__proto__=1&constructor&chosen=-1&time=2s-1s&time=NaN-&weight=x&=&toString'),
    stateOfFragment(''));
});

test('the shell', testsOnlyPage(), async (t) => {
  const box = sandbox(t);
  box.write(FILE, `${STACKS}\n`);
  const url = exportPage(box.profile(`./${FILE}`));
  const browser = await launchBrowser(t);
  const viewer = await openViewer(browser, `${url}?token=kept`);
  const { page } = viewer;
  const crumbs = () => page.getByRole('list', { name: 'Selection' }).locator('li')
    .evaluateAll((all) => all.map(({ title }) => title));
  const totals = async () => Object.fromEntries((await viewer.tableRows('Functions'))
    .map((row) => [row.Function, Number(row.Total)]));
  const cell = (name) => page.getByRole('grid', { name: 'Functions', exact: true })
    .getByRole('gridcell', { name, exact: true });
  const press = async (keys) => {
    for (const key of words(keys)) await page.keyboard.press(key);
    await viewer.settled();
  };
  const travel = async (key) => {
    const before = page.url();
    await page.keyboard.press(key);
    await page.waitForURL((now) => now.href !== before);
    await viewer.settled();
  };

  await t.test('the menu and the keys reshape, and the history has each step', async () => {
    await viewer.showTab('Functions');
    await cell('work').click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Exclude' }).click();
    await cell('leaf').click();
    await press('h r');
    await cell('rest').click();
    await press('m f');
    const all = ['exclude work', 'hide leaf', 'collapse recursion', 'focus rest'];
    assert.deepEqual([await crumbs(), await totals()], [all, { rest: 14, tiny: 4 }]);
    for (const kept of [3, 2]) {
      await travel('[');
      assert.deepEqual(await crumbs(), all.slice(0, kept));
    }
    await travel(']');
    await travel(']');
    await page.getByRole('button', { name: 'Remove hide leaf' }).click();
    await page.reload();
    await viewer.settled();
    assert.deepEqual(await totals(), { rest: 14, leaf: 10, tiny: 4 });
    assert.equal(new URL(page.url()).search, '?token=kept');
  });

  await t.test('the copied command gives the same numbers, whatever the names', async () => {
    await viewer.goTo('view=functions&hide=-x');
    await cell(HOSTILE[0]).click();
    await press('x');
    await cell(HOSTILE[1]).click();
    await press('h y');
    const command = await page.locator('.toast code').textContent();
    const env = { PATH: `${path.dirname(jitsightPath())}:/usr/bin:/bin` };
    const run = box.run(['sh', '-c', `${command} --format json`], { env });
    assert.equal(run.status, 0, `${command}\n${run.stderr}`);
    const reported = JSON.parse(run.stdout).sample.functions.map(({ total }) => total);
    const shown = await totals();
    assert.deepEqual(Object.values(shown), reported);
    assert.deepEqual([shown.main, HOSTILE.filter((name) => name in shown)], [70, []]);
    assert(!box.files().includes('made'));
  });

  await t.test('hostile names stay text in every view', async () => {
    for (const view of ['overview', 'tree', 'functions']) {
      await viewer.goTo(`view=${view}`);
      const text = await page.getByRole('tabpanel').innerText();
      for (const name of HOSTILE) assert(text.includes(name), `${view}: ${name}`);
      assert.doesNotMatch(text, /\u202e/);
    }
    await viewer.goTo(`view=flame&${new URLSearchParams({ focus: HOSTILE[0] })}`);
    await page.getByRole('application', { name: 'Flame graph' }).press('ArrowUp');
    assert.equal(await page.locator('#tooltip strong').textContent(), HOSTILE[0]);
    await press('m');
    assert.equal(await page.locator('.menu .heading').textContent(), HOSTILE[0]);
    await press('Escape');
    assert.equal(await page.locator('img').count(), 0);
  });

  await t.test('a search finds a frame 5,000 deep, and is one step of the history', async () => {
    await viewer.goTo('view=tree');
    await press('/ e n d Enter');
    const found = page.locator('.tree:visible tr.found');
    assert.equal(await found.getAttribute('aria-level'), '5001');
    await travel('[');
    assert.equal(await page.locator('.search input').inputValue(), '');
  });

  await t.test('a bad link says what is wrong, and can be undone', async () => {
    await viewer.goTo('view=<b>&chosen=999999&flame.zoom=junk&focus=/(/');
    assert.match(await page.locator('.empty:visible').innerText(), /not a regular expression/);
    await page.getByRole('button', { name: /^Remove focus/ }).click();
    assert.equal((await viewer.tableRows('Top functions'))[0].Function, 'leaf');
  });

  await t.test('there is help, and a dark theme', async () => {
    const background = () => page.locator('body').evaluate((body) =>
      globalThis.getComputedStyle(body).backgroundColor);
    const light = await background();
    await press('T ?');
    assert.match(await page.getByRole('dialog', { name: 'Help' }).innerText(), /Focus[^]*Reset the zoom/);
    assert.notEqual(await background(), light);
  });
  viewer.assertClean();

  await t.test('a page that was cut short says so', async () => {
    const text = fs.readFileSync(new URL(url), 'utf8');
    const cut = box.write('cut.html', text.slice(0, text.indexOf('id="part:profile"') + 200));
    await page.goto(pathToFileURL(cut).href);
    await viewer.settled();
    assert.match(await page.locator('.empty').innerText(), /cannot be opened[^]*export it again/);
  });
});
