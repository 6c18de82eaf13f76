// Loads the profile, and ties the store to the shell.

import { createShell } from '#viewer/app/shell.js';
import { Store } from '#viewer/app/store.js';
import { followTheme } from '#viewer/app/theme.js';
import { decodeProfile } from '#viewer/data/profile.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';

/** @import { Context, Source } from '#viewer/types.js' */

const WAIT_MS = 50;
const MOST_WAITS = 40;

/**
 * @typedef {object} App
 * @property {Context} context
 * @property {HTMLElement} liveBar  under the header; it takes no room while it is empty
 * @property {(isAnother?: boolean) => Promise<void>} reload  fetches the profile again and shows
 *   it in the same state. For another recording, pass true: threads, times and zooms are then
 *   dropped. If it fails, it throws, and the last profile stays.
 */

/**
 * @param {Source} source
 * @param {(done: number, total: number) => void} [progress]
 */
async function loadProfile(source, progress) {
  const part = await source.part('profile', progress);
  if (!part) throw new Error('there is no profile here');
  return { source, profile: decodeProfile(part) };
}

/**
 * Shows its progress, and if it fails, why.
 * @param {Source} source
 */
async function loadFirstProfile(source) {
  const bar = element('progress', { 'aria-label': 'Loading' });
  const screen = element('div.whole-page', {}, emptyState('Loading the profile…', bar));
  document.body.append(screen);
  try {
    const loaded = await loadProfile(source, (done, total) => {
      if (total > 0) bar.value = done / total;
    });
    screen.remove();
    return loaded;
  } catch (error) {
    fill(screen, emptyState('The profile cannot be opened',
      `${error instanceof Error ? error.message : error}\n\n`,
      'If this is a file, it may have been cut short: export it again. ',
      'If it is from "jitsight view", check that it runs, and open the URL that it printed.'));
    return null;
  }
}

/** A click is lost if its target is replaced while the button is down. */
async function pointerReleased() {
  for (let waits = 0; waits < MOST_WAITS && document.body.matches(':active'); waits++) {
    await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
  }
}

/** @param {boolean} isBusy */
function setBusy(isBusy) {
  document.body.setAttribute('aria-busy', `${isBusy}`);
}

/**
 * @param {() => Source} openSource  called for each loading
 * @returns {Promise<App | null>} null if the page shows an error
 */
export async function startApp(openSource) {
  let changes = 0;
  let drawn = Promise.resolve();
  let redraw = () => {};
  setBusy(true);
  followTheme(() => redraw());
  const first = await loadFirstProfile(openSource());
  if (!first) {
    setBusy(false);
    return null;
  }

  // Several changes in one event are drawn once.
  redraw = () => {
    const change = ++changes;
    setBusy(true);
    drawn = Promise.resolve().then(async () => {
      if (change === changes) await shell.draw();
      if (change === changes) setBusy(false);
    });
  };
  const store = new Store(first, redraw);
  const shell = createShell(store);
  redraw();

  let reloads = 0;
  let shownTicket = 0;
  return {
    context: shell.context,
    liveBar: shell.liveBar,
    async reload(isAnother = false) {
      const ticket = ++reloads;
      const loaded = await loadProfile(openSource());
      await pointerReleased();
      if (ticket < shownTicket) return;
      shownTicket = ticket;
      store.setProfile(loaded, isAnother);
      await drawn;
    },
  };
}
