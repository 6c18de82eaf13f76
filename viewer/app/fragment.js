// The state as the fragment of a URL: 'view=tree&thread=main&focus=parse&tree.direction=callers'.

import { optionsOfQuery, queryOfOptions } from '#viewer/app/options.js';

/** @import { State } from '#viewer/types.js' */

/** Each transform is a pass over all stacks, and a link may be a stranger's. */
const MOST_PARAMETERS = 1000;
const PANEL_OPTION = /^[\w-]+\.[\w.-]+$/;

/** @param {State} state */
export function fragmentOfState({ query, view, chosen, options }) {
  const parameters = new URLSearchParams({ view });
  for (const [name, value] of optionsOfQuery(query)) parameters.append(name, value ?? '');
  if (query.search) parameters.append('search', query.search);
  if (chosen) parameters.append('chosen', `${chosen}`);
  for (const [name, value] of Object.entries(options)) {
    if (value) parameters.append(name, value);
  }
  return `${parameters}`;
}

/**
 * Whether the view and the chosen function exist is for the caller to check.
 * @param {string} fragment  untrusted
 * @returns {State}
 */
export function stateOfFragment(fragment) {
  const parameters = new URLSearchParams(fragment);
  const all = [...parameters].slice(0, MOST_PARAMETERS);
  const chosen = parameters.get('chosen') ?? '';
  return {
    query: queryOfOptions(all),
    view: parameters.get('view') ?? '',
    chosen: /^\d{1,9}$/.test(chosen) ? Number(chosen) : 0,
    options: Object.fromEntries(all.filter(([name]) => PANEL_OPTION.test(name))),
  };
}
