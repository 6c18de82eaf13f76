// The viewer's queries under plain Node, beside `report`.
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { gunzipSync } = require('node:zlib');

const TIERS = [
  'unknown', 'native', 'kernel', 'interpreter', 'baseline', 'optimised', 'precompiled', 'jit',
  'runtime', 'gc', 'compiler',
];
const LIST_OPTIONS = { processes: 'process', threads: 'thread', labels: 'label', states: 'state' };

// importViewer('query/view.js')
function importViewer(file) {
  return import(pathToFileURL(path.resolve(__dirname, '../../../viewer', file)).href);
}

// The profile that `export --to html` puts in its page with these options, decoded.
async function exportedProfile(recording, ...options) {
  const { decodeProfile } = await importViewer('data/profile.js');
  const page = recording.read('export', '--to', 'html', ...options);
  const [, letters] = /id="part:profile"[^>]*>([^<]*)</.exec(page);
  return decodeProfile(new Uint8Array(gunzipSync(Buffer.from(letters, 'base64'))).buffer);
}

function optionsOf(query) {
  return [
    ...Object.entries(LIST_OPTIONS).flatMap(([field, option]) =>
      query[field].map((word) => `--${option}=${word}`)),
    ...query.times.map(([start, end]) => `--time=${start}ns-${end}ns`),
    ...query.transforms.map(({ kind, pattern }) => `--${kind}${pattern ? `=${pattern}` : ''}`),
    query.noIdle && '--no-idle',
    query.event && `--event=${query.event}`,
    query.weight && `--weight=${query.weight}`,
    `--by=${query.by}`,
  ].filter(Boolean);
}

function describe({ name, module, file, line }) {
  return JSON.stringify([name, module, file, line]);
}

// As the `nodes` of a report.
function nodesOf(view, tree) {
  const nodes = [];
  for (const open = [...tree.children(0)]; open.length;) {
    const id = open.pop();
    const children = tree.children(id);
    const totals = children.map((child) => tree.total(child));
    assert.deepEqual(totals, [...totals].sort((a, b) => b - a));
    assert.equal(tree.hasChildren(id), children.length > 0);
    assert.equal(tree.tiers(id).reduce((sum, weight) => sum + weight), tree.total(id));
    nodes.push({
      ...view.rows[tree.row(id)], id, parent: tree.parent(id) || null, self: tree.self(id),
      total: tree.total(id),
    });
    for (const child of children) open.push(child);
  }
  return nodes;
}

function assertSameTree(nodes, expected) {
  const paths = new Map();
  const lines = (list) => {
    const pathOf = new Map();
    return list.map((node) => {
      const key = `${pathOf.get(node.parent)} ${describe(node)}`;
      if (!paths.has(key)) paths.set(key, paths.size);
      pathOf.set(node.id, paths.get(key));
      return `${key} ${node.self} ${node.total}`;
    }).sort();
  };
  assert.deepEqual(lines(nodes), lines(expected));
}

function assertSameRows(view, { functions }) {
  const lines = (rows, tierName) => rows.map((row) =>
    `${describe(row)} ${row.self} ${row.total} ${tierName(row.tier)} ${row.managed}`).sort();
  assert.deepEqual(lines(view.ranked, (tier) => TIERS[tier]), lines(functions, String));
  assert.deepEqual(view.ranked.map(({ name }) => name), functions.map(({ name }) => name));
}

function assertSameTotals({ totals, quality }, { sample, quality: expected }) {
  assert.deepEqual(
    [totals.samples, totals.weight, totals.managed, totals.unresolved, totals.tiers],
    [sample.total, sample.weight, sample.managed, sample.unresolved,
      TIERS.map((tier) => sample.tiers[tier] ?? 0)],
  );
  assert.deepEqual(
    [totals.named, totals.complete, totals.maybeInFocus, quality.lost, quality.throttled],
    [expected.named, expected.complete, expected.maybe_in_focus, expected.lost, expected.throttled],
  );
  assert.deepEqual(quality.problems, expected.problems);
}

// That a view is what `report` gives for its query, or that both refuse it. True unless they do.
function assertAsReport(view, recording, ...more) {
  const options = [...optionsOf(view.query), ...more];
  if (view.weighsByPeriod) options.push('--weight=period');
  const run = recording.box.jitsight([
    'report', '--format=json', '--sections=sample,tree,callers,quality', ...options, recording.file,
  ]);
  try {
    assert.equal(run.status !== 0, view.message !== null, run.stderr || view.message?.cause);
    if (view.message) {
      assert.deepEqual([...view.ranked, ...view.topDown.children(0), ...view.bottomUp.children(0)],
        []);
      return false;
    }
    const report = JSON.parse(run.stdout);
    assertSameTotals(view, report);
    assertSameRows(view, report.sample);
    assertSameTree(nodesOf(view, view.topDown), report.tree.nodes);
    if (report.callers.depth_limit === null) {
      assertSameTree(nodesOf(view, view.bottomUp), report.callers.nodes);
    }
    return true;
  } catch (error) {
    throw new Error(`the viewer and report differ for ${options.join(' ')}`, { cause: error });
  }
}

module.exports = { assertAsReport, exportedProfile, importViewer, nodesOf, optionsOf };
