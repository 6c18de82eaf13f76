// What changed since the profile of --before, and whether by more than noise.

import { loadJsonPart } from '#viewer/data/json_part.js';
import { decodeProfile } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { comparableQuery, compare } from '#viewer/query/comparison.js';
import { nameTest } from '#viewer/query/pattern.js';
import { createDifferenceFlame, shadeLegend } from '#viewer/views/differences_flame.js';
import { FLAME_KEYS } from '#viewer/views/flame_graph.js';
import { messageState, rowTitle, setOptions } from '#viewer/views/panel_parts.js';
import { createCheckBox, createChooser, createSegments } from '#viewer/widgets/controls.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { formatAmount, formatCount } from '#viewer/widgets/format.js';
import { nameElement } from '#viewer/widgets/names.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Change, Comparison } from '#viewer/query/comparison.js'
 * @import { Estimate } from '#viewer/query/noise.js'
 * @import { Context, Panel } from '#viewer/types.js'
 */

const MEASURE = 'differences.measure';
const ALL = 'differences.all';
const PACE = 'differences.pace';

/** @type {[string, string][]} */
const PACES = [['', 'is judged by its size'], ['keep', 'is real'], ['remove', 'is the machine\'s']];

/** @param {Estimate} estimate */
function changeOf({ before, after }) {
  return after - before;
}

/**
 * @param {number} amount
 * @param {string} text  of its size
 */
function signed(amount, text) {
  return `${amount < 0 ? '−' : '+'}${text}`;
}

/** @param {Estimate} estimate */
function percentOf({ before, after }) {
  if (!before || !after) return before ? 'gone' : after ? 'new' : '';
    const size = Math.abs(100 * (after / before - 1));
  return signed(after - before, `${size < 100 ? size.toFixed(1) : formatCount(size)}%`);
}

/**
 * @param {Estimate} estimate
 * @param {string} text
 */
function judged({ verdict }, text) {
  return element(verdict > 0 ? 'span.more' : verdict < 0 ? 'span.less' : 'span.muted', {}, text);
}

/**
 * @param {Comparison} comparison
 * @param {'self' | 'total'} measure
 * @returns {import('#viewer/widgets/table.js').Column<Change>[]}
 */
function columnsOf({ view }, measure) {
  const amount = (/** @type {number} */ weight) => formatAmount(Math.abs(weight), view.unit);
  /** @type {[string, (of: Estimate) => string | Node, (of: Estimate) => number][]} */
  const figures = [
    ['Change', (of) => judged(of, signed(changeOf(of), amount(changeOf(of)))),
      (of) => Math.abs(changeOf(of))],
    ['Noise', ({ margin }) => `±${amount(margin)}`, ({ margin }) => margin],
    ['By', (of) => judged(of, percentOf(of)), ({ before, after }) => after / before || 0],
    ['Before', ({ before }) => amount(before), ({ before }) => before],
    ['After', ({ after }) => amount(after), ({ after }) => after],
  ];
  return [
    ...figures.map(([title, cell, sortBy]) => ({
      title,
      width: 84,
      isNumeric: true,
      cell: (/** @type {Change} */ change) => cell(change[measure]),
      sortBy: (/** @type {Change} */ change) => sortBy(change[measure]),
    })),
    { title: rowTitle(view), cell: ({ name }) => nameElement(name), sortBy: ({ name }) => name },
  ];
}

/**
 * @param {Comparison} comparison
 * @param {import('#viewer/types.js').Query} asked
 */
function summaryOf({ changes: [{ total }], pace, view: { unit, query } }, asked) {
  const shared = percentOf({ ...total, before: 1, after: pace.ratio });
  const isByName = `${[query.processes, query.threads]}` !== `${[asked.processes, asked.threads]}`;
  const notes = [
    pace.ratio !== 1 && (pace.isRemoved
      ? `${shared} in everything alike is taken for the machine's, and is taken out`
      : `most rows share a change of ${shared}`),
    'with one run a side, only the sampling error is known',
        !asked.weight && 'samples weigh by their period',
    isByName && 'threads and processes are matched by name',
    query.by !== asked.by && `rows are functions here, not by ${asked.by}`,
  ];
  return [
    element('strong', {},
      `${formatAmount(total.before, unit)} → ${formatAmount(total.after, unit)} `,
      judged(total, total.verdict ? percentOf(total) : `${percentOf(total)}, within noise`)),
    element('span.muted', {}, ` · ${notes.filter(Boolean).join(' · ')}`),
  ];
}

