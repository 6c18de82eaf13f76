// The left half of the code view: a function's lines.
import { baseName } from '#viewer/data/profile.js';
import { bringIntoSight, costColumns, hottestFirst } from '#viewer/views/code_columns.js';
import { notice } from '#viewer/views/panel_parts.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { SourceFile, Sources } from '#viewer/data/source.js'
 * @import { Annotation, LineCost } from '#viewer/query/annotation.js'
 * @import { View } from '#viewer/query/view.js'
 * @typedef {{file: string, line: number}} Place
 * @typedef {LineCost & {text: string, isAside?: boolean}} SourceRow  an aside is no line
 */

const LINES_AROUND = 3;
const MAY_BE_WRONG = 'so these may be the wrong lines';

/** @param {Place} place */
export function placeKey({ file, line }) {
  return `${line} ${file}`;
}

/**
 * @param {string} text
 * @returns {SourceRow}
 */
function aside(text, cost = { self: 0, total: 0 }) {
  return { file: text, line: 0, text, isAside: true, ...cost };
}

/**
 * The lines with a cost, those near them, and those of the extent, as far as there is text.
 * @param {string} file
 * @param {LineCost[]} costs
 * @param {Map<number, string>} texts
 * @param {[number, number]} extent
 * @returns {SourceRow[]}
 */
function fileRows(file, costs, texts, [first, last]) {
  const byLine = new Map(costs.map((cost) => [cost.line, cost]));
  const shown = new Set(byLine.keys());
  for (const line of texts.keys()) if (line >= first && line <= last) shown.add(line);
  for (const { line } of costs) {
    for (let near = line - LINES_AROUND; near <= line + LINES_AROUND; near++) {
      if (texts.has(near)) shown.add(near);
    }
  }
  const lines = [...shown].sort((a, b) => a - b);
  const indent = lines.reduce((least, line) => {
    const start = texts.get(line)?.search(/\S/) ?? -1;
    return start < 0 ? least : Math.min(least, start);
  }, Infinity);
  return lines.flatMap((line, i) => {
    const text = texts.get(line)?.slice(indent) ?? '';
    const row = { file, line, self: 0, total: 0, ...byLine.get(line), text };
    return i > 0 && texts.size > 0 && lines[i - 1] !== line - 1 ? [aside('⋯'), row] : [row];
  });
}

/**
 * @param {string[]} paths  the function's own first
 * @param {Annotation} annotation
 * @param {Sources | null} sources
 */
function sourceRows(paths, annotation, sources) {
  const extent = sources?.extents.get(annotation.function) ?? [0, 0];
  const rows = paths.flatMap((path, i) => [
    ...(i > 0 ? [aside(`In ${path || 'an unknown file'}`)] : []),
    ...fileRows(path, annotation.lines.filter(({ file }) => file === path),
      sources?.files.get(path)?.lines ?? new Map(), i === 0 ? extent : [0, 0]),
  ]);
  const { withoutLine } = annotation;
  return withoutLine.total ? [...rows, aside('(line unknown)', withoutLine)] : rows;
}

/** @param {SourceFile} file */
export function doubtAbout({ path, state, isNewerThanCode }) {
  const name = baseName(path);
  if (state === 'changed') {
    return `${name} has changed since the recording, ${MAY_BE_WRONG}. ` +
      'Give the old one with --source-path.';
  }
  if (state === 'newer') return `${name} was written after the recording began, ${MAY_BE_WRONG}.`;
  return isNewerThanCode && state !== 'missing'
    ? `${name} was written after the program was built or started, ${MAY_BE_WRONG}.` : '';
}

/**
 * @param {string[]} paths
 * @param {Annotation} annotation
 * @param {Sources | null} sources
 */
function explain(paths, annotation, sources) {
  const notices = annotation.lines.length > 0 || !annotation.total ? [] : [notice('No sample has ' +
    'a line. Compile with debug information (-g), if the runtime gives lines at all.')];
  if (!paths.some(Boolean)) return notices;
  if (!sources) return [...notices, notice('This page was exported with --no-source.')];
  if (!sources.extents.has(annotation.function)) {
    return [...notices, notice('This page holds the source of hotter functions only. ' +
      'Open the recording with “jitsight view” for all.')];
  }
  return [...notices, ...paths.flatMap((path) => {
    const file = sources.files.get(path);
    if (!file) return [];
    if (file.state !== 'missing') return doubtAbout(file) ? [notice(doubtAbout(file), true)] : [];
    return [notice(file.trouble ? `No source from ${file.trouble}.` : `${path} is not in the ` +
      'recording, nor among the source files in the working directory or the source paths. ' +
      'Give its folder with --source-path, or record with --embed-source.')];
  })];
}

/** @param {(place: Place | undefined) => void} onChoose */
export function createSourcePane(onChoose) {
  const title = element('span.grow.cut.muted');
  const notices = element('div.notices');
  /** @type {Table<SourceRow>} */
  const table = new Table({
    label: 'Source',
    columns: [],
    keyOf: (/** @type {SourceRow} */ row) => placeKey(row),
    empty: 'No lines are known.',
    onChoose: ([row]) => onChoose(row.isAside ? undefined : row),
    decorate: (line, row) => line.classList.toggle('aside', row.isAside === true),
  });
  const pane = element('section.column.code-pane.code-source', {},
    element('div.toolbar', {}, element('h2', {}, 'Source'), title), notices, table.element);
  return {
    element: pane,

    /**
     * @param {View} view
     * @param {Annotation} annotation
     * @param {Sources | null} sources
     */
    show(view, annotation, sources) {
      const own = view.profile.functions[annotation.function].file;
      const paths = [...new Set([own, ...annotation.lines.map(({ file }) => file)])];
      const file = sources?.files.get(own);
      title.textContent = title.title = printable(file?.place || own) +
        (file?.state === 'embedded' ? ', from the recording' : '');
      fill(notices, ...explain(paths, annotation, sources));
      const rows = sourceRows(paths, annotation, sources);
      pane.classList.toggle('bare', !rows.some(({ line, text }) => line && text));
      const longest = rows.reduce((most, { text }) => Math.max(most, text.length), 0);
      table.element.style.setProperty('--letters', `${longest}`);
      table.setRows(rows, [
        ...costColumns(rows, view.unit, annotation.total, 'Without the functions inlined here'),
        { title: 'Line', width: 62, isNumeric: true, cell: ({ line }) => `${line || ''}` },
        { title: 'Text', cell: ({ text }) => text },
      ]);
    },

    hottest: () => hottestFirst(table.rows.filter((row) => !row.isAside)),

    /** @param {Place | undefined} place */
    choose(place) {
      const row = place && table.rows.find((each) => placeKey(each) === placeKey(place));
      table.setChosen(row ? [placeKey(row)] : []);
      if (row) bringIntoSight(table, row);
    },
  };
}
