// The timeline and the stack chart, in Chromium.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const {
  buildWithLibrary, exportPage, launchBrowser, openViewer, sandbox, testsOnlyPage,
} = require('./harness');

const HOSTILE = '</script><img src=x onerror=alert(1)>"\'\x1b';
const SHOWN = HOSTILE.replace('\x1b', '?');
const THREADS = 3000;
const SCROLL_BAR = 12;
const PATIENCE_MS = 60_000;
const LEVEL = 18;
const DEEPEST = 6;
// Tracks are averaged over a few pixels.
const BLUR = 12;

// One second, sampled each millisecond. Thread 1 is in main;first for 400 ms, and then in
// main;second. Each other thread has one sample, and the last thousand are of another process.
function scriptOfCrowd() {
  const sample = (pid, tid, ms, leaf) =>
    `t${tid} ${pid}/${tid} ${(5 + ms / 1000).toFixed(6)}: 1000000 cpu-clock:u:\n` +
    `\t4005 ${leaf}+0x5 (/bin/a)\n\t7f00 main+0x1 (/bin/a)\n\n`;
  return Array.from({ length: 1000 }, (_, ms) => [
    sample(1, 1, ms, ms < 400 ? 'first' : 'second'),
    ...[2, 3, 4].map((n) => 3 * ms + n).filter((tid) => tid <= THREADS)
      .map((tid) => sample(tid > 2000 ? 2001 : 1, tid, ms, 'brief')),
  ].join('')).join('');
}

// What the tests do to a page, in terms of the recording's time.
async function drive(viewer, recording) {
  const { page } = viewer;
  const duration = recording.json().header.duration_ns;
  const { width: left } = await page.locator('.timeline .corner').boundingBox();
  const width = page.viewportSize().width - left - SCROLL_BAR;
  const parameters = async () => new URLSearchParams(await page.evaluate('location.hash.slice(1)'));
  const self = {
    xOf: (time) => left + (time / duration) * width,
    track: (name) => page.getByRole('listbox', { name: 'Threads' }).getByRole('option', { name }),
    tooltip: () => page.locator('#tooltip').innerText(),
    count: async () =>
      Number((await page.getByLabel('Selected').textContent()).split(' ')[0].replaceAll(',', '')),
    async middleOf(locator) {
      const { y, height } = await locator.boundingBox();
      return y + height / 2;
    },
    async drag(from, to) {
      const y = await self.middleOf(page.locator('.timeline .axis'));
      await page.mouse.move(self.xOf(from), y);
      await page.mouse.down();
      await page.mouse.move(self.xOf(to), y, { steps: 2 });
      await page.mouse.up();
    },
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    // Until the URL has these values of an option. A run of small changes reaches it late.
    async option(name, isRight) {
      for (const deadline = Date.now() + PATIENCE_MS; ;) {
        const values = (await parameters()).getAll(name);
        if (isRight(values)) return values;
        assert(Date.now() < deadline, `${name} is ${values}`);
      }
    },
    // That the page counts what `report` does for the selection in its URL.
    async assertAsReport() {
      await viewer.settled();
      const options = [...await parameters()]
        .filter(([name]) => ['time', 'thread', 'process'].includes(name))
        .map(([name, value]) => `--${name}=${value}`);
      assert(options.length > 0);
      assert.equal(await self.count(), recording.json(...options).sample.total, `${options}`);
    },
  };
  return self;
}

// How many pixels of a canvas, along a line of the page, have the colour of the collector.
function countGcPixels(canvas, y, from, to) {
  return canvas.evaluate((element, line) => {
    const { left, top } = element.getBoundingClientRect();
    const { data } = element.getContext('2d')
      .getImageData(line.from - left, line.y - top, line.to - line.from, 1);
    const colour = globalThis.getComputedStyle(element).getPropertyValue('--tier-gc').trim();
    const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const isGc = (at) => channels.every((value, i) => data[at + i] === value);
    return data.filter((_, at) => at % 4 === 0 && isGc(at)).length;
  }, { y, from, to });
}

async function checkProgram(t, browser) {
  const recording = sandbox(t).record([buildWithLibrary('api_timeline.c'), HOSTILE]);
  const viewer = await openViewer(browser, `${exportPage(recording)}#view=chart`);
  const { page } = viewer;
  const ui = await drive(viewer, recording);
  const [marker] = recording.json('--sections', 'marker').marker.markers;
  const [start, end] = [marker.time_ns, marker.time_ns + marker.duration_ns].map(ui.xOf);
  const lanes = page.getByRole('list', { name: 'Markers and counters' })
    .getByRole('listitem').filter({ hasText: SHOWN });

  await t.test('a track has the colour of a tier just when its thread ran in it', async () => {
    const { y, height } = await ui.track(/^api_timeline/).boundingBox();
    const canvas = page.getByRole('img', { name: 'Threads over time' });
    assert(await countGcPixels(canvas, y + height - 2, start, end) > 0);
    assert.equal(await countGcPixels(canvas, y + height - 2, ui.xOf(0), start - BLUR), 0);
    assert.equal(await countGcPixels(canvas, y + height - 2, end + BLUR, 1280), 0);
  });

  await t.test('markers and counters are told of as text, and a click selects one', async () => {
    await page.mouse.move(end, await ui.middleOf(lanes.last()));
    assert.match(await ui.tooltip(), /Value\s+7 items/);
    await page.mouse.move((start + end) / 2, await ui.middleOf(lanes.first()));
    assert((await ui.tooltip()).startsWith(`${SHOWN}\n`));
    await page.mouse.down();
    await page.mouse.up();
    await ui.assertAsReport();
    const range = `${marker.time_ns}ns-${marker.time_ns + marker.duration_ns}ns`;
    assert.equal(await ui.count(), recording.json('--time', range).sample.total);
    await ui.press('Escape');
    await ui.option('time', (times) => times.length === 0);
  });

  await t.test('a hostile name of a thread or a frame stays text', async () => {
    await ui.track('</script><img').click();
    await ui.assertAsReport();
    await page.getByRole('application', { name: 'Stack chart' }).focus();
    await ui.press('ArrowDown', ...Array(DEEPEST).fill('ArrowUp'));
    const seen = [];
    while (seen.length < DEEPEST) {
      await ui.press('ArrowDown');
      seen.push((await ui.tooltip()).split('\n')[0]);
    }
    assert(seen.includes(SHOWN), `${seen}`);
    assert.equal(await page.locator('img').count(), 0);
  });
  viewer.assertClean();
}

