// Small inputs for tool bars. Each has an `element`, and a `set` that does not call back.

import { element, fill } from '#viewer/widgets/dom.js';

/** @typedef {[value: string, title: string]} Choice */

/**
 * A few buttons, of which one is pressed.
 * @param {string} label
 * @param {Choice[]} choices
 * @param {(value: string) => void} onChange
 */
export function createSegments(label, choices, onChange) {
  const buttons = choices.map(([value, title]) =>
    element('button', { onclick: () => onChange(value) }, title));
  return {
    element: element('div.segments', { role: 'group', 'aria-label': label }, ...buttons),
    /** @param {string} value */
    set(value) {
      buttons.forEach((button, i) => {
        button.setAttribute('aria-pressed', `${choices[i][0] === value}`);
      });
    },
  };
}

/**
 * A drop-down list after its label.
 * @param {string} label
 * @param {(value: string) => void} onChange
 */
export function createChooser(label, onChange) {
  const list = element('select', { 'aria-label': label });
  list.addEventListener('change', () => onChange(list.value));
  let shown = '';
  return {
    element: element('label.field', {}, element('span', {}, label), list),
    /**
     * @param {Choice[]} choices
     * @param {string} chosen
     */
    set(choices, chosen) {
      // New options would close the list under the user's hand while a recording grows.
      const wanted = JSON.stringify(choices);
      if (wanted !== shown) {
        fill(list, ...choices.map(([value, title]) => element('option', { value }, title)));
      }
      shown = wanted;
      if (list.value !== chosen) list.value = chosen;
    },
  };
}

/**
 * @param {string} label
 * @param {(checked: boolean) => void} onChange
 */
export function createCheckBox(label, onChange) {
  const box = element('input', { type: 'checkbox' });
  box.addEventListener('change', () => onChange(box.checked));
  return {
    element: element('label.field', {}, box, label),
    /** @param {boolean} checked */
    set(checked) {
      box.checked = checked;
    },
  };
}
