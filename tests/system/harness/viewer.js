// The viewer in Chromium. Starting a browser is dear, so one serves a whole file of tests:
//
//   const browser = await launchBrowser(t);
//   const { page, assertClean } = await openViewer(browser, exportPage(profile));
'use strict';

const assert = require('node:assert/strict');
const { pathToFileURL } = require('node:url');

// Exports a profile with these options of `export`, and gives the page's URL.
function exportPage(profile, name = 'profile.html', ...options) {
  profile.read('export', '--to', 'html', '-o', name, ...options);
  return pathToFileURL(profile.box.path(name)).href;
}

// Until the page shows its present state.
async function settled(page) {
  await page.waitForSelector('body[aria-busy="false"]', { state: 'attached' });
}

// The texts of the rows that a table has drawn, each as an object by the titles of the columns.
function tableRows(page, label) {
  return page.locator(`table[aria-label=${JSON.stringify(label)}]:visible`).evaluate((table) => {
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    return [...table.querySelectorAll('tr[aria-rowindex]')].map((row) =>
      Object.fromEntries([...row.cells].map((cell, i) => [titles[i], cell.textContent])));
  });
}

// Opens a file's or a server's URL in a page of its own. `options` are those of Playwright's
// newPage. Whatever goes wrong in it gathers in `errors`, and what it asks for in `requests`.
// Requests reach the URL's own origin and no other.
async function openViewer(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  page.setDefaultTimeout(60_000);
  const errors = [];
  const requests = [];
  page.on('pageerror', (error) => errors.push(error.stack || error.message));
  page.on('console', (message) => {
    if (message.type() === 'error') errors.push(message.text());
  });
  page.on('dialog', (dialog) => {
    errors.push(`a dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on('request', (request) => {
    const isOwn = request.url().startsWith('data:') || request.url() === url.split('#')[0];
    if (!isOwn) requests.push(request.url());
  });
  const { origin, protocol } = new URL(url);
  const isForeign = (asked) => asked.protocol.startsWith('http') && asked.origin !== origin;
  await page.route(isForeign, (route) => route.abort());

  const failed = new Promise((resolve) => page.once('pageerror', resolve));
  await page.goto(url);
  await Promise.race([settled(page), failed]);
  assert.deepEqual(errors, []);

  return {
    page,
    errors,
    requests,
    settled: () => settled(page),
    tableRows: (label) => tableRows(page, label),

    async showTab(title) {
      await page.getByRole('tab', { name: title, exact: true }).click();
      await settled(page);
    },

    // Goes to the state that these options of `report` describe: 'view=tree&focus=main'.
    async goTo(fragment) {
      await page.evaluate((hash) => new Promise((resolve) => {
        const { location, addEventListener } = globalThis;
        addEventListener('hashchange', resolve, { once: true });
        const before = location.href;
        location.hash = hash;
        if (location.href === before) resolve();
      }).then(() => {}), fragment);
      await settled(page);
    },

    // No error so far, and from a file, no request.
    assertClean() {
      assert.deepEqual(errors, []);
      if (protocol === 'file:') assert.deepEqual(requests, []);
    },
  };
}

module.exports = { exportPage, openViewer };