/** @param {Context} context */
async function loadComparison(context) {
  const { source, view, state } = context;
  const pairs = await loadJsonPart(context, `pairs/${view.choice.event}`, (json) => json);
  // The earlier profile outlasts the editions of a growing one.
  const kept = cached(context, 'before', '', () => ({ profile: /** @type {Profile?} */ (null) }));
  const before = kept.profile ??=
    decodeProfile(/** @type {ArrayBuffer} */ (await source.part('before')));
  if (!pairs) return view.message ?? { cause: 'there is nothing to compare yet', fix: '' };
  const pace = state.options[PACE] ?? '';
  return cached(view, 'comparison', pace, () => compare(before, view, pairs, pace));
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function createDifferences(root, context) {
  const measure = createSegments('Measure', [['', 'Self'], ['total', 'Total']],
    (value) => setOptions(context, { [MEASURE]: value }));
  const all = createCheckBox('Also what is within noise',
    (isOn) => setOptions(context, { [ALL]: isOn ? 'shown' : '' }));
  const pace = createChooser('A change in everything',
    (value) => setOptions(context, { [PACE]: value }));
  const summary = element('div.grow', { role: 'status' });
  const flame = createDifferenceFlame(context);
  /** @type {Table<Change>} */
  const table = new Table({
    label: 'Changes',
    columns: [],
    sort: { title: 'Change', descending: true },
    keyOf: (change) => change.function || change.name,
    empty: 'Nothing here changed by more than its noise.',
    onChoose: ([change]) => context.go({ chosen: change.function }, true),
    onActivate: (change) => change.function && context.showCode(change.function),
    onMenu: (event, change) => context.openMenu(event, change.function),
  });
  const content = element('div.column', {},
    element('div.toolbar', {}, summary, shadeLegend()),
    element('div.differences', {}, flame.element, element('div.column', {},
      element('div.toolbar', {}, measure.element, all.element, pace.element), table.element)));
  const notice = element('div.column');
  root.append(content, notice);

  return async () => {
    const { view, state } = context;
    const result = await loadComparison(context);
    if (view !== context.view || state !== context.state) return;
    content.hidden = 'cause' in result;
    notice.hidden = !content.hidden;
    if ('cause' in result) {
      fill(notice, messageState(result));
      return;
    }
    const { options, chosen, query: { search } } = state;
    const which = options[MEASURE] === 'total' ? 'total' : 'self';
    const isFound = nameTest(search);
    const isMatch = (/** @type {Change} */ { name }) => isFound(name);
    const isListed = (/** @type {Change} */ { [which]: { before, after, verdict } }) =>
      (options[ALL] ? before + after > 0 : verdict !== 0);
    measure.set(which === 'total' ? which : '');
    all.set(Boolean(options[ALL]));
    pace.set(PACES, options[PACE] ?? '');
    fill(summary, ...summaryOf(result, view.query));
    table.setRows(result.changes.slice(1).filter(isListed).filter(isMatch),
      columnsOf(result, which));
    table.setChosen(chosen ? [chosen] : []);
    flame.show(result, search ? isMatch : undefined);
  };
}

/** @type {Panel} */
export const differencesPanel = {
  id: 'differences',
  title: 'Differences',
  keys: FLAME_KEYS,
  isOffered: (profile) => profile.beforeFile !== '',
  command: ({ state: { options: { [PACE]: pace } } }) =>
    ['diff', ...(pace ? ['--pace', pace] : [])],
  commandQuery: ({ view }) => comparableQuery(view),
  create: createDifferences,
};
