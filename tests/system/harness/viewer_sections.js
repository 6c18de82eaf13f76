// The tables of the viewer's sections, beside those of `report`.
'use strict';

const assert = require('node:assert/strict');
const { importViewer, optionsOf } = require('./viewer_query');

const FILES = ['traced', 'runtime', 'recording', 'tiers']
  .map((name) => `views/sections_${name}.js`);
const nameOr = (name) => name || '[unknown]';
const orBlank = (number) => number || -Infinity;

// By section and table: the titles of some columns, and their values as the report has them.
function tracedTables(report, { amount, key, type, site }) {
  const titles = [amount, 'Count', type].filter(Boolean);
  const values = (row, name) => [row[key], row.count, type && name].filter((v) => v !== undefined);
  return {
    ...(type && { 'By type': [titles, report.types.map((row) => values(row, row.name))] }),
    [site]: [[...titles, 'Function', 'Called from'],
      report.sites.map((row) => [...values(row, row.type), row.name, row.callers.join(' ← ')])],
  };
}

const EXPECTED = {
  gc: ({ kinds, pauses }) => ({
    'By kind': [['Pauses', 'Total', 'Mean', 'p99', 'Maximum', 'Kind'], kinds.map((row) =>
      [row.count, row.total_ns, row.mean_ns, row.p99_ns, row.maximum_ns, nameOr(row.name)])],
    'Each pause': [['At', 'Pause', 'Heap after', 'Cause'], pauses.map((row) =>
      [row.time_ns, row.duration_ns, orBlank(row.heap_bytes), row.cause])],
  }),
  alloc: (report) =>
    tracedTables(report, { amount: 'Bytes', key: 'bytes', type: 'Type', site: 'Allocated in' }),
  exception: (report) => tracedTables(report, { type: 'Exception', site: 'Thrown in' }),
  monitor: (report) =>
    tracedTables(report, { amount: 'Waited', key: 'wait_ns', type: 'Lock', site: 'Waited in' }),
  malloc: (report) => ({
    ...tracedTables(report, { amount: 'Bytes', key: 'bytes', site: 'Allocated in' }),
    ...tracedTables(report.never_freed,
      { amount: 'Bytes', key: 'bytes', site: 'Never freed, from' }),
  }),
  call: ({ functions }) => ({
    'Functions called': [['Self', 'Total', 'Calls', 'Function'],
      functions.map((row) => [row.self_ns, row.total_ns, row.calls, row.name])],
  }),
  heapshot: ({ shots, types }) => ({
    Shots: [['At', 'Live', 'Objects', 'Growth', 'Shot'], shots.map((row) =>
      [row.time_ns, row.bytes, row.count, row.bytes_growth ?? -Infinity, row.reason])],
    'Live at': [['Live', 'Objects', 'Type'], types.map((row) => [row.bytes, row.count, row.name])],
  }),
  tier: ({ tiers, functions, units }) => {
    const seen = Object.keys(tiers).filter((tier) => tiers[tier]);
    const table = (title, rows) => [[title, 'Self', ...seen],
      rows.map((row) => [row.name, row.self, ...seen.map((tier) => orBlank(row.tiers[tier]))])];
    return { 'By function': table('Function', functions), 'By script': table('Name', units) };
  },
  jit: (report) => ({
    'By compiler': [['Methods', 'Code', 'Compiler'],
      report.tiers.map((row) => [row.compiled_methods, row.code_bytes, row.compiler])],
    'Most recompiled': [['Times', 'Code', 'Function'],
      report.recompiled.map((row) => [row.compilations, row.code_bytes, row.name])],
    'Slowest to compile': [['Time', 'Times', 'Method'],
      report.compile_time.methods.map((row) => [row.total_ns, row.count, row.name])],
    'Most deoptimised': [['Times', 'Method', 'Reason'],
      report.deoptimisations.methods.map((row) => [row.count, nameOr(row.name), row.reason])],
  }),
  metadata: ({ kinds, loaded }) => ({
    'By kind': [['Times', 'Took'], kinds.map((row) => [row.count, orBlank(row.duration_ns)])],
    'By name': [['Times', 'Size', 'Name'],
      loaded.map((row) => [row.count, orBlank(row.bytes), row.name])],
  }),
  thread: ({ threads }) => ({
    Threads: [['Samples', 'Thread', 'TID'], threads.map((row) => [row.samples, row.name, row.tid])],
  }),
  marker: ({ kinds }) => ({
    Markers: [['Count', 'Total', 'Mean', 'Maximum', 'With stack', 'Category', 'Marker'],
      kinds.map((row) => [row.count,
        ...[row.total_ns, row.mean_ns, row.maximum_ns, row.with_stack].map(orBlank),
        row.category, row.name])],
  }),
  counter: ({ counters }) => ({
    Counters: [['Counter', 'First', 'Last', 'Minimum', 'Mean', 'Maximum'],
      counters.map((row) => [row.name, row.first, row.last, row.minimum, row.mean, row.maximum])],
  }),
  overhead: ({ measures }) => ({
    Overhead: [['Measure', 'Mean', 'Minimum', 'Maximum', 'Count'],
      measures.map((row) => [row.title, row.mean, row.minimum, row.maximum, row.count])],
  }),
};

// The report rounds a mean to 15 digits.
function lines(rows) {
  const text = (value) => (typeof value === 'number' ? Number(value.toPrecision(15)) : value);
  return rows.map((row) => row.map(text).join(' | ')).sort();
}

// Gives the ids of the sections that had a row.
async function assertSectionsAsReport(view, activities, recording) {
  const modules = await Promise.all(FILES.map(importViewer));
  const sections = modules.flatMap(Object.values);
  const options = optionsOf(view.query);
  const report = recording.json(`--sections=${sections.map(({ id }) => id)}`, ...options);
  const filled = [];
  for (const section of sections) {
    const { tables } = section.make(view, activities, {});
    const expected = EXPECTED[section.id](report[section.id]);
    for (const [title, [titles, rows]] of Object.entries(expected)) {
      const table = tables.find((each) => each.title.startsWith(title));
      const shown = (table?.rows ?? []).map((row) =>
        titles.map((wanted) => table.columns.find((column) => column.title === wanted)
          .sortBy(row)));
      assert.deepEqual(lines(shown), lines(rows), `${section.id}, ${title}: ${options.join(' ')}`);
      if (rows.length) filled.push(section.id);
    }
  }
  return filled;
}

module.exports = { assertSectionsAsReport };
