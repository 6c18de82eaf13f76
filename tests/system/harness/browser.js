// Debian's Chromium, without a window.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { IS_SANITIZED } = require('./stage');

const QUIET = [
  '--disable-background-networking', '--disable-component-update', '--disable-quic',
  '--disable-sync', '--no-first-run', '--enable-unsafe-swiftshader',
];

// The options of a test that needs a program of the PATH, whose `path` they hold. CI needs all.
function needsProgram(name) {
  const found = process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
  const skip = !found && `${name} is not installed: run scripts/test`;
  assert(!(skip && process.env.CI === 'true'), skip);
  return { skip, path: found };
}

// The options of a browser test whose C code other tests run too, so that sanitizers gain nothing.
function testsOnlyPage() {
  return IS_SANITIZED ? { skip: 'the page is the same in every build' } : needsProgram('chromium');
}

// A Playwright browser that lasts as long as the test `t`.
async function launchBrowser(t) {
  const { chromium } = require('playwright-core');
  const browser = await chromium.launch({
    executablePath: needsProgram('chromium').path, args: QUIET,
  });
  t.after(() => browser.close());
  return browser;
}

// A page in a browser of its own. Its script errors gather in `errors`.
async function openPage(t) {
  const browser = await launchBrowser(t);
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  await page.route(/^https?:/, (route) => route.abort());
  return { page, errors };
}

module.exports = { launchBrowser, needsProgram, openPage, testsOnlyPage };
