// How soon the viewer shows a large recording, and each change of its selection, in Chromium.
'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { Workplace } = require('./process');
const { writeLargeRecording } = require('./report');
const { judgeBar, printTable } = require('./table');

/** @import { Browser, Page } from 'playwright-core' */

const SAMPLES = 1_000_000;
/** speedscope's format spells out each sample's stack, so a million would be 400 MB of JSON. */
const COMPARED_SAMPLES = 100_000;
const RUNS = 3;
const TIMEOUT_MS = 300_000;
const BARS = { load: { most: 2000 }, change: { most: 200 } };
const SPEEDSCOPE = path.join(__dirname, '../node_modules/speedscope/dist/release/index.html');

/** The fragments of URLs. Each is reached from the whole profile, with nothing of it kept. */
const CHANGES = {
  'Select a time': 'time=10s-40s',
  'Select a thread': 'thread=3',
  Focus: 'focus=Class1',
  Exclude: 'exclude=Class2',
  Hide: 'hide=Class2',
  'Collapse recursion': 'collapse-recursion=',
  'No inlined frames': 'no-inline=',
  'Invert the flame graph': 'view=flame&flame.direction=inverted',
  'Show the stack chart': 'view=chart',
};

/** In the page: the time at which the next frame has been drawn. */
const PAINTED = `new Promise((resolve) =>
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))))`;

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

/** @param {number[]} values */
function median(values) {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

/**
 * @param {Browser} browser
 * @param {(page: Page) => Promise<number[]>} measure
 * @returns {Promise<number[]>} The median of each figure, over fresh pages.
 */
async function medians(browser, measure) {
  /** @type {number[][]} */
  const runs = [];
  while (runs.length < RUNS) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.route(/^https?:/, (route) => route.abort());
    runs.push(await measure(page));
    await page.close();
  }
  return runs[0].map((_, at) => median(runs.map((run) => run[at])));
}

/**
 * @param {Page} page
 * @param {string} file
 * @param {number} samples
 * @returns {Promise<number>} From the start of the navigation.
 */
async function load(page, file, samples) {
  await page.addInitScript(`window.shownAt = ${SETTLED}`);
  await page.goto(pathToFileURL(file).href);
  const shownAt = await page.evaluate('window.shownAt');
  const shown = await page.getByLabel('Selected').textContent();
  if (shown !== `${samples.toLocaleString('en-GB')} samples`) throw new Error(`it shows ${shown}`);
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
  if (await page.locator('.empty:visible').count()) throw new Error(`${fragment} shows nothing`);
  return Number(took);
}

/**
 * From the choice of the file, in a page that has loaded already.
 * @param {Page} page
 * @param {string} file
 */
async function loadInSpeedscope(page, file) {
  await page.goto(pathToFileURL(SPEEDSCOPE).href);
  await page.evaluate(`addEventListener('change', ({ timeStamp }) => {
    window.took = ${paintedWhen("document.title !== 'speedscope'")}.then((now) => now - timeStamp);
  }, true)`);
  await page.setInputFiles('input[type=file]', file);
  return Number(await page.evaluate('window.took'));
}

/**
 * @param {Workplace} place
 * @param {string} format
 * @param {string} name
 */
function exported(place, format, name) {
  place.output(['jitsight', 'export', '--to', format, '-o', name]);
  return path.join(place.folder, name);
}

/**
 * @param {Browser} browser
 * @param {Workplace} place
 * @returns {Promise<[string, number, {most: number}?][]>}
 */
async function measureAll(browser, place) {
  writeLargeRecording(place, SAMPLES);
  const large = exported(place, 'html', 'large.html');
  const [loaded, ...changes] = await medians(browser, async (page) => {
    const figures = [await load(page, large, SAMPLES)];
    for (const fragment of Object.values(CHANGES)) {
      figures.push(await change(page, fragment));
      await change(page, 'view=');
    }
    return figures;
  });

  writeLargeRecording(place, COMPARED_SAMPLES);
  const ours = exported(place, 'html', 'small.html');
  const theirs = exported(place, 'speedscope', 'small.speedscope.json');
  const [here] = await medians(browser, async (page) => [await load(page, ours, COMPARED_SAMPLES)]);
  const [there] = await medians(browser, async (page) => [await loadInSpeedscope(page, theirs)]);
  return [
    ['A million samples on screen', loaded, BARS.load],
    ...Object.keys(CHANGES).map((title, at) =>
      /** @type {[string, number, {most: number}]} */ ([title, changes[at], BARS.change])),
    ['100,000 samples on screen', here, { most: Math.round(there) }],
    ['The same in speedscope', there],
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
  const verdicts = figures.map(([, time, bar]) => bar && judgeBar(time, bar));
  printTable([['The viewer', 'ms', 'Bar'],
    ...figures.map(([title, time], at) => [title, time.toFixed(0), verdicts[at]?.text ?? ''])]);
  return verdicts.every((verdict) => verdict?.met ?? true);
}

module.exports = { measureViewer };
