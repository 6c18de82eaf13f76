// The viewer's code, addresses and sections have the numbers of `annotate`, `histogram` and
// `report`, whatever the selection. No browser.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  IS_SANITIZED, buildMono, buildNative, javaCommand, jdks, sandbox, vm, words,
} = require('./harness');
const { randomQueries } = require('./harness/random_queries');
const { exportedParts } = require('./harness/viewer_parts');
const { importViewer, optionsOf } = require('./harness/viewer_query');
const { assertSectionsAsReport } = require('./harness/viewer_sections');

const QUERIES = Number(process.env.VIEWER_QUERIES ?? (IS_SANITIZED ? 4 : 8));
const MODULES = words('data/activities data/machine data/placements query/annotation ' +
  'query/histogram query/hits query/pattern query/view');
const KINDS =
  { module: 'modules', extern: 'externs', static: 'statics', label: 'labels', jit: 'jit' };
const [jdk] = jdks(17);
const mono = vm('mono');

const hex = (number) => `0x${number.toString(16)}`;
const costly = (rows, describe) =>
  rows.filter(({ total }) => total).map((row) => `${describe(row)} ${row.self} ${row.total}`)
    .sort();

async function assertAsAnnotate(viewer, page, view, row, recording) {
  const { functions, code: allCode } = page.profile;
  const options = [...optionsOf(view.query).filter((option) => !option.startsWith('--by=')),
    `--function=${viewer.functionPattern(page.profile, row.function)}`, '--limit=100'];
  const expected = JSON.parse(recording.read('annotate', '--format=json', ...options))
    .functions.find(({ name }) => name === row.name);
  const actual = viewer.annotate(view, row.function);
  const scopeNames = (scopes) => scopes.map((scope) =>
    `${functions[scope.function]?.shownName ?? scope.function}:${scope.line}`);
  const instructions = (rows) =>
    costly(rows, (each) =>
      `${each.offset} ${each.text ?? each.instruction?.text} ${scopeNames(each.scopes)}`);
  const machines =
    await Promise.all(actual.listings.map(({ code }) => viewer.loadMachine(page, code)));
  // Code that the page had no room for has its costs, but no instructions.
  const listing = (address, { self, total }, rows, i) =>
    [address, self, total, machines[i] && instructions(rows)];
  const listings = actual.listings.map((each, i) => listing(hex(allCode[each.code].address), each,
    viewer.listingRows(view, row.function, each, machines[i]), i));
  const lines =
    expected.files.flatMap((file) => file.lines.map((line) => ({ ...line, file: file.path })));
  const place = ({ file, line }) => `${file}:${line}`;
  assert.deepEqual(
    [actual.self, actual.total, actual.withoutLine, costly(actual.lines, place), listings],
    [expected.self, expected.total, expected.without_line, costly(lines, place),
      expected.code.map((code, i) => listing(code.address, code, code.instructions, i))],
  );
}

function assertAsHistogram(histogram, view, { range, kinds, bins }, recording) {
  const options = [
    ...optionsOf(view.query).filter((option) => !option.startsWith('--by=')),
    `--bins=${bins}`, `--symbols=${kinds.map((kind) => KINDS[kind])}`,
    ...(range ? [`--range=${hex(range.low)}-${hex(range.high)}`] : []),
  ];
  const run = recording.box.jitsight(['histogram', '--format=json', ...options, recording.file]);
  assert.equal(run.status !== 0, histogram.weight === 0, run.stderr);
  if (run.status) return;
  const expected = JSON.parse(run.stdout);
  const { otherProcesses, outOfRange, kernel, bytecode, noAddress } = histogram.omitted;
  assert.deepEqual(
    [histogram.weight, Number(histogram.binSize), otherProcesses, outOfRange, kernel, bytecode,
      noAddress],
    [expected.total, expected.bin_size, ...Object.values(expected.omitted)], options.join(' '));
  assert.deepEqual(
    histogram.bins.map(({ start, end, weight, shares }) =>
      `${hex(start)} ${end - start} ${weight} ` +
      shares.map(({ symbol, weight: self }) =>
        [symbol.kind, symbol.name, symbol.start && hex(symbol.start), self]).sort()).sort(),
    expected.bins.map(({ start, size, self, symbols }) => `${start} ${size} ${self} ` +
      symbols.map((symbol) => [symbol.kind, symbol.name, symbol.start, symbol.self]).sort()).sort(),
    options.join(' '));
}

