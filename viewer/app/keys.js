// The keys that work in every view. A panel that takes a key prevents its default.

import { openMenu } from '#viewer/app/menu.js';
import { offeredPanels } from '#viewer/app/panels.js';
import { VERBS } from '#viewer/app/verbs.js';

/**
 * @typedef {'search' | 'back' | 'forward' | 'copy' | 'timeline' | 'theme' | 'help'} Action
 * @typedef {Record<Action, () => void>} Actions
 */

/** @type {[key: string, action: Action, meaning: string][]} */
export const SHELL_KEYS = [
  ['/', 'search', 'Search'],
  ['[', 'back', 'Back to the last selection'],
  [']', 'forward', 'Forward'],
  ['y', 'copy', 'Copy as command'],
  ['t', 'timeline', 'Hide or show the timeline'],
  ['T', 'theme', 'Light or dark'],
  ['?', 'help', 'This help'],
];
export const MENU_KEY = 'm';

const TAKES_KEYS = 'dialog, textarea, select, input:not([type="checkbox"], [type="radio"])';
const MENU_INSET = 40;

/** Beside the row that has the keyboard, or failing that, its view. */
function menuPoint() {
  const focused = document.activeElement ?? document.body;
  const anchor = focused.querySelector('.cursor') ?? focused;
  const { left, top, height } = anchor.getBoundingClientRect();
  return { clientX: left + MENU_INSET, clientY: top + height / 2 };
}

/**
 * @param {import('#viewer/types.js').Context} context
 * @param {Actions} actions
 */
export function listenForKeys(context, actions) {
  /**
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  function deedOf(key) {
    const { chosen } = context.state;
    const action = SHELL_KEYS.find(([other]) => other === key)?.[1];
    if (action) return actions[action];
    if (key === MENU_KEY || key === 'ContextMenu') {
      return () => openMenu(context, menuPoint(), chosen);
    }
    const panel = /^[1-9]$/.test(key) && offeredPanels(context.profile)[Number(key) - 1];
    if (panel) return () => context.go({ view: panel.id });
    return VERBS.flat().find((verb) => verb.key === key)?.prepare(context, chosen)?.run;
  }

  addEventListener('keydown', (event) => {
    // Some layouts need AltGr for the brackets, which Windows reports as Control and Alt.
    const isChord = (event.ctrlKey || event.altKey || event.metaKey) &&
      !event.getModifierState('AltGraph');
    const isTaken = event.target instanceof Element && event.target.closest(TAKES_KEYS);
    const deed = !event.defaultPrevented && !isChord && !isTaken && deedOf(event.key);
    if (!deed) return;
    event.preventDefault();
    deed();
  });
}
