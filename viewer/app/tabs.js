import { offeredPanels } from '#viewer/app/panels.js';
import { element, fill } from '#viewer/widgets/dom.js';

/** @import { Context, Panel } from '#viewer/types.js' */

/** @param {Context} context */
export function createTabs(context) {
  const list = element('div.tabs', { role: 'tablist', 'aria-label': 'Views', onkeydown });
  /** @type {Panel[]} */
  let panels = [];
  let current = 0;

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const next = (current + step + panels.length) % panels.length;
    /** @type {HTMLElement} */ (list.children[next]).focus();
    context.go({ view: panels[next].id });
  }

  /** @param {Panel} shown */
  function draw(shown) {
    const offered = offeredPanels(context.profile);
    if (offered.length !== panels.length || offered.some((panel, i) => panel !== panels[i])) {
      panels = offered;
      fill(list, ...panels.map(({ id, title }, i) => element('button', {
        role: 'tab', title: `Key: ${i + 1}`, onclick: () => context.go({ view: id }),
      }, title)));
    }
    current = panels.indexOf(shown);
    [...list.children].forEach((tab, i) => {
      tab.setAttribute('aria-selected', `${i === current}`);
      tab.setAttribute('tabindex', i === current ? '0' : '-1');
    });
  }

  return { element: list, draw };
}
