// The page's one tooltip, which follows the pointer and stays inside the window.

import { element, fill } from '#viewer/widgets/dom.js';

/** @typedef {import('#viewer/widgets/dom.js').Child} Child */

const GAP = 14;
const MARGIN = 6;

function tooltip() {
  return document.getElementById('tooltip') ??
    document.body.appendChild(element('div', { id: 'tooltip', role: 'tooltip', hidden: true }));
}

/**
 * Puts a fixed box beside a point: below and to the right, where there is room.
 * @param {HTMLElement} box
 * @param {{ clientX: number, clientY: number }} point
 * @param {number} gap
 */
export function placeBeside(box, { clientX, clientY }, gap) {
  box.style.left = box.style.top = '0';
  const { width, height } = box.getBoundingClientRect();
  const fitsBelow = clientY + gap + height + MARGIN <= innerHeight;
  box.style.left = `${Math.max(MARGIN, Math.min(clientX + gap, innerWidth - width - MARGIN))}px`;
  box.style.top = `${Math.max(MARGIN, fitsBelow ? clientY + gap : clientY - gap - height)}px`;
}

/**
 * @param {{ clientX: number, clientY: number }} point  such as a mouse event
 * @param {Child} title
 * @param {[string, ...Child[]][]} [facts]  each a label and its value
 * @param {Child[]} more
 */
export function showTooltip(point, title, facts = [], ...more) {
  const box = tooltip();
  const rows = facts.flatMap(([label, ...value]) =>
    [element('dt', {}, label), element('dd', {}, ...value)]);
  fill(box, element('strong', {}, title), rows.length > 0 && element('dl', {}, ...rows), ...more);
  box.hidden = false;
  placeBeside(box, point, GAP);
}

export function hideTooltip() {
  tooltip().hidden = true;
}
