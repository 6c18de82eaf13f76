// What --allow-run adds: a command or a snippet goes in, and its output comes back beside it.

import { createChooser } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/** @import { Status } from '#viewer/live/server.js' */

const COMMAND_HINT = 'A command for the shell, run in the folder where the viewer was started';

/**
 * @param {NonNullable<Status['vms']>} vms
 * @param {import('#viewer/live/controls.js').Send} send
 * @param {boolean} isOpen
 */
export function createRunBox(vms, send, isOpen) {
  const drafts = new Map(vms.map(({ name, example }) => [name, example]));
  let vm = '';
  const text = element('textarea.mono', {
    'aria-label': 'What to run', placeholder: COMMAND_HINT, rows: 4, spellcheck: 'false',
  });
  const run = () => send('run', { vm }, text.value);
  text.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
  });
  const chooser = createChooser('Run as', (name) => {
    drafts.set(vm, text.value);
    vm = name;
    text.value = drafts.get(vm) ?? '';
    text.placeholder = vm ? '' : COMMAND_HINT;
  });
  /** @type {[string, string][]} */
  const snippets = vms.map(({ name, title }) => [name, `${title} snippet`]);
  chooser.set([['', 'command'], ...snippets], vm);
  const output = element('pre.run-output', { role: 'log', 'aria-label': 'Output', tabindex: 0 });
  const box = element('div.run-box', { hidden: !isOpen },
    element('div.run-side', {}, chooser.element,
      element('button.primary', { title: 'Control+Enter', onclick: run }, 'Run and profile')),
    text, output);
  const toggle = element('button', { 'aria-expanded': `${isOpen}` }, 'Run…');
  toggle.addEventListener('click', () => {
    box.hidden = !box.hidden;
    toggle.setAttribute('aria-expanded', `${!box.hidden}`);
    text.focus();
  });

  return {
    element: box,
    toggle,
    /** @param {Status} status */
    set({ recordings, shown }) {
      const lines = (recordings[shown - 1]?.output ?? '').replaceAll('\t', '    ').split(/\r?\n/);
      const printed = lines.map(printable).join('\n');
      if (printed === output.textContent) return;
      output.textContent = printed;
      output.scrollTop = output.scrollHeight;
    },
  };
}
