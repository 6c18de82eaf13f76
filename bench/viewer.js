// How soon the viewer shows a large recording, and each change of its selection, in Chromium.
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');
const { pathToFileURL } = require('node:url');
const { Workplace } = require('./process');
const { writeLargeRecording } = require('./report');
const { judgeBar, median, printTable } = require('./table');

/**
 * @import { Browser, Page } from 'playwright-core'
 * @typedef {{title: string, time: number, bar?: {most: number}}} Figure
 */

const SAMPLES = 1_000_000;
/** speedscope's own format spells out each sample's stack, so it gets only the start. */
const START = { option: '--time=0s-6250ms', samples: 100_000 };
/** It is given up on after this, as it then needs gigabytes. */
const SPEEDSCOPE_LIMIT_MS = 15_000;
/** A change that left fewer would be too easy. */
const FEWEST_SELECTED = 10_000;
const RUNS = 3;
const TIMEOUT_MS = 300_000;
const BARS = { load: { most: 2000 }, change: { most: 200 } };
const SPEEDSCOPE = path.join(__dirname, '../node_modules/speedscope/dist/release/index.html');

/** The fragments of URLs. Each is reached from the whole profile, with nothing of it kept. */
const CHANGES = {
  'Select a time': 'time=10s-40s',
  'Select a thread': 'thread=3',
  'Select half the threads': [1, 2, 3, 4, 5, 6, 7, 8].map((id) => `thread=${id}`).join('&'),
  Focus: 'focus=Class1',
  Exclude: 'exclude=Class77',
  Hide: 'hide=Class2',
  Flatten: 'flatten=library1',
  'Collapse recursion': 'collapse-recursion=',
  'No inlined frames': 'no-inline=',
};

/** These have no bar. */
const VIEWS = {
  'Invert the flame graph': 'view=flame&flame.direction=inverted',
  'Show the stack chart': 'view=chart',
};

/** In the page: the time at which the next frame has been painted, and another begins. */
const PAINTED = `new Promise((resolve) =>
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now()))))`;

/**
 * In the page: the time at which the condition holds, and that has been drawn.
 * @param {string} condition
 */
function paintedWhen(condition) {
  return `new Promise((resolve) => {
    const look = () => (${condition}) && (observer.disconnect(), resolve());
    const observer = new MutationObserver(look);
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    look();
  }).then(() => ${PAINTED})`;
}

const SETTLED = paintedWhen("document.body?.getAttribute('aria-busy') === 'false'");

const SPEEDSCOPE_SETTLED = paintedWhen(
  "document.title !== 'speedscope' && !document.body.textContent.includes('Loading…')");

/**
 * @template Result
 * @param {Browser} browser
 * @param {(page: Page) => Promise<Result>} measure
 */
async function inFreshPage(browser, measure) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(TIMEOUT_MS);
  await page.route(/^https?:/, (route) => route.abort());
  return measure(page).finally(() => page.close());
}

/**
 * @param {Page} page
 * @returns {Promise<number>} Samples.
 */
async function countSelected(page) {
  const shown = await page.getByLabel('Selected').textContent() ?? '';
  return parseInt(shown.replaceAll(',', ''));
}

/**
 * @param {Page} page
 * @param {string} file
 * @param {number} samples
 * @returns {Promise<number>} From the start of the navigation.
 */
async function load(page, file, samples = SAMPLES) {
  await page.addInitScript(`window.shownAt = ${SETTLED}`);
  await page.goto(pathToFileURL(file).href);
  const shownAt = await page.evaluate('window.shownAt');
  const shown = await countSelected(page);
  if (shown !== samples) throw new Error(`it shows ${shown} samples`);
  return Number(shownAt);
}

/**
 * @param {Page} page
 * @param {string} fragment
 */
async function change(page, fragment) {
  const took = await page.evaluate(`(async () => {
    const start = performance.now();
    const changed = new Promise((resolve) => addEventListener('hashchange', resolve));
    location.hash = ${JSON.stringify(fragment)};
    await changed;
    return await ${SETTLED} - start;
  })()`);
  const shown = await countSelected(page);
  if (!(shown >= FEWEST_SELECTED)) throw new Error(`${fragment} shows ${shown} samples`);
  return Number(took);
}

