import { element } from '#viewer/widgets/dom.js';

const SHOWN_MS = 6000;

/**
 * Shows what was copied. Where the browser keeps the clipboard to itself, it stays until closed.
 * @param {string} command
 */
export async function copyCommand(command) {
  const isCopied = await navigator.clipboard?.writeText(command).then(() => true, () => false);
  const code = element('code', {}, command);
  const toast = element('div.toast', { role: 'status' },
    element('b', {}, isCopied ? 'Copied' : 'Copy this'),
    code,
    element('button.quiet', { 'aria-label': 'Close', onclick: () => toast.remove() }, '×'));
  document.querySelector('.toast')?.remove();
  document.body.append(toast);
  if (isCopied) setTimeout(() => toast.remove(), SHOWN_MS);
  else getSelection()?.selectAllChildren(code);
}
