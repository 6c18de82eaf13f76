// The live controls and the run box of `jitsight view`, in a browser.
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const {
  launchBrowser, needsProgram, openViewer, program, sandbox, startServer, testsOnlyPage, vm,
} = require('./harness');
const { importViewer } = require('./harness/viewer_query');

const node = vm('node20');
const NEEDS = { skip: needsProgram('chromium').skip || node.skip };
const HOSTILE = '</script><img src=x onerror=alert(1)>';

function controlsOf({ page }) {
  const bar = page.getByRole('toolbar', { name: 'Recording' });
  return {
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    reaches: (state) => bar.getByRole('status').getByText(state, { exact: true }).waitFor(),
    says: (text) => bar.getByText(text).waitFor(),
    lists: (name) => page.getByRole('grid', { name: 'Top functions' }).getByText(name).first()
      .waitFor(),
  };
}

// Until the table of functions has the numbers of `report`.
async function showsSameAs(viewer, profile) {
  const [{ name, self }] = profile.json().sample.functions;
  await viewer.showTab('Functions');
  await viewer.page.getByRole('grid', { name: 'Functions' }).getByRole('row')
    .filter({ hasText: name })
    .filter({ has: viewer.page.getByText(self.toLocaleString('en-GB'), { exact: true }) })
    .first().waitFor();
  await viewer.showTab('Overview');
}

// The detail views must have let go of the parts of every earlier edition.
async function showsSameDetails(viewer, profile) {
  const { page } = viewer;
  await viewer.showTab('Code');
  await page.locator('table[aria-label="Machine code"] tr[aria-selected=true]').waitFor();
  const shown = await page.locator('select[aria-label=Function] option:checked').textContent();
  const name = shown.split(' · ')[0].replace(/[$.()[]/g, '\\$&');
  const { functions: [{ code: [code] }] } =
    JSON.parse(profile.read('annotate', '--format=json', `--function=/^${name}$/`));
  const texts = new Map(code.instructions.map(({ offset, text }) => [offset.toString(16), text]));
  const rows = (await viewer.tableRows('Machine code')).filter((row) => row.Total && row.Offset);
  assert.notEqual(rows.length, 0);
  for (const { Offset, Instruction } of rows) {
    assert(Instruction.replace(/ +/g, ' ').startsWith(texts.get(Offset) || '('), Instruction);
  }
  await viewer.showTab('Addresses');
  const { total } = JSON.parse(profile.read('histogram', '--format=json'));
  await page.getByText(`Total ${total.toLocaleString('en-GB')}`, { exact: true }).waitFor();
}

// While the recording grows.
async function visitDetails(viewer) {
  for (const title of ['Code', 'Addresses', 'Sections']) {
    await viewer.showTab(title);
    await viewer.page.locator('main tr[aria-rowindex]:visible').first().waitFor();
  }
  await viewer.showTab('Overview');
}

const NEEDS_PAGE = { skip: NEEDS.skip || testsOnlyPage().skip };

test('start, stop, clear and save steer a live recording', NEEDS_PAGE, async (t) => {
  const box = sandbox(t);
  const server = await startServer(box,
    ['--paused', '--', node.path, program('known_split.js'), '300']);
  const viewer = await openViewer(await launchBrowser(t), server.url);
  const { page } = viewer;
  const { press, reaches, says, lists } = controlsOf(viewer);
  await reaches('Stopped');
  await page.getByText('No samples yet').waitFor();

  await press('Start');
  await reaches('Recording');
  await lists('caller50');
  await visitDetails(viewer);
  await press('Stop');
  await reaches('Stopped');
  const first = box.profile();
  await showsSameAs(viewer, first);
  const { total } = first.json().sample;

  await press('Save');
  await says(/Saved a copy in .*profile-snapshot-000001\.jitsight/);
  assert.equal(box.profile('profile-snapshot-000001.jitsight').json().sample.total, total);

  await press('Clear');
  await page.getByText('No samples yet').waitFor();
  await press('Start');
  await lists('caller50');

  await page.getByLabel('Collect garbage first').check();
  await page.getByLabel('Clear first').check();
  const before = first.json().header.start_unix_ms;
  await Promise.all([page.waitForResponse(/live\/start/), press('Start')]);
  await lists('caller50');
  server.signal('SIGINT');
  await reaches('Ended');
  await says('Saved in profile.jitsight');
  const last = box.profile();
  assert(last.json().header.start_unix_ms > before);
  assert.deepEqual(last.problems(/gc-first/), []);
  await showsSameAs(viewer, last);
  await showsSameDetails(viewer, last);
  assert.equal(await page.getByRole('button', { name: 'Run…' }).count(), 0);
  viewer.assertClean();
});

test("a profile's source never gives the parts of a later one", async (t) => {
  const box = sandbox(t);
  box.write('stacks.txt', 'main;work 3\n');
  const server = await startServer(box, ['stacks.txt']);
  const { fetch } = globalThis;
  t.mock.method(globalThis, 'fetch', (to, options) => fetch(new URL(to, server.url), options));
  globalThis.location = new URL(server.url);
  const { onStale, openServerSource, order } = await importViewer('live/server.js');
  const { Outdated } = await importViewer('data/outdated.js');
  const whenStale = t.mock.fn();
  onStale(whenStale);
  const [older, newer] = [openServerSource(), openServerSource()];
  await older.part('profile');
  await order('show', { number: '0' });
  await newer.part('profile');
  assert(await newer.part('placements'));
  await assert.rejects(older.part('placements'), Outdated);
  assert.equal(whenStale.mock.callCount(), 1);
});

test('the run box profiles snippets and commands, whose output stays text', NEEDS, async (t) => {
  const box = sandbox(t);
  const env = { PATH: `${path.dirname(node.path)}:/usr/bin:/bin` };
  const server = await startServer(box, ['--allow-run'], { env });
  const viewer = await openViewer(await launchBrowser(t), server.url);
  const { page } = viewer;
  const { press, reaches, says, lists } = controlsOf(viewer);

  await page.getByLabel('Run as').selectOption('node');
  await page.getByLabel('What to run').fill(`
    function spinning() { while (process.cpuUsage().user < 3e5) for (let i = 0; i < 1e6; i++); }
    spinning();
    console.log(${JSON.stringify(HOSTILE)});`);
  await press('Run and profile');
  await says('Saved in run-1.jitsight');
  await lists('spinning');
  assert.equal(await page.getByRole('log').textContent(), `${HOSTILE}\n`);
  await showsSameAs(viewer, box.profile('run-1.jitsight'));

  await page.getByLabel('Run as').selectOption('');
  await page.getByLabel('What to run').fill(`echo '${HOSTILE}' again; sleep 100`);
  await page.keyboard.press('Control+Enter');
  await page.getByRole('log').getByText('again').waitFor();
  await reaches('Recording');
  await press('End the program');
  await says('It exited with 143. Saved in run-2.jitsight');

  await page.getByLabel('Show', { exact: true }).selectOption('1');
  await lists('spinning');
  assert.equal(await page.locator('img').count(), 0);
  viewer.assertClean();

  server.signal('SIGTERM');
  assert.equal((await server.finished()).status, 0);
  await says('jitsight view has ended');
  assert.deepEqual(box.files(), ['run-1.jitsight', 'run-2.jitsight']);
});
