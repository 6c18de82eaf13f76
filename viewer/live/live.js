// Keeps a served page up with its recording, and mounts the controls.

import { createControls } from '#viewer/live/controls.js';
import { createRunBox } from '#viewer/live/run_box.js';
import { fetchStatus, onStale, order } from '#viewer/live/server.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/** @import { Status } from '#viewer/live/server.js' */

const POLL_MS = 400;
/** The wait after a load, in its own durations: watching must not crowd out the program. */
const REST_FACTOR = 5;

/** @param {Status} status */
function versionOf({ recordings, shown }) {
  const recording = recordings[shown - 1];
  return `${shown} ${recording?.version} ${recording?.state === 'ended'}`;
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : `${error}`;
}

class Follower {
  /** @type {Promise<void>} updates take turns */
  #last = Promise.resolve();
  #loaded = '';
  #shown;
  #restUntil = 0;
  #app;
  #show;

  /**
   * @param {import('#viewer/app/app.js').App} app
   * @param {Status} first
   * @param {(status: Status) => void} show
   */
  constructor(app, first, show) {
    this.#app = app;
    this.#shown = first.shown;
    this.#show = show;
  }

  /** @param {'idle' | 'asked' | 'renewed'} why  'renewed' if the indices have changed */
  update(why) {
    const next = this.#last.then(() => this.#update(why));
    this.#last = next.catch(() => {});
    return next;
  }

  /** @param {'idle' | 'asked' | 'renewed'} why */
  async #update(why) {
    const status = await fetchStatus();
    const isOther = status.shown !== this.#shown;
    const hasEnded = status.recordings[status.shown - 1]?.state === 'ended';
    const mayWait = why === 'idle' && !isOther && !hasEnded && performance.now() < this.#restUntil;
    if (why === 'renewed' || (versionOf(status) !== this.#loaded && !mayWait)) {
      const start = performance.now();
      await this.#app.reload(isOther);
      this.#restUntil = performance.now() + REST_FACTOR * (performance.now() - start);
      this.#loaded = versionOf(status);
      this.#shown = status.shown;
    }
    this.#show(status);
  }
}

/** @param {import('#viewer/app/app.js').App} app */
export async function startLive(app) {
  const first = await fetchStatus();
  if (first.recordings.length === 0 && !first.allows_run) return;
  const notice = element('span.live-notice.grow.cut', { role: 'alert' });
  const say = (/** @type {string} */ text, isBad = false) => {
    notice.textContent = notice.title = printable(text);
    notice.classList.toggle('warning', isBad);
  };

  /** @type {import('#viewer/live/controls.js').Send} */
  const send = async (...given) => {
    say('');
    try {
      const answer = await order(...given);
      await follower.update('asked');
      return answer;
    } catch (error) {
      say(messageOf(error), true);
      return null;
    }
  };
  const controls = createControls(send, say);
  const runBox = first.vms && createRunBox(first.vms, send, first.recordings.length === 0);
  const show = (/** @type {Status} */ status) => {
    controls.set(status);
    runBox?.set(status);
  };
  const follower = new Follower(app, first, show);
  const bar = element('div.toolbar.live-bar', { role: 'toolbar', 'aria-label': 'Recording' },
    ...controls.elements, notice, runBox?.toggle);
  show(first);
  fill(app.liveBar, bar, runBox?.element);

  const giveUp = (/** @type {unknown} */ error) => {
    fill(bar, notice);
    say(messageOf(error), true);
  };
  const poll = async () => {
    if (!document.hidden) await follower.update('idle');
    setTimeout(() => poll().catch(giveUp), POLL_MS);
  };
  onStale(() => follower.update('renewed').catch(giveUp));
  poll().catch(giveUp);
}