/**
 * From the choice of the file, in a page that has loaded already. At most the limit.
 * @param {Page} page
 * @param {string} file
 */
async function loadInSpeedscope(page, file) {
  await page.goto(pathToFileURL(SPEEDSCOPE).href);
  await page.evaluate(`addEventListener('change', ({ timeStamp }) => {
    window.took = ${SPEEDSCOPE_SETTLED}.then((now) => now - timeStamp);
  }, true)`);
  await page.setInputFiles('input[type=file]', file);
  const limit = delay(SPEEDSCOPE_LIMIT_MS, SPEEDSCOPE_LIMIT_MS, { ref: false });
  return Number(await Promise.race([page.evaluate('window.took'), limit]));
}

/**
 * @param {Workplace} place
 * @param {string} format
 * @param {string} name
 * @param {string[]} options
 */
function exported(place, format, name, ...options) {
  place.output(['jitsight', 'export', '--to', format, '-o', name, ...options]);
  return path.join(place.folder, name);
}

/**
 * @param {Page} page
 * @param {string} file
 * @returns {Promise<number[]>} Its loading, then CHANGES and VIEWS.
 */
async function loadAndChange(page, file) {
  const figures = [await load(page, file)];
  for (const fragment of Object.values({ ...CHANGES, ...VIEWS })) {
    figures.push(await change(page, fragment));
    await change(page, 'view=');
  }
  return figures;
}

/**
 * @param {Browser} browser
 * @param {string} subject
 * @param {number} here  how long the viewer took to load it
 * @param {string} file  for speedscope
 * @returns {Promise<Figure[]>}
 */
async function compareLoading(browser, subject, here, file) {
  const there = await inFreshPage(browser, (page) => loadInSpeedscope(page, file));
  const outcome = there < SPEEDSCOPE_LIMIT_MS ? '' : ', still loading after';
  return [
    { title: `${subject} in speedscope${outcome}`, time: there },
    { title: `${subject} here`, time: here, bar: { most: Math.round(there) } },
  ];
}

/**
 * @param {Browser} browser
 * @param {Workplace} place
 * @returns {Promise<Figure[]>}
 */
async function measureAll(browser, place) {
  writeLargeRecording(place, SAMPLES);
  const ours = exported(place, 'html', 'large.html');
  /** @type {number[][]} */
  const runs = [];
  while (runs.length < RUNS) {
    runs.push(await inFreshPage(browser, (page) => loadAndChange(page, ours)));
  }
  const [loaded, ...changes] = runs[0].map((_, at) => median(runs.map((run) => run[at])));

  const start = exported(place, 'html', 'start.html', START.option);
  const started = await inFreshPage(browser, (page) => load(page, start, START.samples));
  return [
    { title: 'A million samples on screen', time: loaded, bar: BARS.load },
    ...Object.keys({ ...CHANGES, ...VIEWS }).map((title, at) =>
      ({ title, time: changes[at], bar: title in CHANGES ? BARS.change : undefined })),
    ...await compareLoading(browser, 'The first 100,000', started,
      exported(place, 'speedscope', 'start.speedscope.json', START.option)),
    ...await compareLoading(browser, 'The million', loaded, exported(place, 'pprof', 'all.pb.gz')),
  ];
}

/**
 * @param {string} stage
 * @returns {Promise<boolean>} Whether all its bars are met.
 */
async function measureViewer(stage) {
  const executablePath = `${execFileSync('sh', ['-c', 'command -v chromium'])}`.trim();
  const browser = await require('playwright-core').chromium.launch({
    executablePath, args: ['--disable-background-networking', '--enable-unsafe-swiftshader'],
  });
  const place = new Workplace(path.join(stage, 'work'));
  const figures = await measureAll(browser, place).finally(() => browser.close());
  place.remove();
  const verdicts = figures.map(({ time, bar }) => bar && judgeBar(time, bar));
  printTable([['The viewer', 'ms', 'Bar'],
    ...figures.map(({ title, time }, at) => [title, time.toFixed(0), verdicts[at]?.text ?? ''])]);
  return verdicts.every((verdict) => verdict?.met ?? true);
}

module.exports = { measureViewer };
