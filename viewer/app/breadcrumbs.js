// Each part of the selection as a crumb that can be removed, and how many samples are left.

import { NEVER } from '#viewer/data/profile.js';
import { patternLabel } from '#viewer/query/pattern.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { formatAmount, formatCount, formatTime, printable } from '#viewer/widgets/format.js';
import { nameElement } from '#viewer/widgets/names.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Context, Query } from '#viewer/types.js'
 * @typedef {{kind: string, text: string, without: Partial<Query>}} Crumb
 */

/** @param {[number, number]} range */
function rangeText([start, end]) {
  if (end >= NEVER) return `from ${formatTime(start)}`;
  const decimals = Math.max(2, Math.min(9, Math.ceil(Math.log10(1e11 / (end - start)))));
  const seconds = (/** @type {number} */ time) => (time / 1e9).toFixed(decimals);
  return `${seconds(start)} – ${seconds(end)} s (${formatTime(end - start)})`;
}

/**
 * @param {string} word  an id or a name
 * @param {{name: string} | undefined} owner  of that id
 */
function ownerText(word, owner) {
  return owner?.name ? `${owner.name} (${word})` : word;
}

/**
 * @param {Profile} profile
 * @param {Query} query
 * @returns {Crumb[]}
 */
function crumbsOf({ processes, threads }, query) {
  /**
   * @template {'processes' | 'threads' | 'times' | 'labels' | 'states' | 'transforms'} Field
   * @param {Field} field
   * @param {(item: Query[Field][number]) => [string, string]} describe
   */
  const each = (field, describe) => query[field].map((item, i) => {
    const [kind, text] = describe(item);
    return { kind, text, without: { [field]: query[field].filter((_, j) => j !== i) } };
  });
  return [
    ...each('processes', (word) =>
      ['process', ownerText(word, processes.find(({ pid }) => `${pid}` === word))]),
    ...each('threads', (word) =>
      ['thread', ownerText(word, threads.find(({ tid }) => `${tid}` === word))]),
    ...each('times', (range) => ['time', rangeText(range)]),
    ...each('labels', (label) => ['label', label]),
    ...each('states', (state) => ['state', state]),
    ...(query.noIdle ? [{ kind: 'no idle', text: '', without: { noIdle: false } }] : []),
    ...each('transforms', ({ kind, pattern }) =>
      [kind.replace('-', ' '), patternLabel(pattern ?? '')]),
  ];
}

/** @param {import('#viewer/query/view.js').View} view */
function countText({ totals, choice, event, unit, weighsByPeriod }) {
  const amount = (/** @type {number} */ count) =>
    (choice.isAmount ? formatAmount(count, event.unit) : formatCount(count));
  const whole = totals.samples < totals.ofEvent ? ` of ${amount(totals.ofEvent)}` : '';
  const noun = choice.isAmount ? '' : ` sample${totals.ofEvent === 1 ? '' : 's'}`;
  const count = `${amount(totals.samples)}${whole}${noun}`;
  const hasWeight = weighsByPeriod && !choice.isAmount;
  return hasWeight ? `${count} · ${formatAmount(totals.weight, unit)}` : count;
}

/**
 * @param {Context} context
 * @param {import('#viewer/app/store.js').Store} store
 */
export function createBreadcrumbs(context, store) {
  const [back, forward] = /** @type {const} */ ([['Back', '←', -1], ['Forward', '→', 1]])
    .map(([title, sign, steps]) => element('button.quiet.travel', {
      title, 'aria-label': title, onclick: () => store.travel(steps),
    }, sign));
  const count = element('output.count', { 'aria-label': 'Selected' });
  const list = element('ol.crumbs', { 'aria-label': 'Selection' });
  let shown = '';

  /** @param {Crumb} crumb */
  function crumbElement({ kind, text, without }) {
    const title = printable(`${kind} ${text}`.trim());
    const onclick = () => context.select(without);
    return element('li', { title },
      element('span.kind', {}, kind),
      text && nameElement(text),
      element('button', { 'aria-label': `Remove ${title}`, onclick }));
  }

  function draw() {
    back.disabled = !store.canGoBack;
    forward.disabled = !store.canGoForward;
    count.textContent = countText(context.view);
    const crumbs = crumbsOf(context.profile, context.state.query);
    const wanted = JSON.stringify(crumbs);
    if (wanted !== shown) fill(list, ...crumbs.map(crumbElement));
    shown = wanted;
  }

  return { element: element('div.breadcrumbs', {}, back, forward, count, list), draw };
}
