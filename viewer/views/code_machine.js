// The right half of the code view: the instructions of one compilation.
import { JUMP } from '#viewer/data/machine.js';
import { baseName } from '#viewer/data/profile.js';
import { listingRows } from '#viewer/query/annotation.js';
import { bringIntoSight, costColumns, hottestFirst } from '#viewer/views/code_columns.js';
import { Arrows, GUTTER_WIDTH } from '#viewer/views/code_jumps.js';
import { doubtAbout, placeKey } from '#viewer/views/code_source.js';
import { notice } from '#viewer/views/panel_parts.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';
import { shortName } from '#viewer/widgets/names.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Machine, Scope } from '#viewer/data/machine.js'
 * @import { Sources } from '#viewer/data/source.js'
 * @import { Annotation, Listing, ListingRow } from '#viewer/query/annotation.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Place } from '#viewer/views/code_source.js'
 */

/**
 * @typedef {object} Layout
 * @property {'code' | 'scope' | 'gap'} kind  a scope heads the instructions of an inlined line
 * @property {number} index
 * @property {number} depth  of inlining, below the function that is shown
 * @property {Scope} [place]  in the function that is shown
 * @typedef {ListingRow & Layout} MachineRow
 */

/**
 * @typedef {object} Shown
 * @property {View} view
 * @property {Annotation} annotation
 * @property {Listing | undefined} listing
 * @property {Machine | null} machine
 * @property {Sources | null} sources
 */

const DEEPEST_INDENT = 8;
const MNEMONIC = /^((?:lock |rep\w* |notrack |bnd )*\S+) ?(.*)$/s;

const CONTENT_NOTES = {
  whole: '',
  excerpts: 'It had few samples, so only the bytes around them were kept. Record for longer, or ' +
    'at a higher rate, to see all.',
  none: 'Its bytes are not in the profile. They are kept for code in which a sample ends, unless ' +
    'recording was with --no-code.',
  bytecode: 'This is bytecode, which an interpreter ran. It is not decoded.',
  'other machine': 'It is for a processor other than x86, and cannot be decoded.',
  'too large': 'It is too large to decode.',
};

/** @param {Shown} shown */
function explain({ listing, machine }) {
  if (!listing) return 'The profile tells of no machine code for this function.';
  if (machine) return CONTENT_NOTES[machine.content];
  if (!listing.total) return 'No sample of the selection is in this code.';
  return 'This page holds the instructions of hotter code only. ' +
    'Open the recording with “jitsight view” for all.';
}

/** @param {Scope[]} scopes */
function scopesKey(scopes) {
  return scopes.map((scope) => `${scope.function} ${placeKey(scope)}`).join();
}

/**
 * @param {Shown} shown
 * @returns {MachineRow[]}
 */
function layOut({ view, annotation, listing, machine }) {
  /** @type {MachineRow[]} */
  const rows = [];
  /** @type {ListingRow | undefined} */
  let last;
  for (const row of listing ? listingRows(view, annotation.function, listing, machine) : []) {
    const own = row.scopes.findIndex((scope) => scope.function === annotation.function);
    const depth = own < 0 ? 0 : row.scopes.length - 1 - own;
    const blank = { offset: row.offset, self: 0, total: 0, scopes: row.scopes };
    const place = row.scopes[own];
    const isApart = last && (last.instruction?.end ?? last.offset + 1) !== row.offset;
    if (isApart && (row.instruction || last?.instruction)) {
      rows.push({ ...blank, kind: 'gap', index: rows.length, depth: 0 });
    }
    if (depth > 0 && scopesKey(row.scopes) !== scopesKey(last?.scopes ?? [])) {
      rows.push({ ...blank, kind: 'scope', index: rows.length, depth, place });
    }
    rows.push({ ...row, kind: 'code', index: rows.length, depth, place });
    last = row;
  }
  return rows;
}

/**
 * @param {View} view
 * @param {Scope} scope
 */
function describeScope({ profile }, { function: index, file, line }) {
  const name = profile.functions[index].shownName;
  return printable(line ? `${name}  ${baseName(file)}:${line}` : name);
}

/**
 * @param {Shown} shown
 * @param {MachineRow} row
 */
function scopeContent({ view, sources }, { scopes }) {
  const scope = scopes[scopes.length - 1];
  const file = sources?.files.get(scope.file);
  const text = file && !doubtAbout(file) ? file.lines.get(scope.line)?.trim() : '';
  return [
    element('span.inlined', { title: scopes.map((each) => describeScope(view, each)).join('\n↳ ') },
      shortName(view.profile.functions[scope.function].shownName) +
      (scope.line ? `:${scope.line}` : '')),
    text && element('span.muted', {}, `  ${printable(text)}`),
  ];
}

/**
 * @param {Shown} shown
 * @param {MachineRow} row
 */
