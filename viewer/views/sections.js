// The other sections of a report, one at a time, as sortable tables.
import { loadActivities } from '#viewer/data/activities.js';
import { notice, setOptions } from '#viewer/views/panel_parts.js';
import { refusalOf } from '#viewer/views/sections_columns.js';
import {
  counterSection, markerSection, overheadSection, threadSection,
} from '#viewer/views/sections_recording.js';
import {
  gcSection, heapSection, jitSection, loadSection,
} from '#viewer/views/sections_runtime.js';
import { tierSection } from '#viewer/views/sections_tiers.js';
import {
  allocSection, callSection, exceptionSection, mallocSection, monitorSection,
} from '#viewer/views/sections_traced.js';
import { createSegments } from '#viewer/widgets/controls.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import { formatCount, printable } from '#viewer/widgets/format.js';
import { ROW_HEIGHT, Table } from '#viewer/widgets/table.js';

/**
 * @import { Activities } from '#viewer/data/activities.js'
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Section, SectionTable } from '#viewer/views/sections_columns.js'
 */

const SECTIONS = [
  gcSection, allocSection, exceptionSection, monitorSection, heapSection, callSection,
  mallocSection, tierSection, jitSection, loadSection, threadSection, markerSection,
  counterSection, overheadSection,
];
const SHOWN = 'sections.shown';
const PARTS_OF_QUERY = {
  processes: 'the choice of processes',
  threads: 'the choice of threads within a process',
  times: 'the range of time',
  labels: 'labels',
  states: 'states',
  transforms: 'transforms',
};
/** In pixels: a table's heading and head. */
const HEAD_HEIGHT = 66;
/** A table asks for room for this many. */
const ROWS_ASKED = 5;

/**
 * @param {Section} section
 * @param {Profile} profile
 * @param {Activities} activities
 */
function isOffered({ kinds, isOffered: has }, profile, activities) {
  const isAbout = (/** @type {{kind: number}} */ { kind }) => kinds.includes(kind);
  // Damage may have taken the coverage, and left the activities.
  return has?.(profile, activities) || activities.coverages.some(isAbout) ||
    activities.all.some(isAbout) || profile.events.some(({ activity }) => kinds.includes(activity));
}

/**
 * @param {Context} context
 * @param {Activities} activities
 */
function findShown({ profile, state: { options } }, activities) {
  const offered = SECTIONS.filter((each) => isOffered(each, profile, activities));
  return { offered, section: offered.find(({ id }) => id === options[SHOWN]) ?? offered.at(0) };
}

/**
 * How completely it was seen, and what of the selection it cannot follow.
 * @param {Section} section
 * @param {View} view
 * @param {Activities} activities
 */
function findCaveats({ kinds, ignores }, { choice, query }, { coverages }) {
  const stated = coverages.filter(({ kind }) => kinds.includes(kind));
  const chosen = stated.filter(({ process }) => choice.owners[process]);
  /** @type {(flag: 'isSampled' | 'isPolled', meaning: string) => string} */
  const told = (flag, meaning) => {
    const methods = new Set(chosen.filter((each) => each[flag]).map(({ method }) => method));
    const how = [...methods].filter(Boolean).join('; ');
    return methods.size > 0 ? `${meaning}${how && ` (${how})`}.` : '';
  };
  const ignored = ignores.filter((part) => query[part].length > 0)
    .map((part) => PARTS_OF_QUERY[part]);
  return {
    notes: [
      told('isSampled', 'Sampled, so these are estimates'),
      told('isPolled', 'Polled: totals are exact, but what falls between two looks is merged'),
    ],
    warnings: [
      stated.length > 0 && chosen.length === 0
        ? 'Only processes that are not chosen were watched for this.' : '',
      ignored.length > 0 ? `This section does not follow ${ignored.join(', nor ')}.` : '',
    ],
  };
}

/**
 * @param {string} title
 * @param {Context} context
 */
