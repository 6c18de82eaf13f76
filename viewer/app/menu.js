// The context menu of a function.

import { VERBS } from '#viewer/app/verbs.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';
import { nameElement } from '#viewer/widgets/names.js';
import { hideTooltip, placeBeside } from '#viewer/widgets/tooltip.js';

/**
 * @import { Deed, Verb } from '#viewer/app/verbs.js'
 * @import { Context } from '#viewer/types.js'
 */

/**
 * @param {Verb} verb
 * @param {Deed | null} deed
 * @param {() => void} close
 */
function itemOf({ key, title, meaning }, deed, close) {
  const isSwitch = deed?.isOn !== undefined;
  return element('button', {
    role: isSwitch ? 'menuitemcheckbox' : 'menuitem',
    'aria-checked': isSwitch && `${deed.isOn}`,
    'aria-keyshortcuts': key,
    title: meaning,
    disabled: !deed,
    onclick() {
      close();
      deed?.run();
    },
  },
  element('span.cut.grow', {}, title, deed?.detail && ` ${printable(deed.detail)}`),
  element('kbd', { 'aria-hidden': 'true' }, key));
}

/**
 * @param {HTMLElement} menu
 * @param {KeyboardEvent} event
 */
function onKey(menu, event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const items = [...menu.querySelectorAll('button')].filter((item) => !item.disabled);
  const at = items.findIndex((item) => item === document.activeElement);
  const next = { ArrowDown: at + 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
  if (next !== undefined) {
    event.preventDefault();
    items.at(next % items.length)?.focus();
  }
  items.find((item) => item.getAttribute('aria-keyshortcuts') === event.key)?.click();
}

/**
 * @param {Context} context
 * @param {{clientX: number, clientY: number, preventDefault?: () => void}} point
 * @param {number} functionIndex  with 0, it offers only what needs no function
 */
export function openMenu(context, point, functionIndex) {
  point.preventDefault?.();
  hideTooltip();
  const menu = element('dialog.menu', { role: 'menu', 'aria-label': 'Reshape the stacks' });
  const close = () => {
    menu.close();
    menu.remove();
  };
  const name = functionIndex ? context.profile.functions[functionIndex].shownName : '';
  if (name) menu.append(element('div.heading', {}, nameElement(name)));
  menu.append(...VERBS.map((group) => element('div', { role: 'group' },
    ...group.map((verb) => itemOf(verb, verb.prepare(context, functionIndex), close)))));
  menu.addEventListener('close', close);
  menu.addEventListener('keydown', (event) => onKey(menu, event));
  menu.addEventListener('contextmenu', (event) => event.preventDefault());
  // The backdrop counts as the dialog itself.
  menu.addEventListener('pointerdown', (event) => event.target === menu && close());
  document.body.append(menu);
  menu.showModal();
  placeBeside(menu, point, 2);
}