async function checkCrowd(t, browser) {
  const box = sandbox(t);
  box.write('crowd.txt', scriptOfCrowd());
  const recording = box.profile('crowd.txt');
  const viewer = await openViewer(browser, exportPage(recording));
  const { page } = viewer;
  const ui = await drive(viewer, recording);
  const seconds = (range) => range.split('-').map(parseFloat);
  const assertRange = (range, expected) =>
    assert(seconds(range).every((time, i) => Math.abs(time - expected[i]) < 0.003), range);

  await t.test('of thousands of threads, few are drawn, and keys reach all', async () => {
    assert(await ui.track().count() < 10);
    assert.equal(await ui.track().first().getAttribute('aria-setsize'), `${THREADS + 2}`);
    await page.getByRole('listbox', { name: 'Threads' }).focus();
    await ui.press('End', 'Enter', 'ArrowUp', ' ');
    assert.deepEqual(await ui.option('thread', (words) => words.length === 2), ['3000', '2999']);
    assert.equal(await page.getByRole('option', { selected: true, name: /^t\d+/ })
      .and(page.locator('.track')).count(), 2);
    await ui.assertAsReport();
    await ui.press('Home', 'Enter');
    assert.deepEqual(await ui.option('process', (words) => words.length > 0), ['1']);
    assert.equal(await ui.count(), 1000 + 1999);
  });

  await t.test('a click chooses a thread, with Control one more, and again all', async () => {
    await ui.track().nth(1).click();
    assert.equal(await ui.count(), 1000);
    await ui.track().nth(2).click({ modifiers: ['Control'] });
    assert.equal(await ui.count(), 1001);
    await ui.track().nth(2).click();
    await ui.track().nth(2).click();
    assert.equal(await ui.count(), 1000 + THREADS - 1);
  });

  await t.test('a drag selects a time, moves an edge, and with Shift adds another', async () => {
    await ui.drag(0.5e9, 0.2e9);
    assertRange((await ui.option('time', (times) => times.length === 1))[0], [0.2, 0.5]);
    await ui.drag(0.5e9, 0.6e9);
    await page.keyboard.down('Shift');
    await ui.drag(0.7e9, 0.8e9);
    await page.keyboard.up('Shift');
    const times = await ui.option('time', (all) => all.length === 2);
    assertRange(times[0], [0.2, 0.6]);
    assertRange(times[1], [0.7, 0.8]);
    await ui.assertAsReport();
  });

  await t.test('keys select, move and zoom to a time, and a drag follows the zoom', async () => {
    await ui.press('Escape', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight', 'z');
    await ui.option('timeline.zoom', (values) => values.length === 1);
    assertRange((await ui.option('time', Boolean))[0], [0.05, 0.175]);
    await ui.drag(0.2e9, 0.6e9);
    assertRange((await ui.option('time', Boolean))[0], [0.075, 0.125]);
    await ui.assertAsReport();
    await ui.press('Escape', 'Escape');
    assert.equal(await ui.count(), 1000 + THREADS - 1);
  });

  await t.test('the stack chart has a slice for each stretch, with its exact samples', async () => {
    await viewer.showTab('Stack chart');
    const chart = page.getByRole('application', { name: 'Stack chart' });
    const { y, width } = await chart.boundingBox();
    const place = (share, depth) => [share * width, y + (depth + 0.5) * LEVEL];
    const told = async (share, depth) => {
      await page.mouse.move(...place(share, depth));
      return (await ui.tooltip()).replace(/\s+/g, ' ');
    };
    assert.match(await told(0.5, 0), /^main From 0(\.0+)? m?s For 1\.00 s Total 1,000 Self 0/);
    assert.match(await told(0.38, 1), /^first .* For 400 ms Total 400 Self 400/);
    assert.match(await told(0.42, 1), /^second .* For 600 ms Total 600 Self 600/);

    await page.mouse.dblclick(...place(0.2, 1));
    assert.match(await told(0.9, 1), /^first .* Total 400/);
    await page.getByRole('button', { name: 'Select this time' }).click();
    await ui.assertAsReport();
    assert.match(await told(0.5, 0), /^main .* Total 400 Self 0/);

    await page.mouse.click(...place(0.5, 1), { button: 'right' });
    await page.getByRole('menuitem', { name: /^Hide/ }).click();
    await viewer.settled();
    assert.match(await told(0.6, 0), /^main .* Total 400 Self 400/);
  });
  viewer.assertClean();
}

test('the timeline and the stack chart', testsOnlyPage(), async (t) => {
  const browser = await launchBrowser(t);
  await checkProgram(t, browser);
  await checkCrowd(t, browser);
});
