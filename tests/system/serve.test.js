// The server of `jitsight view`: whom it answers, what it serves, and how it starts and ends.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { assertFailure, buildNative, sandbox, startServer, waitUntil } = require('./harness');

const READS = ['/', '/parts/profile', '/live/status'];
const ORDERS = ['start', 'stop', 'clear', 'save', 'show?number=0', 'run', 'end']
  .map((action) => `/live/${action}`);

async function serveStacks(box, args = [], options = {}) {
  box.write('stacks.txt', 'main;work 3\n');
  return startServer(box, ['stacks.txt', ...args], options);
}

async function stop(server) {
  server.signal('SIGTERM');
  const result = await server.finished();
  assert.equal(result.status, 0, result.stderr);
  return result;
}

function isRunning(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

async function statusWhen(server, condition) {
  for (;;) {
    const status = JSON.parse((await server.ask('/live/status')).text);
    if (condition(status.recordings.at(-1))) return status.recordings.at(-1);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

test('every route refuses a missing token, and a foreign Host or Origin', async (t) => {
  const box = sandbox(t);
  const server = await serveStacks(box, ['--allow-run']);
  const own = { 'Jitsight-Token': server.token };
  const last = server.token.endsWith('0') ? '1' : '0';
  const refused = [
    {},
    { 'Jitsight-Token': '' },
    { 'Jitsight-Token': server.token.slice(0, -1) },
    { 'Jitsight-Token': server.token.slice(0, -1) + last },
    { 'Jitsight-Token': `${server.token}0` },
    ...['example.com', `example.com:${server.port}`, 'localhost.example.com', '127.0.0.1.x:1',
      'localhost:1@example.com'].map((Host) => ({ ...own, Host })),
    ...['null', 'http://example.com', 'http://127.0.0.1:1', `https://127.0.0.1:${server.port}`,
      `http://127.0.0.1:${server.port}.example.com`].map((Origin) => ({ ...own, Origin })),
  ];
  for (const path of [...READS, ...ORDERS, '/nothing']) {
    const post = ORDERS.includes(path) && { method: 'POST', body: 'touch ran' };
    for (const headers of refused) {
      const { status, text } = await server.ask(path, { ...post, headers });
      assert.equal(status, 403, `${path} ${JSON.stringify(headers)}`);
      assert(!text.includes(server.token));
    }
    const inUrl = `${path}${path.includes('?') ? '&' : '?'}token=${server.token}`;
    const { status } = await server.ask(inUrl, { ...post, headers: {} });
    assert.equal(status, path === '/' ? 200 : 403, inUrl);
  }
  const tunnelled = { ...own, Host: 'localhost:8000', Origin: 'http://localhost:8000' };
  for (const path of READS) {
    assert.equal((await server.ask(path, { headers: tunnelled })).status, 200);
  }
  await stop(server);
  assert.deepEqual(box.files(), ['stacks.txt']);
});

test('only POST changes anything, and only --allow-run runs anything', async (t) => {
  const box = sandbox(t);
  const server = await serveStacks(box);
  for (const path of ORDERS) assert.equal((await server.ask(path)).status, 405, path);
  assert.equal((await server.ask('/', { method: 'PUT' })).status, 405);
  const run = await server.ask('/live/run', { method: 'POST', body: 'touch ran' });
  assert.deepEqual([run.status, run.text.includes('--allow-run')], [403, true]);
  const long = await server.ask('/live/run', { method: 'POST', body: 'x'.repeat(300_000) });
  assert.equal(long.status, 413);
  await stop(server);
  assert.deepEqual(box.files(), ['stacks.txt']);
});

test('it listens on loopback alone, with a new token each time, and serves no file', async (t) => {
  const box = sandbox(t);
  const [server, other] = [await serveStacks(box), await serveStacks(box)];
  assert.match(server.token, /^[0-9a-f]{48}$/);
  assert.notEqual(server.token, other.token);
  const port = Number(server.port).toString(16).toUpperCase().padStart(4, '0');
  const listening = ['tcp', 'tcp6'].filter((name) => fs.existsSync(`/proc/net/${name}`))
    .flatMap((name) => fs.readFileSync(`/proc/net/${name}`, 'utf8').split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[1]?.endsWith(`:${port}`) && fields[3] === '0A');
  assert.deepEqual(listening.map((fields) => fields[1]), [`0100007F:${port}`]);

  for (const path of ['/stacks.txt', '/parts/stacks.txt', '/parts/../stacks.txt', '//etc/passwd',
    '/parts/%2e%2e/%2e%2e/etc/passwd', '/parts/source/../../etc/passwd', '/parts/source/-1',
    '/parts/source/4294967295', '/parts/machine/99999999999999999999']) {
    const { status, text } = await server.ask(path);
    assert([204, 404].includes(status), `${path}: ${status} ${text}`);
  }
  const { headers } = await server.ask('/');
  assert.equal(headers['x-frame-options'], 'DENY');
  assert.equal(headers['cache-control'], 'no-store');
  assertFailure(box.jitsight(['view', 'stacks.txt', '--port', server.port]), 1, /in use/);
  await Promise.all([stop(server), stop(other)]);
});

test('without a display it gives the ssh line; a browser gets no token as argument', async (t) => {
  const box = sandbox(t);
  const remote = await serveStacks(box);
  const { stderr } = await stop(remote);
  assert(stderr.includes(`ssh -N -L ${remote.port}:127.0.0.1:${remote.port} `), stderr);

  const script = '#!/bin/sh\n{ echo "$@"; stat -c %a "$1"; cat "$1"; } >part; mv part seen\n';
  const local = await serveStacks(box, [], { env: { BROWSER: box.write('open', script, 0o755) } });
  await waitUntil(() => fs.existsSync(box.path('seen')));
  const [argument, mode, page] = fs.readFileSync(box.path('seen'), 'utf8').split('\n');
  assert.deepEqual([argument.includes(local.token), mode, page.includes(local.url)],
    [false, '600', true]);
  assert.doesNotMatch((await stop(local)).stderr, /ssh/);
  assert.deepEqual(box.files(), ['open', 'seen', 'stacks.txt']);
});

test('what cannot be shown is refused before there is a URL', (t) => {
  const box = sandbox(t);
  assertFailure(box.jitsight(['view']), 1, /profile\.jitsight/);
  assertFailure(box.jitsight(['view', '-p', '1', '--', 'true']), 2, /both/);
  assertFailure(box.jitsight(['view', '--paused']), 2, /nothing to record/);
  assertFailure(box.jitsight(['view', '-o', '/dev/null', '--', 'true']), 1, /no file/);
  assertFailure(box.jitsight(['view', '-F', '0', '--', 'true']), 2, /frequency/);
  assertFailure(box.jitsight(['view', '--', 'no-such-program']), 127, /no-such-program/);
});

test('each order reaches the recorder', async (t) => {
  const box = sandbox(t);
  const server = await startServer(box, ['--paused', '--', buildNative('tasks.c'), 'first', '100']);
  const order = async (action) => {
    const { status, text } = await server.ask(`/live/${action}`, { method: 'POST' });
    assert.equal(status, 200, text);
    return text;
  };
  const samples = (file) => box.profile(file).json('--sections', 'header,sample').sample.total;
  await order('start?clear=1&collect=1');
  await statusWhen(server, ({ state }) => state === 'sampling');
  await waitUntil(() => /^sample/im.test(box.jitsight(['dump']).stdout));
  await order('stop');
  await statusWhen(server, ({ state }) => state === 'paused');
  const [saved, total] = [await order('save'), samples()];
  await order('clear');
  assert.equal((await server.ask('/parts/profile')).status, 200);
  assert.doesNotMatch(box.jitsight(['dump']).stdout, /^sample/im);
  assert(total > 0);
  assert.equal(samples(saved), total);
  await stop(server);
});

test('Ctrl-C ends the recording first, and then the viewer', async (t) => {
  const box = sandbox(t);
  const server = await startServer(box, ['--', buildNative('tasks.c'), 'first', '100']);
  await waitUntil(() => box.hasRecording());
  server.signal('SIGINT');
  const recording = await statusWhen(server, ({ state }) => state === 'ended');
  assert.deepEqual([recording.exit_status, recording.file], [130, 'profile.jitsight']);
  server.signal('SIGINT');
  const { status, stderr } = await server.finished();
  assert.equal(status, 0, stderr);
  assert.match(stderr, /saved in 'profile\.jitsight'/);
  assert.equal(box.jitsight(['report']).stderr, '');
  assert.deepEqual(box.files(), ['profile.jitsight']);
});

test('a signal to the whole group reaches the program once, and spares the viewer', async (t) => {
  const script = `trap 'echo got' INT QUIT; trap 'echo end; exit' TERM; echo ready
    while :; do :; done`;
  const server = await startServer(sandbox(t), ['--', 'sh', '-c', script]);
  await server.printed(/ready/);
  server.signalGroup('SIGINT');
  await server.printed(/got/);
  await statusWhen(server, ({ state }) => state === 'sampling');
  server.signalGroup('SIGQUIT');
  await server.printed(/got\ngot/);
  await statusWhen(server, ({ state }) => state === 'sampling');
  assert.match((await stop(server)).stdout, /(?<!got\n)(?<=\n)got\ngot\nend\n$/);
});

test('a viewer that is killed leaves the process running and the recording whole', async (t) => {
  const box = sandbox(t);
  const target = box.start([buildNative('tasks.c'), 'first', '100']);
  const server = await startServer(box, ['-p', `${target.pid}`]);
  await waitUntil(() => box.hasRecording());
  server.signal('SIGKILL');
  await server.finished();
  assert(isRunning(target.pid));
  assert.equal(box.jitsight(['report']).stderr, '');
});

test('a run ends with the viewer, its children too, and is saved', async (t) => {
  const box = sandbox(t);
  box.write('run-1.jitsight', 'somebody else\'s');
  const server = await startServer(box, ['--allow-run']);
  const body = 'sleep 100 & echo "child $!"; wait';
  assert.equal((await server.ask('/live/run', { method: 'POST', body })).status, 200);
  const { output } = await statusWhen(server, (run) => /child \d+\n/.test(run.output));
  await stop(server);
  await waitUntil(() => !isRunning(output.match(/child (\d+)/)[1]));
  assert.deepEqual(box.files(), ['run-1.jitsight', 'run-2.jitsight']);
  assert.equal(box.jitsight(['report', 'run-2.jitsight', '--sections', 'header']).status, 0);
});
