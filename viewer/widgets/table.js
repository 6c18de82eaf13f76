// A real table that sorts, works from the keyboard, and has elements only for the rows in sight.

import { element, fill } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/** As `--row-height` of base.css. */
export const ROW_HEIGHT = 24;
const SPARE_ROWS = 6;
const LEAST_FLEXIBLE_WIDTH = 140;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string | Node} cell
 * @property {(row: Row) => number | string} [sortBy]  without it, the column does not sort
 * @property {number} [width]  in pixels; columns without one share what is left
 * @property {number} [leastWidth]  of one without a width
 * @property {boolean} [isNumeric]  set to the right, and sorted with the largest first
 * @property {(row: Row) => number} [bar]  from 0 to 1, drawn under the text
 * @property {string} [hint]
 */

/** @typedef {{ title: string, descending: boolean }} Sort */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<Row>[]} columns
 * @property {Sort} [sort]  at first; without it, rows stay as they were given
 * @property {(row: Row) => unknown} [keyOf]  what stays the same when rows are replaced
 * @property {boolean} [multiple]  Shift, Control and Space choose several rows
 * @property {number} [mostRows]  as tall as its rows, up to these; otherwise it fills a flex box
 * @property {string} [empty]  what it says when it has no row
 * @property {'grid' | 'treegrid'} [role]
 * @property {(rows: Row[]) => void} [onChoose]  by the user
 * @property {(row: Row) => void} [onActivate]  a double click, or Enter
 * @property {(event: MouseEvent, row: Row) => void} [onMenu]
 * @property {(event: KeyboardEvent, row: Row) => boolean} [onKey]  true if it took the key
 * @property {(line: HTMLTableRowElement, row: Row) => void} [decorate]
 */

