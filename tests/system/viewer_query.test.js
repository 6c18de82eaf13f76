// The viewer selects and adds up by itself, and must come to the numbers of `report`. No browser.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  IS_SANITIZED, buildNative, buildWithLibrary, javaCommand, jdks, program, sandbox,
  vm, words,
} = require('./harness');
const { randomQueries } = require('./harness/random_queries');
const {
  assertAsReport, exportedProfile, importViewer, nodesOf, optionsOf,
} = require('./harness/viewer_query');

const QUERIES = Number(process.env.VIEWER_QUERIES ?? (IS_SANITIZED ? 15 : 20));
const BINS = 97;
const [jdk] = jdks(17);
const node = vm('node20');

const FOLDED = [
  'main;a;a;a;b 5', 'main;a;b;a;b 3', 'main;b;f(x) 2', 'main;x.y[0] 7', 'main;x\\d+ 11', 'a 1',
  'main;né;n{2} 13', 'main;a-b;a]b 17', 'main;aab;tab\there 19', 'main;a|b;^$ 23',
  '[truncated];b 4',
].join('\n');

const EXPRESSIONS = String.raw`a ^a$ ^(a|b)$ a+?b a{2} a{,1}b$ ^a{1,}$ n\{2 \d [\d] ^n.$ ^n..$
  []] [^]a-z] [a-] [[:upper:][:digit:]] [[:punct:]] [[.-.]] [[=b=]] \<b a\> \bb \Bb ^\w$ \W \s
  ^\S$ ^(a|b|)+$ ^(a{1,2}|b){2,3}$ (^|n)\b.?$ x\) x) ()
  a|| a** \. ated truncated ^*a *a (a [a [] [^] a{ a{x} a{} a{2,1} [[:no:]] [b-a] \1 (?:a) zzz`
  .split(/\s+/);

function importFolded(t) {
  const box = sandbox(t);
  box.write('stacks.folded', `${FOLDED}\n`);
  return box.profile('stacks.folded');
}

// The top-down tree, as `export --to folded` writes it.
function foldedLines(view) {
  const paths = new Map([[null, '']]);
  return nodesOf(view, view.topDown).flatMap(({ id, parent, name, self }) => {
    paths.set(id, `${paths.get(parent)};${name.replace(/;/g, ':').replace(/\p{Cc}/gu, '?')}`);
    return self ? `${paths.get(id).slice(1)} ${self}` : [];
  }).sort();
}

async function compareAtRandom(recording, ...naming) {
  const { makeView } = await importViewer('query/view.js');
  const profile = await exportedProfile(recording, ...naming);
  let answered = 0;
  for (const query of await randomQueries(profile, QUERIES)) {
    const view = makeView(profile, query);
    if (!assertAsReport(view, recording, ...naming) || answered++ % 4) continue;
    const weight = view.weighsByPeriod ? ['--weight=period'] : [];
    const options = [...optionsOf(query), ...weight, ...naming];
    const folded = recording.read('export', '--to=folded', ...options);
    assert.deepEqual(foldedLines(view), folded.split('\n').filter(Boolean).sort());
  }
  assert(answered >= QUERIES / 5, `only ${answered} queries selected anything`);
  return profile;
}

test('Java with inlining and traced events is as in the report', { skip: jdk.skip }, async (t) => {
  const flags = ['-Xbatch', '-Xmx32m'];
  const recording = sandbox(t).record(javaCommand(jdk, 'KnownSplit', flags, ['0.4']),
    { options: words('--trace alloc,exception') });
  const profile = await compareAtRandom(recording);
  assert(profile.frames.inlineDepth.some(Boolean));
});

