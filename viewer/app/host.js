// A place that shows one panel at a time. Panels keep their elements while they are hidden, and one
// that fails takes no other with it.

import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import { hideTooltip } from '#viewer/widgets/tooltip.js';

/** @import { Context, Panel } from '#viewer/types.js' */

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
    if (panel !== shown) hideTooltip();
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
    } catch (error) {
      console.error(error);
      entry.update = undefined;
      fill(entry.root, emptyState(`${panel.title} cannot be shown`,
        `${error}\n\nGo back, or choose another view. "Copy as command" gives these numbers too.`));
    }
  }

  return { element: place, show };
}
