// A function's source beside the machine code of one of its compilations.
import { loadMachine } from '#viewer/data/machine.js';
import { CODE_FLAG, TIER_NAMES } from '#viewer/data/profile.js';
import { loadSources } from '#viewer/data/source.js';
import { annotate } from '#viewer/query/annotation.js';
import { functionPattern, searchRows } from '#viewer/query/pattern.js';
import { makeView } from '#viewer/query/view.js';
import { createMachinePane } from '#viewer/views/code_machine.js';
import { createSourcePane } from '#viewer/views/code_source.js';
import { detailQuery, formatWeight, setOptions } from '#viewer/views/panel_parts.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { createChooser } from '#viewer/widgets/controls.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import { formatPercent, formatSize, formatTime, printable } from '#viewer/widgets/format.js';
import { shortName } from '#viewer/widgets/names.js';

/**
 * @import { Annotation, Listing } from '#viewer/query/annotation.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Choice } from '#viewer/widgets/controls.js'
 */

const COMPILATION = 'code.compilation';
const FUNCTIONS_OFFERED = 200;

/**
 * Until one is chosen, the program's own hottest function tells more than its runtime's.
 * @param {Context} context
 */
function findShown({ profile, state: { query, chosen } }) {
  const view = makeView(profile, { ...query, by: 'function' });
  const row = view.ranked.find(({ managed, self }) => managed && self) ?? view.ranked.at(0);
  return { view, shown: chosen || (row?.function ?? 0) };
}

/**
 * The hottest functions that the search finds, and the one that is shown.
 * @param {View} view
 * @param {string} search
 * @param {Annotation} annotation
 * @returns {Choice[]}
 */
function functionChoices(view, search, annotation) {
  const found = searchRows(view, search).rows;
  const rows = view.ranked.filter((row) => !search || found[row.index]).slice(0, FUNCTIONS_OFFERED);
  const isListed = rows.some((row) => row.function === annotation.function);
  return (isListed ? rows : [annotation, ...rows]).map((row) => [`${row.function}`,
    `${printable(view.profile.functions[row.function].shownName)} · ` +
    formatPercent(row.self, view.totals.weight)]);
}

/**
 * @param {View} view
 * @param {Annotation} annotation
 * @param {Listing} listing
 * @returns {Choice}
 */
function listingChoice({ profile }, annotation, listing) {
  const code = profile.code[listing.code];
  const isOfSeveral = code.process &&
    annotation.listings.some((other) => profile.code[other.code].process !== code.process);
  const words = [
    listing.total ? formatPercent(listing.total, annotation.total) : 'no samples',
    TIER_NAMES[code.tier] + (code.compiler && ` (${code.compiler})`),
    code.flags & CODE_FLAG.osr && 'entered from a loop',
    code.flags & CODE_FLAG.piece && 'a further piece',
    listing.isInlined && `inlined in ${shortName(profile.functions[code.function].shownName)}`,
    code.size && formatSize(code.size),
    code.process && `from ${formatTime(code.time)}`,
    isOfSeveral && `pid ${profile.processes[code.process].pid}`,
    `0x${code.address.toString(16)}`,
  ];
  return [`${listing.code}`, printable(words.filter(Boolean).join(' · '))];
}

/**
 * @param {View} view
 * @param {Annotation} annotation
 */
function describeCost(view, { self, total }) {
  if (!total) return [element('span.warning', {}, 'No sample of the selection is in it.')];
  return Object.entries({ Self: self, Total: total }).map(([title, weight]) =>
    element('span.field', {}, element('span', {}, title), formatWeight(view, weight)));
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function create(root, context) {
  /** @param {number} chosen */
  const open = (chosen) => context.go({ chosen });
  const functions = createChooser('Function', (value) => open(Number(value)));
  const compilations =
    createChooser('Code', (value) => setOptions(context, { [COMPILATION]: value }));
  const swatch = element('span.code-tier');
  const count = element('span.muted.cut.code-count');
  const cost = element('span.code-cost');
  const source = createSourcePane((place) => machine.link(place));
  const machine = createMachinePane(
    element('span.code-choice', {}, swatch, compilations.element, count),
    (place) => source.choose(place), open);
  let rank = 0;
  /** @param {number} wanted  from 0; after the last comes the first */
  const goToHot = (wanted) => {
    const [instructions, lines] = [machine.hottest(), source.hottest()];
    rank = wanted % (instructions.length || lines.length || 1);
    const hotLine = lines[instructions.length > 0 ? 0 : rank];
    const line = instructions[rank]?.place?.line ? undefined : hotLine;
    if (instructions.length > 0) machine.goTo(instructions[rank]);
    else machine.link(line);
    if (line) source.choose(line);
  };
  const content = [
    element('div.toolbar', {}, element('span.code-choice', {}, functions.element), cost,
      element('span.field', {},
        element('button', { onclick: () => goToHot(0) }, 'Hottest place'),
        element('button', { onclick: () => goToHot(rank + 1) }, 'Next hottest'))),
    element('div.row', {}, source.element, machine.element),
  ];
  let turn = 0;
  let shownKey = '';

  return async () => {
    const myTurn = ++turn;
    const { profile, state } = context;
    const origin = { profile, source: context.source };
    const { view, shown } = findShown(context);
    if (view.message) {
      shownKey = '';
      return fill(root, emptyState(`No code to show: ${view.message.cause}`, view.message.fix));
    }
    const annotation = annotate(view, shown);
    const { listings } = annotation;
    const listing = listings.find(({ code }) => `${code}` === state.options[COMPILATION]) ??
      listings.at(0);
    const [sources, code] = await Promise.all([
      loadSources(origin, annotation.function),
      listing ? loadMachine(origin, listing.code) : null,
    ]);
    if (myTurn !== turn) return;
    if (!content[0].isConnected) fill(root, ...content);
    functions.set(functionChoices(view, state.query.search, annotation), `${annotation.function}`);
    compilations.set(listing ? listings.map((each) => listingChoice(view, annotation, each))
      : [['', 'none']], `${listing?.code ?? ''}`);
    fill(swatch, listing && tierSwatch(profile.code[listing.code].tier));
    fill(count, listing && listings.length > 1 &&
      `${listings.indexOf(listing) + 1} of ${listings.length}`);
    fill(cost, ...describeCost(view, annotation));
    source.show(view, annotation, sources);
    machine.show({ view, annotation, listing, machine: code, sources });
    const key = `${annotation.function} ${listing?.code}`;
    if (key !== shownKey) goToHot(0);
    shownKey = key;
  };
}

/** @type {import('#viewer/types.js').Panel} */
export const codePanel = {
  id: 'code',
  title: 'Code',
  keys: [['Enter', 'Follow a jump, a call or an inlined function']],
  command(context) {
    const { shown } = findShown(context);
    return ['annotate', ...(shown ? ['--function', functionPattern(context.profile, shown)] : [])];
  },
  commandQuery: detailQuery,
  create,
};