// Gives the page, and the sections that had rows.
async function compareAtRandom(recording, first = {}) {
  const viewer =
    Object.assign({}, ...await Promise.all(MODULES.map((name) => importViewer(`${name}.js`))));
  const page = await exportedParts(recording);
  const [activities, placements] =
    [await viewer.loadActivities(page), await viewer.loadPlacements(page)];
  const sections = new Set();
  const queries = [{ ...viewer.EMPTY_QUERY, ...first },
    ...await randomQueries(page.profile, QUERIES)];
  for (const [turn, random] of queries.entries()) {
    const query = { ...random, weight: random.weight || 'samples' };
    const view = viewer.makeView(page.profile, query);
    if (view.message) continue;
    for (const id of await assertSectionsAsReport(view, activities, recording)) sections.add(id);

    const byFunction = viewer.makeView(page.profile, { ...query, by: 'function' });
    const rows = byFunction.ranked.filter(({ name }) => !name.startsWith('['));
    const row = rows[turn % 2 ? (turn * 7) % rows.length : 0];
    if (row) await assertAsAnnotate(viewer, page, byFunction, row, recording);

    const hits = viewer.findHits(view, placements);
    const kinds = Object.keys(KINDS).filter((_, i) => (31 - ((turn * 5) % 31)) & (1 << i));
    const whole = { range: null, kinds, bins: [200, 7, 50][turn % 3] };
    const histogram = viewer.makeHistogram(hits, whole);
    assertAsHistogram(histogram, view, whole, recording);
    const symbol = histogram.symbols[turn % histogram.symbols.length];
    const part = { ...whole, range: symbol && { low: symbol.low, high: symbol.high } };
    if (symbol) assertAsHistogram(viewer.makeHistogram(hits, part), view, part, recording);
  }
  return { ...page, sections };
}

test('Java with inlining', { skip: jdk.skip }, async (t) => {
  const { profile } = await compareAtRandom(
    sandbox(t).record(javaCommand(jdk, 'KnownSplit', ['-Xbatch', '-Xmx32m'], ['0.4'])));
  assert(profile.frames.inlineDepth.some(Boolean));
});

test('Mono with everything traced', { skip: mono.skip }, async (t) => {
  const recording = sandbox(t).record([mono.path, buildMono('KnownCounts.cs')],
    { options: words('--trace alloc=all,exception,monitor,call,heapshot') });
  // The calls of a hidden function are not its caller's.
  const { sections } =
    await compareAtRandom(recording, { transforms: [{ kind: 'hide', pattern: 'Cleanup' }] });
  const wanted =
    words('gc alloc exception monitor heapshot call tier jit metadata thread marker counter ' +
      'overhead');
  assert.deepEqual(wanted.filter((id) => !sections.has(id)), []);
});

test('native code with labels', async (t) => {
  const { parts } =
    await compareAtRandom(sandbox(t).record([buildNative(['labels.c', 'labels.S'])]));
  assert.match(`${parts.get('placements')}`, /long_loop/);
});

test('traced blocks', async (t) => {
  const { sections } = await compareAtRandom(
    sandbox(t).record([buildNative('blocks.c'), 'all'], { options: words('--trace malloc') }));
  assert(sections.has('malloc'));
});

test('code that moves, and an address that is reused', async (t) => {
  const script = 'dump 1 monotonic load 0 alpha run 0 0.1 move 0 1 load 0 beta run 1 0.1 run 0 0.1';
  const { parts } = await compareAtRandom(
    sandbox(t).record([buildNative(['tiny_jit.c', 'tiny_jit_code.S']), ...words(script)]));
  assert.equal(JSON.parse(parts.get('placements')).moves.length, 1);
});