// What the timeline draws adds up to the time of each tier and state.
async function assertTimelineAsReport(profile, recording) {
  const { makeView, EMPTY_QUERY } = await importViewer('query/view.js');
  const { SERIES_COUNT, binTrack, tracksOf } = await importViewer('query/tracks.js');
  const { TIER_NAMES, STATE_NAMES } = await importViewer('data/profile.js');
  const view = makeView(profile, EMPTY_QUERY);
  const time = 2 * profile.duration;
  const drawn = new Array(SERIES_COUNT).fill(0);
  for (const track of tracksOf(view).filter(({ thread }) => thread)) {
    binTrack(view, track, [0, time], BINS).forEach((share, at) => {
      drawn[at % SERIES_COUNT] += (share * time) / BINS;
    });
  }
  const rows = [['--by=tier', '--state=running'], ['--by=state']].flatMap((options) =>
    recording.json('--sections=sample', '--weight=period', ...options).sample.functions);
  [...TIER_NAMES, ...STATE_NAMES.slice(1)].forEach((series, i) => {
    const own = rows.filter(({ name }) => name.split(' ')[0] === series);
    const expected = own.reduce((sum, { self }) => sum + self, 0);
    assert(Math.abs(drawn[i] - expected) < view.event.period / 2, `${series}: ${drawn[i]}`);
  });
}

test('Node is as in the report, with positions in its names', { skip: node.skip }, async (t) => {
  const command = [node.path, '--allow-natives-syntax', program('node/tiers.js')];
  const recording = sandbox(t).record(command, { options: words('-F 400') });
  const profile = await compareAtRandom(recording, '--sourcepos');
  await assertTimelineAsReport(profile, recording);

  const { lanesOf } = await importViewer('query/lanes.js');
  const { kinds } = recording.json('--sections=marker').marker;
  for (const [title, isIn] of [
    ['GC', ({ category }) => category === 'gc'],
    ['Compilation', ({ name }) => name.startsWith('compilation')],
    ['Deoptimisation', ({ name }) => name.startsWith('deoptimisation')],
  ]) {
    assert.equal(lanesOf(profile).find((lane) => lane.title === title)?.items.length ?? 0,
      kinds.filter(isIn).reduce((sum, { count }) => sum + count, 0), title);
  }
  assert(kinds.length > 0);
});

test('wall-clock samples of several processes are as in the report', async (t) => {
  const script = `"$0" idle 3 rest 0.1 kernel 0.05 & "$0" kernel 0.05 rest 0.1; wait`;
  const recording = sandbox(t).record(['sh', '-c', script, buildNative('waits.c')],
    { options: words('--event wall') });
  const profile = await compareAtRandom(recording);
  assert(profile.samples.repeats.some(Boolean));
  await assertTimelineAsReport(profile, recording);
});

test('traced blocks are as in the report, and weigh by their bytes unasked', async (t) => {
  const { makeView, EMPTY_QUERY } = await importViewer('query/view.js');
  const recording = sandbox(t).record([buildNative('blocks.c'), 'all'],
    { options: words('--trace malloc') });
  const profile = await compareAtRandom(recording);
  const unitOf = (weight) => makeView(profile, { ...EMPTY_QUERY, event: 'leak', weight }).unit;
  assert.deepEqual([unitOf(''), unitOf('samples')], ['bytes', 'samples']);
});

test('labels are as in the report, and a page holds only what was selected', async (t) => {
  const { makeView, EMPTY_QUERY } = await importViewer('query/view.js');
  const recording = sandbox(t).record([buildWithLibrary('api_tags.c'), 'dozes'],
    { options: words('--event wall') });
  const whole = await compareAtRandom(recording);

  const middle = Math.floor(whole.duration / 2);
  const cut = await exportedProfile(recording, '--label=phase=work', `--time=${middle}ns-`,
    '--hide=leaf_a');
  const tags = new Set(Array.from(cut.samples.context, (context) => cut.contexts[context].tags));
  assert.deepEqual([...tags], ['phase=work']);
  assert(cut.samples.count < whole.samples.count);
  const used = new Set(cut.samples.stack);
  for (const stack of used) used.add(cut.stacks.parent[stack]);
  assert(cut.stacks.frame.every((frame, stack) => !frame || used.has(stack)));
  assert.deepEqual(cut.query.transforms, [{ kind: 'hide', pattern: 'leaf_a' }]);

  // Whatever is asked of the page, its command gives the same of the whole recording.
  for (const change of [cut.query, {}, { times: [[0, whole.duration - 1]], by: 'state' }]) {
    assert(assertAsReport(makeView(cut, { ...EMPTY_QUERY, ...change }), recording));
  }
  for (const change of [{ labels: ['phase'] }, { times: [[0, middle]] }]) {
    const { message } = makeView(cut, { ...EMPTY_QUERY, ...change });
    assert.match(message.cause, /left out of this page/);
  }
});

