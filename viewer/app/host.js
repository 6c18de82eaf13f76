// A place that shows one panel at a time. Panels keep their elements while they are hidden, and one
// that fails takes no other with it.

import { Outdated } from '#viewer/data/outdated.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import { hideTooltip } from '#viewer/widgets/tooltip.js';

/** @import { Context, Panel } from '#viewer/types.js' */

/**
 * So that the arrows work at once in a view that a key has opened.
 * @param {HTMLElement} root
 */
function focusWithin(root) {
  const first = [...root.querySelectorAll('[tabindex="0"]')].find((one) => one.checkVisibility());
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
}

/**
 * @param {HTMLElement} place
 * @param {Context} context
 */
export function createHost(place, context) {
  /** @type {Map<Panel, {root: HTMLElement, update?: () => void | Promise<void>}>} */
  const made = new Map();
  /** @type {Panel | null} */
  let shown = null;

  /** @param {Panel | null} panel */
  async function show(panel) {
    const isSwitch = Boolean(shown) && panel !== shown;
    const { activeElement, body } = document;
    const takesFocus = isSwitch && (activeElement === body || place.contains(activeElement));
    if (isSwitch) hideTooltip();
    shown = panel;
    place.hidden = !panel;
    for (const [other, { root }] of made) root.hidden = other !== panel;
    if (!panel) return;
    const entry = made.get(panel) ??
      { root: place.appendChild(element('div.column.panel', { 'data-panel': panel.id })) };
    made.set(panel, entry);
    try {
      if (!entry.update) {
        fill(entry.root);
        entry.update = panel.create(entry.root, context);
      }
      await entry.update();
      if (takesFocus) focusWithin(entry.root);
    } catch (error) {
      if (error instanceof Outdated) return;
      console.error(error);
      entry.update = undefined;
      fill(entry.root, emptyState(`${panel.title} cannot be shown`,
        `${error}\n\nGo back, or choose another view. "Copy as command" gives these numbers too.`));
    }
  }

  return { element: place, show };
}
