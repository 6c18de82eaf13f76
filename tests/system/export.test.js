// pprof, speedscope and trace events, each opened by its real reader.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { SOURCE, assertNear, needsProgram, openPage, sandbox, vm } = require('./harness');

const RECORDING = fs.readFileSync(path.join(SOURCE, 'tests/recordings/version-1.jitsight'));
const MODULES = path.join(SOURCE, 'node_modules');
const HOSTILE = ['</script><img src=x onerror=alert(1)>', '"\\', '\x1b[2Jclear'];
const STACKS = `main;work 30\nmain;rest 10\nmain 5\n${HOSTILE.join(' 1\n')} 1\n`;

function exported(box, input, format, ...options) {
  const output = `out.${format}`;
  const run = box.jitsight(['export', '--to', format, '-o', output, ...options, '-'], { input });
  assert.equal(run.status, 0, run.stderr);
  return box.path(output);
}

const sorted = (stacks) => stacks.rows.map((row) => `${row.frames.join(';')} ${row.count}`).sort();

test('a pprof export reads back to the same stacks', (t) => {
  const box = sandbox(t);
  for (const [input, ...options] of [
    [RECORDING], [RECORDING, '--by', 'line'], [STACKS], ['[truncated];a;b 2\n[truncated] 1\n'],
    [`${'deep;'.repeat(100_000)}end 1\n`],
  ]) {
    const original = box.profile(box.write('original', input));
    const copy = box.profile(exported(box, input, 'pprof', ...options));
    assert.deepEqual(sorted(copy.stacks()), sorted(original.stacks(...options)));
  }
});

test('go tool pprof finds the times, the lines and the threads', needsProgram('go'), (t) => {
  const box = sandbox(t);
  const file = exported(box, RECORDING, 'pprof');
  const pprof = (...options) => {
    const run = box.run([needsProgram('go').path, 'tool', 'pprof', ...options, file]);
    assert.deepEqual([run.status, run.stderr], [0, '']);
    return run.stdout;
  };
  const original = box.profile(box.write('original', RECORDING));
  const { total, functions } = original.json('--verbose').sample;
  const top = pprof('-top', '-nodefraction=0', '-sample_index=samples');
  assert.match(top, /^File: node$/m);
  assert.match(top, new RegExp(`of ${total} total`));
  const rows = new Map([...top.matchAll(/^ *(\d+) +\S+ +\S+ +(\d+) +\S+ +(.*?)( \(.*inline\))?$/gm)]
    .map(([, self, all, name]) => [name, [Number(self), Number(all)]]));
  for (const row of functions.slice(0, 5)) {
    assert.deepEqual(rows.get(row.name), [row.self, row.total], row.name);
  }
  const nanoseconds = original.stacks('--weight', 'period').total;
  assert.match(pprof('-top', '-unit=ns'), new RegExp(`of ${nanoseconds}ns total`));
  assert.match(pprof('-top', '-lines'), /primes\.js:\d+/);
  assert.match(pprof('-tags'), /thread:[^]*node/);
});

test('speedscope shows the totals, and names as text', needsProgram('chromium'), async (t) => {
  const box = sandbox(t);
  const file = box.path('stacks.speedscope.json');
  fs.renameSync(exported(box, STACKS, 'speedscope'), file);
  const { page, errors } = await openPage(t);
  await page.goto(`file://${MODULES}/speedscope/dist/release/index.html`);
  await page.setInputFiles('input[type=file]', file);
  await page.getByText('Sandwich').click();
  await page.locator('tr', { hasText: 'work' }).waitFor();
  const rows = (await page.locator('tr').allInnerTexts()).map((row) => row.replace(/\s+/g, ' '));
  const shown = rows.join('\n');
  assert.match(shown, /45 \(94%\) 5 \(10%\) main/);
  assert.match(shown, /30 \(63%\) 30 \(63%\) work/);
  assert(shown.includes(HOSTILE[0]), shown);
  assert.deepEqual(errors, []);
});

// The engine is written for a newer JavaScript than Node 20's.
const ENGINE = `
  const { analyzeTrace } = await import('${MODULES}/@paulirish/trace_engine/analyze-trace.mjs');
  const { data } = (await analyzeTrace(process.argv[1])).parsedTrace;
  const threads = [...data.Renderer.processes.values()].flatMap((one) => [...one.threads.values()]);
  const self = {};
  for (const node of data.Renderer.entryToNode.values()) {
    self[node.entry.name] = (self[node.entry.name] ?? 0) + node.selfTime;
  }
  console.log(JSON.stringify({ threads: threads.map((thread) => thread.name), self }));`;

test("Chrome's trace engine nests the slices", { skip: vm('node26').skip }, (t) => {
  const box = sandbox(t);
  const analyse = (input) => {
    const run = box.run([vm('node26').path, '--input-type=module', '-e', ENGINE,
      exported(box, input, 'chrome')], { root: true });
    assert.equal(run.status, 0, run.stderr);
    return JSON.parse(run.stdout);
  };
  assert.deepEqual(analyse(STACKS).self,
    { main: 5, work: 30, rest: 10, ...Object.fromEntries(HOSTILE.map((name) => [name, 1])) });

  const { threads, self } = analyse(RECORDING);
  const original = box.profile(box.write('original', RECORDING));
  const microseconds = original.stacks('--weight', 'period').endingIn('countPrimes').total / 1000;
  assert(threads.includes('node'), `${threads}`);
  assertNear(self.countPrimes, microseconds, 0.15 * microseconds);
});

test('trace events have the markers and the counters', { skip: vm('node20').skip }, (t) => {
  const box = sandbox(t);
  const profile = box.record([vm('node20').path, '--expose-gc', '-e',
    'gc(); for (const end = Date.now() + 300; Date.now() < end;);']);
  const { traceEvents } = JSON.parse(profile.read('export', '--to', 'chrome'));
  const of = (phase) => traceEvents.filter((event) => event.ph === phase);
  assert(of('C').some((event) => event.name === 'resident memory' && event.args.bytes > 0));
  assert(of('b').some((event) => /gc/i.test(event.cat)));
  assert.deepEqual(of('e').map((event) => event.id), of('b').map((event) => event.id));
});