test('an import is as in the report', (t) => compareAtRandom(importFolded(t)));

test('regular expressions mean what they mean to the report', async (t) => {
  const { makeView, EMPTY_QUERY } = await importViewer('query/view.js');
  const recording = importFolded(t);
  const profile = await exportedProfile(recording);
  for (const expression of EXPRESSIONS) {
    const transforms = [{ kind: 'hide', pattern: `/${expression}/` }];
    assertAsReport(makeView(profile, { ...EMPTY_QUERY, transforms }), recording);
  }
});

test('no regular expression takes for ever, and each agrees with RegExp', async () => {
  const { compilePosix } = await importViewer('query/posix.js');
  assert.equal(compilePosix('(.*)*x')('a'.repeat(10_000)), false);
  assert.throws(() => compilePosix('((a{999}){999}){999}'), /too costly/);
  assert.throws(() => compilePosix('a.{9000}x')('ab'.repeat(10_000)), /too costly/);
  assert.throws(() => compilePosix(String.raw`(a)\1`), /knows no/);

  let seed = 1;
  const pick = (items) => items[(seed = (seed * 48271) % 0x7fffffff) % items.length];
  const piece = (depth) => pick([
    () => pick(words(String.raw`^ $ \b \B`)),
    () => pick(words('a b - . [ab]')) + pick(['', '', '*', '+', '?', '{2}']),
    () => (depth ? `(${branches(depth - 1)})${pick(['', '*', '+', '{0,2}', '{2,}'])}` : 'a'),
  ])();
  const branches = (depth) => piece(depth) + pick(['', '', '|']) + piece(depth) + piece(depth);
  for (let i = 0; i < 500; i++) {
    const expression = branches(2);
    const matches = compilePosix(expression);
    for (const text of words('a b ab a-b bba aab- --')) {
      assert.equal(matches(text), RegExp(expression).test(text), `${expression} in ${text}`);
    }
  }
});

test('the pattern of a function names it alone, and its neighbours count once', async (t) => {
  const { makeView, EMPTY_QUERY } = await importViewer('query/view.js');
  const { functionPattern, patternLabel, searchRows } = await importViewer('query/pattern.js');
  const recording = importFolded(t);
  const profile = await exportedProfile(recording);
  const view = makeView(profile, EMPTY_QUERY);
  for (const row of view.ranked) {
    const pattern = functionPattern(profile, row.function);
    const { rows } = searchRows(view, pattern);
    assert.deepEqual(view.rows.filter(({ index }) => rows[index]), [row]);
    assert.equal(recording.json('--focus', pattern).sample.total, row.total);
    if (!row.name.includes('\t')) assert.equal(patternLabel(pattern), row.name);
  }
  const { callers, callees } = view.neighbours(view.ranked.find(({ name }) => name === 'a').index);
  const named = (list) => list.map(({ row, weight }) => `${view.rows[row].name} ${weight}`);
  assert.deepEqual([named(callers), named(callees)], [['main 8', 'a 5', 'b 3'], ['b 8', 'a 5']]);
});

test('a page is refused for a wrong call, before any file is written', (t) => {
  const { box, file } = importFolded(t);
  for (const [options, message] of [
    ['--to html --focus absent', /no function matches 'absent'/],
    ['--to html --source-path absent', /cannot find 'absent'/],
    ['--to html --inverted', /are for svg/],
    ['--to svg --source-path .', /--source-path .*for html/],
  ]) {
    const run = box.jitsight(['export', '-o', 'out', ...words(options), file]);
    assert.notEqual(run.status, 0);
    assert.match(run.stderr, message);
  }
  assert.deepEqual(box.files(), ['stacks.folded']);
});