/** @template Row */
export class Table {
  /** @type {Row[]} as they are shown */
  rows = [];
  /** @type {Row[]} */
  #given = [];
  /** @type {Set<unknown>} */
  #chosen = new Set();
  #cursor = -1;
  #anchor = -1;
  #drawn = [0, 0];
  #options;
  #columns;
  #sort;
  #keyOf;
  #table;
  #head = element('tr');
  #body = element('tbody');
  #note = element('p.table-note', { hidden: true });

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.#options = options;
    this.#columns = options.columns;
    this.#sort = options.sort;
    this.#keyOf = options.keyOf ?? ((/** @type {Row} */ row) => row);
    this.#table = element('table', {
      role: options.role ?? 'grid',
      tabindex: 0,
      'aria-label': options.label,
      'aria-multiselectable': options.multiple && 'true',
      onkeydown: (event) => this.#onKey(event),
    }, element('thead', {}, this.#head), this.#body);
    this.element = element('div.table', { onscroll: () => this.#follow() },
      this.#table, this.#note);
    if (options.mostRows) {
      this.element.classList.add('fitted');
      this.element.style.maxHeight = `${(options.mostRows + 1) * ROW_HEIGHT}px`;
    }
    this.#note.textContent = options.empty ?? 'Nothing here.';
    this.#body.addEventListener('click', (event) => this.#onClick(event));
    this.#body.addEventListener('contextmenu', (event) => this.#onMenu(event));
    this.#body.addEventListener('mouseover', titleIfCut);
    new ResizeObserver(() => this.#follow()).observe(this.element);
    this.#drawHead();
  }

  /**
   * Keeps the order, the chosen rows and the scroll position.
   * @param {Row[]} rows
   * @param {Column<Row>[]} [columns]  if they have changed too
   */
  setRows(rows, columns) {
    const key = this.#cursor >= 0 ? this.#keyOf(this.rows[this.#cursor]) : undefined;
    if (columns) {
      const hadFocus = this.#head.querySelector('th:focus-within');
      const at = [...this.#head.children].findIndex((cell) => cell === hadFocus);
      this.#columns = columns;
      this.#drawHead();
      this.#head.children[at]?.querySelector('button')?.focus();
    }
    this.#given = rows;
    const sortBy = this.#columns.find(({ title }) => title === this.#sort?.title)?.sortBy;
    this.rows = sortBy ? sorted(rows, sortBy, this.#sort?.descending ? -1 : 1) : rows;
    if (this.#cursor >= 0) this.#cursor = this.rows.findIndex((row) => this.#keyOf(row) === key);
    this.#note.hidden = rows.length > 0;
    this.#table.setAttribute('aria-rowcount', `${rows.length + 1}`);
    this.draw();
  }

  /**
   * Does not call `onChoose`.
   * @param {unknown[]} keys
   * @param {boolean} [reveal]  scrolls to them
   */
  setChosen(keys, reveal = false) {
    const cursor = this.#cursor;
    const isSame = keys.length === this.#chosen.size && keys.every((key) => this.#chosen.has(key));
    this.#chosen = new Set(keys);
    if (this.#cursor < 0 || !this.#isChosen(this.rows[this.#cursor])) {
      const first = keys.length > 0 ? this.rows.findIndex((row) => this.#isChosen(row)) : -1;
      this.#cursor = this.#anchor = first;
    }
    if (reveal && this.#cursor >= 0) this.#reveal(this.#cursor);
    if (isSame && cursor === this.#cursor) this.#follow();
    else this.draw();
  }

  /**
   * Brings it to the middle, unless it is in sight.
   * @param {Row} row
   */
  scrollToRow(row) {
    const { scrollTop, clientHeight } = this.element;
    const top = this.rows.indexOf(row) * ROW_HEIGHT;
    if (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight) {
      this.element.scrollTop = top - clientHeight / 2;
    }
    this.#follow();
  }

  focus() {
    this.#table.focus({ preventScroll: true });
  }

  /** The first row that needs an element, and the end of them. */
  #range() {
    const { clientHeight, scrollTop } = this.element;
    const count = Math.max(Math.ceil(clientHeight / ROW_HEIGHT), this.#options.mostRows ?? 0);
    const top = Math.min(Math.floor(scrollTop / ROW_HEIGHT), this.rows.length - count);
    const first = Math.max(0, top - SPARE_ROWS);
    return [first, Math.min(this.rows.length, Math.max(0, top) + count + SPARE_ROWS)];
  }

  #follow() {
    if (this.#range().some((limit, i) => limit !== this.#drawn[i])) this.draw();
  }

  draw() {
    const [first, end] = this.#drawn = this.#range();
    const lines = this.rows.slice(first, end).map((row, i) => this.#line(row, first + i));
    fill(this.#body, spacer(first), ...lines, spacer(this.rows.length - end));
    const current = lines[this.#cursor - first];
    if (current) current.classList.add('cursor');
    Object.assign(this.#table, { ariaActiveDescendantElement: current ?? null });
  }

  /** @param {Row} row */
  #isChosen(row) {
    return this.#chosen.has(this.#keyOf(row));
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  #line(row, index) {
    const line = element('tr', {
      'aria-rowindex': index + 2, 'aria-selected': `${this.#isChosen(row)}`,
    }, ...this.#columns.map((column) => cellOf(column, row)));
    this.#options.decorate?.(line, row);
    return line;
  }

  #drawHead() {
    const widths = this.#columns.map((column) =>
      column.width ?? column.leastWidth ?? LEAST_FLEXIBLE_WIDTH);
    this.#table.style.minWidth = `${widths.reduce((sum, width) => sum + width, 0)}px`;
    fill(this.#head, ...this.#columns.map((column, i) => {
      const order = this.#sort?.descending ? 'descending' : 'ascending';
      const title = printable(column.title);
      const cell = element(column.isNumeric ? 'th.numeric' : 'th', {
        scope: 'col', title: column.hint, 'aria-sort': column.title === this.#sort?.title && order,
      }, column.sortBy ? element('button', { onclick: () => this.#sortOn(i) }, title) : title);
      if (column.width) cell.style.width = `${column.width}px`;
      return cell;
    }));
  }

  /** @param {number} index */
  #sortOn(index) {
    const { title, isNumeric = false } = this.#columns[index];
    const descending = this.#sort?.title === title ? !this.#sort.descending : isNumeric;
    this.#sort = { title, descending };
    this.element.scrollTop = 0;
    this.setRows(this.#given, this.#columns);
  }

  /** @param {number} index */
  #reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    const least = (index + 2) * ROW_HEIGHT - clientHeight;
    this.element.scrollTop = Math.min(Math.max(scrollTop, least), index * ROW_HEIGHT);
  }

  /**
   * @param {number} index
   * @param {'only' | 'extend' | 'toggle' | 'pass'} how
   */
  #moveTo(index, how) {
    this.#cursor = index;
    if (how !== 'extend' || this.#anchor < 0) this.#anchor = index;
    const key = this.#keyOf(this.rows[index]);
    if (how === 'toggle') {
      if (!this.#chosen.delete(key)) this.#chosen.add(key);
    } else if (how !== 'pass') {
      const [from, to] = [Math.min(index, this.#anchor), Math.max(index, this.#anchor)];
      this.#chosen = new Set(this.rows.slice(from, to + 1).map((row) => this.#keyOf(row)));
    }
    this.#reveal(index);
    this.draw();
    if (how !== 'pass') this.#options.onChoose?.(this.rows.filter((row) => this.#isChosen(row)));
  }

  /**
   * @param {MouseEvent | KeyboardEvent} event
   * @param {'toggle' | 'pass'} withControl
   */
  #howOf(event, withControl) {
    if (!this.#options.multiple) return 'only';
    return event.shiftKey ? 'extend' : event.ctrlKey || event.metaKey ? withControl : 'only';
  }

  /** @param {MouseEvent} event */
  #onClick(event) {
    const index = rowIndexOf(event);
    if (index < 0) return;
    if (event.detail === 2 && this.#options.onActivate) this.#options.onActivate(this.rows[index]);
    else this.#moveTo(index, this.#howOf(event, 'toggle'));
  }

  /** @param {MouseEvent} event */
  #onMenu(event) {
    const row = this.rows[rowIndexOf(event)];
    if (row === undefined || !this.#options.onMenu) return;
    event.preventDefault();
    if (!this.#isChosen(row)) this.#moveTo(rowIndexOf(event), 'only');
    this.#options.onMenu(event, row);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.target !== this.#table || event.altKey || this.rows.length === 0) return;
    const { onKey, onActivate, multiple } = this.#options;
    const row = this.rows[this.#cursor];
    const page = Math.max(1, Math.floor(this.element.clientHeight / ROW_HEIGHT) - 2);
    const step = {
      ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity,
    }[event.key];
    if (step) {
      const index = Math.max(0, Math.min(this.#cursor + step, this.rows.length - 1));
      this.#moveTo(index, this.#howOf(event, 'pass'));
    } else if (row === undefined) return;
    else if (event.key === ' ' && multiple) this.#moveTo(this.#cursor, 'toggle');
    else if (event.key === 'Enter' && onActivate) onActivate(row);
    else if (!onKey?.(event, row)) return;
    event.preventDefault();
  }
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | string} sortBy
 * @param {number} sign
 */
function sorted(rows, sortBy, sign) {
  const keys = rows.map((row) => sortBy(row));
  return Array.from(keys.keys())
    .sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0))
    .map((index) => rows[index]);
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cellOf(column, row) {
  const content = column.cell(row);
  const cell = element(column.isNumeric ? 'td.numeric' : 'td', {},
    typeof content === 'string' ? printable(content) : content);
  if (column.bar) {
    cell.classList.add('bar');
    cell.style.setProperty('--share', `${100 * (column.bar(row) || 0)}%`);
  }
  return cell;
}

/** @param {number} rows  that it stands for */
function spacer(rows) {
  if (rows === 0) return null;
  const line = element('tr.spacer', { 'aria-hidden': 'true' });
  line.style.height = `${rows * ROW_HEIGHT}px`;
  return line;
}

/**
 * Negative if the event is on no row.
 * @param {Event} event
 */
function rowIndexOf(event) {
  const line = /** @type {Element} */ (event.target).closest('tr');
  return Number(line?.getAttribute('aria-rowindex')) - 2;
}

/** @param {Event} event */
function titleIfCut(event) {
  const cell = /** @type {Element} */ (event.target).closest('td');
  const isCut = (/** @type {Element} */ part) => part.scrollWidth > part.clientWidth;
  if (cell && [cell, ...cell.querySelectorAll('.name > *')].some(isCut)) {
    cell.title = cell.textContent ?? '';
  }
}
