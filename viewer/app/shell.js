// All that stands around the panels, from the top: the header, the live bar, the selection, the
// timeline, and the tabs with the search.

import { createBreadcrumbs } from '#viewer/app/breadcrumbs.js';
import { createChoosers } from '#viewer/app/choosers.js';
import { commandLine } from '#viewer/app/command.js';
import { copyCommand } from '#viewer/app/copy.js';
import { createHeader } from '#viewer/app/header.js';
import { showHelp } from '#viewer/app/help.js';
import { createHost } from '#viewer/app/host.js';
import { listenForKeys } from '#viewer/app/keys.js';
import { openMenu } from '#viewer/app/menu.js';
import { offeredPanels, STRIP } from '#viewer/app/panels.js';
import { createSearch } from '#viewer/app/search.js';
import { createTabs } from '#viewer/app/tabs.js';
import { switchTheme } from '#viewer/app/theme.js';
import { element } from '#viewer/widgets/dom.js';

/**
 * @import { Store } from '#viewer/app/store.js'
 * @import { Context } from '#viewer/types.js'
 */

/** @param {Store} store */
function createContext(store) {
  /** @type {Context} */
  const context = {
    get source() {
      return store.source;
    },
    get profile() {
      return store.profile;
    },
    get state() {
      return store.state;
    },
    get view() {
      return store.view;
    },
    go: (change, replace) => store.go(change, replace),
    select: (change) => store.go({ query: { ...store.state.query, ...change } }),
    openMenu: (event, functionIndex) => openMenu(context, event, functionIndex),
    showCode(chosen) {
      const hasCode = offeredPanels(store.profile).some(({ id }) => id === 'code');
      if (chosen && hasCode) store.go({ view: 'code', chosen });
    },
  };
  return context;
}

/** @param {Store} store */
export function createShell(store) {
  const context = createContext(store);
  const shownPanel = () => {
    const offered = offeredPanels(store.profile);
    return offered.find(({ id }) => id === store.state.view) ?? offered[0];
  };
  const hasStrip = () => STRIP.isOffered?.(store.profile) ?? true;
  const isStripHidden = () => store.state.options['shell.timeline'] === 'hidden';

  const search = createSearch(context);
  const actions = {
    search: search.focus,
    back: () => store.travel(-1),
    forward: () => store.travel(1),
    async copy() {
      const { command, commandQuery } = shownPanel();
      const query = commandQuery?.(context) ?? store.view.query;
      const { profile } = store;
      await copyCommand(commandLine(await command?.(context) ?? ['report'], { query, profile }));
    },
    timeline() {
      const options = { ...store.state.options, 'shell.timeline': isStripHidden() ? '' : 'hidden' };
      store.go({ options }, true);
    },
    theme: switchTheme,
    help: () => showHelp([shownPanel(), STRIP]),
  };
  listenForKeys(context, actions);

  const header = createHeader(context, actions);
  const breadcrumbs = createBreadcrumbs(context, store);
  const choosers = createChoosers(context);
  const tabs = createTabs(context);
  const strip = createHost(element('section.strip', { 'aria-label': STRIP.title }), context);
  const main = createHost(element('main.column', { role: 'tabpanel' }), context);
  const liveBar = element('div.live-slot');
  document.body.append(element('div.shell', {},
    header.element,
    liveBar,
    element('div.toolbar.selection', {}, breadcrumbs.element, choosers.element),
    strip.element,
    element('nav.tab-bar', {}, tabs.element, search.element),
    main.element));

  async function draw() {
    const panel = shownPanel();
    header.draw(hasStrip(), !isStripHidden());
    breadcrumbs.draw();
    choosers.draw();
    search.draw();
    tabs.draw(panel);
    main.element.setAttribute('aria-label', panel.title);
    const showsStrip = hasStrip() && !isStripHidden();
    await Promise.all([strip.show(showsStrip ? STRIP : null), main.show(panel)]);
  }

  return { context, liveBar, draw };
}
