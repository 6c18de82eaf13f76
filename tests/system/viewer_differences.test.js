// The viewer's differences are those of `jitsight diff`.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const {
  SOURCE, assertFailure, buildNative, exportPage, launchBrowser, openViewer, sandbox, startServer,
  testsOnlyPage, words,
} = require('./harness');

const HOSTILE = '</script><img src=x onerror=alert(1)>';
const VERDICTS = { more: 1, none: 0, less: -1 };

function viewerModule(name) {
  return import(path.join(SOURCE, 'viewer', name));
}

// Sixty functions of falling weight, `pace` times as slow, of which some have changed.
function folded(pace, changes) {
  const lines = Array.from({ length: 60 }, (_, i) => {
    const weight = Math.round((pace * (changes[i] ?? 1) * (9000 + 37 * (i % 7))) / (1 + i));
    return weight ? `main;group${i % 4};${i % 9 ? '' : 'again;again;'}work${i} ${weight}\n` : '';
  });
  return lines.join('');
}

async function partOf(server, name) {
  const headers = { 'Jitsight-Token': server.token };
  return (await fetch(`http://127.0.0.1:${server.port}/parts/${name}`, { headers })).arrayBuffer();
}

async function assertSameAsDiff(box, files, cases) {
  const [{ decodeProfile }, { makeView, EMPTY_QUERY }, { compare }] = await Promise.all(
    ['data/profile.js', 'query/view.js', 'query/comparison.js'].map(viewerModule));
  const server = await startServer(box, ['--before', ...files]);
  const after = decodeProfile(await partOf(server, 'profile'));
  const before = decodeProfile(await partOf(server, 'before'));
  for (const [options, query, pace = ''] of cases) {
    const view = makeView(after, { ...EMPTY_QUERY, ...query });
    const pairs = JSON.parse(Buffer.from(await partOf(server, `pairs/${view.choice.event}`)));
    const { changes } = compare(before, view, pairs, pace);
    const run = box.jitsight(['diff', '--format', 'json', ...words(options), ...files]);
    const wanted = JSON.parse(run.stdout);
    assert.equal(changes.length - 1, wanted.functions.length, options);
    const estimates = wanted.functions.flatMap(({ name, self, total }) => {
      const change = changes.find((other) => other.name === name) ?? assert.fail(name);
      return [[name, change.self, self], [name, change.total, total]];
    });
    for (const [name, ours, theirs] of [['all', changes[0].total, wanted.whole], ...estimates]) {
      const figures = [[ours.before, theirs.before], [ours.after, theirs.after],
        [ours.margin, (theirs.high - theirs.low) / 2]];
      for (const [a, b] of figures) {
        assert(Math.abs(a - b) <= 0.01 + 1e-4 * b, `${options} ${name}: ${a} is not ${b}`);
      }
      assert.equal(ours.verdict, VERDICTS[theirs.verdict], `${options} ${name}`);
    }
  }
}

function writeRuns(box) {
  box.write('before.txt', folded(1, { 7: 0 }));
  box.write('after.txt', `${folded(1.1, { 1: 1.5, 2: 0.5, 5: 0 })}main;${HOSTILE} 700\n`);
}

test('changes, noise and pace equal those of diff, under each selection', async (t) => {
  const box = sandbox(t);
  writeRuns(box);
  const transform = (kind, pattern) => ({ transforms: [{ kind, pattern }] });
  await assertSameAsDiff(box, ['before.txt', 'after.txt'], [
    ['', {}],
    ['--pace keep', {}, 'keep'],
    ['--focus group1 --pace remove', transform('focus', 'group1'), 'remove'],
    ['--hide script', transform('hide', 'script')],
    ['--exclude /^work5$/', transform('exclude', '/^work5$/')],
    ['--collapse-recursion', transform('collapse-recursion')],
  ]);

  const tasks = buildNative('tasks.c');
  box.record([tasks, ...words('first 0.3 second 0.1')], { options: words('-o a -F 2000') });
  box.record([tasks, ...words('first 0.1 second 0.3')], { options: words('-o b') });
  await assertSameAsDiff(box, ['a', 'b'], [
    ['', {}],
    ['--by module', { by: 'module' }],
    ['--time 0s-150ms --weight samples', { times: [[0, 150e6]], weight: 'samples' }],
  ]);
});

test('the page opens on the changes, and follows the selection', testsOnlyPage(),
  async (t) => {
    const box = sandbox(t);
    writeRuns(box);
    const after = box.profile('after.txt');
    const viewer = await openViewer(await launchBrowser(t),
      exportPage(after, 'page.html', '--before', 'before.txt'));
    const changes = async () => Object.fromEntries(
      (await viewer.tableRows('Changes')).map((row) => [row.Function, row.By]));
    assert.deepEqual(await changes(),
      { work1: '+50.0%', work2: '−50.0%', work5: 'gone', work7: 'new', [HOSTILE]: 'new' });
    await viewer.page.getByText('+10.0% in everything alike').waitFor();

    await viewer.goTo('focus=group2');
    assert.deepEqual(await changes(), { work2: '−50.0%' });
    await viewer.page.getByLabel('Also what is within noise').check();
    await viewer.settled();
    assert.match((await changes()).work6, /^[+−]0\.\d%$/);
    await viewer.goTo('focus=work7');
    await viewer.page.getByText(/^Before: no function matches/).waitFor();
    assert.equal(await viewer.page.locator('img').count(), 0);
    viewer.assertClean();

    fs.rmSync(box.path('page.html'));
    const cut =
      words('export --to html -o page.html --before before.txt --event samples after.txt');
    assertFailure(box.jitsight(cut), 1, /whole/);
  });
