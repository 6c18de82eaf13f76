// The bar that steers a recording: its state, start, stop, clear and save.

import { createChooser } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/**
 * @import { Recording, Status, order } from '#viewer/live/server.js'
 * @typedef {(...given: Parameters<typeof order>) => Promise<string | null>} Send  null if it failed
 */

const STATE_TITLES = {
  starting: 'Starting', sampling: 'Recording', paused: 'Stopped', ended: 'Ended',
};

/** @param {Recording} recording */
function describe({ state, kind, file, exit_status: status }) {
  if (state !== 'ended') return file && `Writing to ${file}`;
  const end = status ? `${kind === 'attach' ? 'The recorder' : 'It'} exited with ${status}. ` : '';
  return end + (file ? `Saved in ${file}` : 'Nothing was recorded.');
}

/** @param {Status} status */
function choicesOf({ given, recordings }) {
  /** @type {[string, string][]} */
  const choices = recordings.map(({ title }, i) => [`${i + 1}`, printable(`${i + 1}. ${title}`)]);
  return given ? [/** @type {[string, string]} */ (['0', printable(given)]), ...choices] : choices;
}

/**
 * @param {Send} send
 * @param {(text: string) => void} say
 */
export function createControls(send, say) {
  const state = element('span.live-state', { role: 'status' });
  const detail = element('span.muted.cut');
  const chooser = createChooser('Show', (number) => send('show', { number }));
  const collect = element('input', { type: 'checkbox' });
  const clear = element('input', { type: 'checkbox' });
  const start = element('button', {
    onclick: () => send('start', { collect: `${+collect.checked}`, clear: `${+clear.checked}` }),
  }, 'Start');
  const stop = element('button', {
    title: 'Stop sampling. The program runs on.', onclick: () => send('stop'),
  }, 'Stop');
  const save = async () => {
    const path = await send('save');
    if (path) say(`Saved a copy in ${path}`);
  };
  const end = element('button', { onclick: () => send('end') }, 'End the program');
  const steering = element('span.live-steering', {},
    start, stop,
    element('button', { title: 'Forget the samples so far', onclick: () => send('clear') },
      'Clear'),
    element('button', { title: 'Copy what is there now to a file of its own', onclick: save },
      'Save'),
    element('label.field', {}, collect, 'Collect garbage first'),
    element('label.field', {}, clear, 'Clear first'),
    end);

  return {
    elements: [chooser.element, state, steering, detail],
    /** @param {Status} status */
    set(status) {
      const choices = choicesOf(status);
      chooser.set(choices, `${status.shown}`);
      chooser.element.hidden = choices.length < 2;
      const shown = status.recordings[status.shown - 1];
      state.hidden = detail.hidden = !shown;
      steering.hidden = !shown || shown.state === 'ended' || shown.state === 'starting';
      if (!shown) return;
      if (state.dataset.state !== shown.state) state.textContent = STATE_TITLES[shown.state];
      state.dataset.state = shown.state;
      // Both stay usable, since the program or `jitsight control` may steer too.
      start.classList.toggle('primary', shown.state === 'paused');
      end.hidden = shown.kind !== 'run';
      detail.textContent = printable(describe(shown));
    },
  };
}