function createBlock(title, context) {
  /** @type {SectionTable<any>} */
  let shown;
  const count = element('span.muted');
  /** @param {unknown} row */
  const open = (row) => {
    const destination = shown.open?.(row);
    if (destination) {
      context.go({ ...destination, query: { ...context.state.query, ...destination.query } });
    }
  };
  /** @type {import('#viewer/widgets/table.js').Column<unknown>} */
  const link = {
    title: 'Go to',
    width: 72,
    cell: (row) => (shown.open?.(row) ? element('button.section-link',
      { tabindex: -1, onclick: () => open(row) }, `${shown.leadsTo} →`) : ''),
  };
  const table =
    new Table({ label: title, columns: [], onActivate: open, empty: 'None in the selection.' });
  const block = element('section.column.section-block', {},
    element('h2.heading', {}, printable(title), count), table.element);
  return {
    element: block,
    /** @param {SectionTable<any>} content */
    show(content) {
      shown = content;
      const { length } = content.rows;
      count.textContent = formatCount(length);
      block.style.minHeight = `${HEAD_HEIGHT + ROW_HEIGHT * Math.min(length || 2, ROWS_ASKED)}px`;
      block.style.maxHeight = `${HEAD_HEIGHT + ROW_HEIGHT * (length || 2)}px`;
      const columns = content.open ? [...content.columns, link] : content.columns;
      table.setRows(content.rows,
        columns.filter(({ cell }) => length === 0 || content.rows.some((row) => cell(row))));
    },
  };
}

/**
 * Leaves alone what is in place, which would lose its focus and its scroll position.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function arrange(parent, ...children) {
  const isSame = parent.children.length === children.length &&
    children.every((child, i) => parent.children[i] === child);
  if (!isSame) fill(parent, ...children);
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function create(root, context) {
  const toolbar = element('div.toolbar');
  const notices = element('div.notices');
  const figures = element('dl.section-figures');
  const body = element('div.column.section-tables');
  /** @type {Map<string, ReturnType<typeof createBlock>>} */
  const blocks = new Map();
  /** @type {Map<string, ReturnType<typeof createSegments>>} by what is offered */
  const choosers = new Map();
  const choose = (/** @type {string} */ id) => setOptions(context, { [SHOWN]: id });

  return async () => {
    const { profile } = context;
    const activities = await loadActivities(context);
    if (profile !== context.profile) return;
    const { view, state: { options } } = context;
    const { offered, section } = findShown(context, activities);
    const refusal = refusalOf(view);
    if (refusal) return fill(root, emptyState(`Nothing to show: ${refusal.cause}`, refusal.fix));
    if (!section) {
      return fill(root, emptyState('This profile has only samples', 'Record with “jitsight ' +
        'record” for threads and collections, and add --trace for allocations, locks and more.'));
    }
    const key = offered.map(({ id }) => id).join();
    const chooser = choosers.get(key) ??
      createSegments('Section', offered.map(({ id, title }) => [id, title]), choose);
    choosers.set(key, chooser);
    chooser.set(section.id);
    arrange(toolbar, chooser.element);
    arrange(root, toolbar, notices, figures, body);

    const made = section.make(view, activities, options);
    const { notes, warnings } = findCaveats(section, view, activities);
    const note = [made.note, ...notes].filter(Boolean).join(' ');
    fill(notices, ...warnings.map((text) => text && notice(text, true)), note && notice(note));
    fill(figures, ...made.figures.map(([title, value]) =>
      value && element('div', {}, element('dt', {}, title), element('dd', {}, value))));
    const shown = made.tables.map(({ title }) => {
      const block = blocks.get(`${section.id} ${title}`) ?? createBlock(title, context);
      blocks.set(`${section.id} ${title}`, block);
      return block;
    });
    arrange(body, ...shown.map((block) => block.element));
    shown.forEach((block, i) => block.show(made.tables[i]));
  };
}

/** @type {import('#viewer/types.js').Panel} */
export const sectionsPanel = {
  id: 'sections',
  title: 'Sections',
  keys: [['Enter', 'Go to the stacks or the code of a row']],
  async command(context) {
    const { section } = findShown(context, await loadActivities(context));
    return ['report', ...(section ? ['--sections', section.id] : [])];
  },
  create,
};
