// The search box. One spell of typing is one step of the history.

import { searchRows } from '#viewer/query/pattern.js';
import { searchWeight } from '#viewer/query/search_weight.js';
import { element } from '#viewer/widgets/dom.js';
import { formatCount, formatPercent, printable } from '#viewer/widgets/format.js';

/** @param {import('#viewer/types.js').Context} context */
export function createSearch(context) {
  /** @type {import('#viewer/types.js').Query | undefined} as the last key left it */
  let typed;
  const result = element('output.muted');
  const input = element('input', {
    type: 'search',
    placeholder: 'Search: name or /regex/',
    title: 'A part of a name, or a regular expression between slashes. Case matters. Key: /',
    'aria-label': 'Search',
    spellcheck: 'false',
    oninput() {
      const { query } = context.state;
      const continues = query === typed;
      typed = { ...query, search: input.value };
      context.go({ query: typed }, continues);
    },
    onblur() {
      typed = undefined;
    },
    onkeydown(/** @type {KeyboardEvent} */ event) {
      if (event.key === 'Enter' || (event.key === 'Escape' && !input.value)) input.blur();
    },
  });

  /** @param {string} pattern */
  function describe(pattern) {
    const { view } = context;
    const { rows, message } = searchRows(view, pattern);
    const count = view.ranked.filter((row) => rows[row.index]).length;
    if (!count) return { text: 'No match', hint: message && `${message.cause}. ${message.fix}` };
    const share = formatPercent(searchWeight(view, pattern), view.totals.weight);
    return {
      text: `${formatCount(count)} found · ${share}`,
      hint: `${share} of the selection passes through a match`,
    };
  }

  function draw() {
    const { search } = context.state.query;
    if (input.value !== search) input.value = search;
    const { text, hint } = search ? describe(search) : { text: '', hint: '' };
    result.textContent = text;
    result.title = printable(hint ?? '');
  }

  return {
    element: element('div.search', { role: 'search' }, result, input),
    draw,
    focus() {
      input.focus();
      input.select();
    },
  };
}