function instructionContent({ machine }, { instruction }) {
  if (!instruction) {
    const isBytecode = machine?.content === 'bytecode';
    return [element('span.muted', {}, isBytecode ? '(bytecode)' : '(not known)')];
  }
  const { text, jump, jumpOffset, offset, isGuess } = instruction;
  const [, mnemonic, operands] = MNEMONIC.exec(printable(text)) ?? ['', '', ''];
  const direction = jump !== JUMP.within ? '→' : jumpOffset <= offset ? '↑' : '↓';
  return [
    element('span.mnemonic', {}, `${mnemonic.padEnd('vmovdqu'.length)} `),
    element(jump ? 'span.destination' : 'span', {}, operands),
    jump !== JUMP.none && element('span.muted', {}, ` ${direction}`),
    isGuess && element('span.warning', {
      title: 'A guess: nothing known leads here, so it may be padding or data',
    }, ' ?'),
  ];
}

/**
 * @param {Shown} shown
 * @param {MachineRow} row
 */
function textCell(shown, row) {
  if (row.kind === 'gap') return '⋯';
  const nesting = element('span.nesting');
  nesting.style.setProperty('--depth', `${Math.min(row.depth, DEEPEST_INDENT)}`);
  const content = row.kind === 'scope' ? scopeContent(shown, row) : instructionContent(shown, row);
  return element('span', {}, row.depth > 0 && nesting, ...content);
}

/**
 * @param {Shown} shown
 * @param {MachineRow[]} rows
 * @param {(index: number) => HTMLElement} drawArrows
 * @returns {import('#viewer/widgets/table.js').Column<MachineRow>[]}
 */
function columnsOf(shown, rows, drawArrows) {
  const ofCode = (/** @type {MachineRow} */ row, /** @type {string} */ text) =>
    (row.kind === 'code' ? text : '');
  return [
    ...costColumns(rows, shown.view.unit, shown.annotation.total,
      'With whatever is inlined here'),
    { title: 'Line', width: 62, isNumeric: true,
      cell: (row) => ofCode(row, `${row.place?.line || ''}`) },
    { title: 'Offset', width: 56, isNumeric: true,
      cell: (row) => ofCode(row, row.offset.toString(16)) },
    { title: 'Jumps', width: GUTTER_WIDTH, cell: ({ index }) => drawArrows(index) },
    { title: 'Instruction', cell: (row) => textCell(shown, row) },
  ];
}

/**
 * The function that a row is inlined from or calls, or 0.
 * @param {View} view
 * @param {MachineRow} row
 */
function functionOf({ profile }, { kind, scopes, instruction }) {
  if (kind === 'scope') return scopes[scopes.length - 1].function;
  const target = instruction?.jump ? MNEMONIC.exec(instruction.text)?.[2] : undefined;
  const named = profile.functions.flatMap(({ name }, i) => (i && name === target ? [i] : []));
  return named.length === 1 ? named[0] : 0;
}

/**
 * @param {HTMLElement} chooser  of the compilation
 * @param {(place: Place | undefined) => void} onChoose
 * @param {(functionIndex: number) => void} onOpen
 */
export function createMachinePane(chooser, onChoose, onOpen) {
  const notices = element('div.notices');
  let arrows = new Arrows([]);
  let chosen = -1;
  let linked = '';
  /** @type {View} */
  let view;
  const isLinked = (/** @type {MachineRow} */ { place }) => place?.line !== 0 &&
    place !== undefined && placeKey(place) === linked;
  /** @type {Table<MachineRow>} */
  const table = new Table({
    label: 'Machine code',
    columns: [],
    keyOf: ({ index }) => index,
    empty: 'No instructions are known.',
    onChoose: ([row]) => choose(row),
    onActivate(row) {
      const target = arrows.targetOf(row.index);
      if (target !== undefined) goTo(table.rows[target]);
      else if (functionOf(view, row)) onOpen(functionOf(view, row));
    },
    decorate(line, row) {
      line.classList.toggle('aside', row.kind === 'gap');
      line.classList.toggle('guess', row.instruction?.isGuess === true);
      line.classList.toggle('target', arrows.targets.has(row.index));
      line.classList.toggle('linked', isLinked(row));
    },
  });

  /** @param {MachineRow} row */
  function choose(row) {
    chosen = row.index;
    linked = row.place ? placeKey(row.place) : '';
    table.setChosen([chosen]);
    table.draw();
    onChoose(row.place);
  }

  /** @param {MachineRow} row */
  function goTo(row) {
    choose(row);
    bringIntoSight(table, row);
  }

  return {
    element: element('section.column.code-pane.code-machine', {},
      element('div.toolbar', {}, chooser), notices, table.element),

    /** @param {Shown} shown */
    show(shown) {
      view = shown.view;
      const rows = layOut(shown);
      arrows = new Arrows(rows);
      fill(notices, explain(shown) && notice(explain(shown)));
      table.setRows(rows, columnsOf(shown, rows, (index) => arrows.draw(index, chosen)));
    },

    hottest: () => hottestFirst(table.rows),
    goTo,

    /**
     * Marks the instructions of a line, and shows the hottest of them.
     * @param {Place | undefined} place
     */
    link(place) {
      chosen = -1;
      linked = place ? placeKey(place) : '';
      table.setChosen([]);
      table.draw();
      const rows = table.rows.filter(isLinked);
      if (rows.length > 0) bringIntoSight(table, hottestFirst(rows)[0] ?? rows[0]);
    },
  };
}
