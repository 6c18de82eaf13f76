import { MENU_KEY, SHELL_KEYS } from '#viewer/app/keys.js';
import { VERBS } from '#viewer/app/verbs.js';
import { element } from '#viewer/widgets/dom.js';

/**
 * @param {string} title
 * @param {string[][]} keys  each a key and what it does
 */
function section(title, keys) {
  const rows = keys.flatMap(([key, meaning]) =>
    [element('dt', {}, element('kbd', {}, key)), element('dd', {}, meaning)]);
  return element('section', {}, element('h3', {}, title), element('dl', {}, ...rows));
}

/** @param {import('#viewer/types.js').Panel[]} panels  those in sight */
export function showHelp(panels) {
  const dialog = element('dialog.help', { 'aria-label': 'Help' });
  const close = () => dialog.close();
  dialog.append(
    element('div.toolbar', {},
      element('h2.grow', {}, 'Keys'), element('button', { onclick: close }, 'Close')),
    element('div.help-keys', {},
      section('Everywhere', [
        ['1 … 9', 'Choose a view'], ...SHELL_KEYS.map(([key, , meaning]) => [key, meaning]),
      ]),
      section('The chosen function', [
        [MENU_KEY, 'Its menu, as a right click gives'],
        ...VERBS.flat().map(({ key, title, meaning }) => [key, `${title}: ${meaning}`]),
      ]),
      ...panels.map(({ title, keys }) => keys && section(title, keys))));
  dialog.addEventListener('close', () => dialog.remove());
  dialog.addEventListener('click', (event) => event.target === dialog && close());
  dialog.addEventListener('keydown', (event) => event.key === '?' && close());
  document.body.append(dialog);
  dialog.showModal();
}
