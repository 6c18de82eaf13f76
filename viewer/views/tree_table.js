import { searchRows } from '#viewer/query/pattern.js';
import { rowTitle, weightColumns, whereOf } from '#viewer/views/panel_parts.js';
import { Outline } from '#viewer/views/tree_outline.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { formatPercent } from '#viewer/widgets/format.js';
import { nameElement } from '#viewer/widgets/names.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Line } from '#viewer/views/tree_outline.js'
 */

/** As `--indent` of tree.css. */
const INDENT = 12;
const NAME_WIDTH = 640;
const SHOWN_ANCESTORS = 4;
const SHARE_OPEN_AT_FIRST = 0.15;
const SHARE_OPEN_BELOW = 0.01;
const MOST_REVEALED = 12;

/** One direction of the tree, with what is open in it and where it is scrolled to. */
export class TreeTable {
  #context;
  #isBottomUp;
  #outline;
  #table;
  /** @type {{view?: View, search?: string, chosen?: number}} */
  #shown = {};
  /** @type {Uint8Array} by row */
  #found = new Uint8Array();

  /**
   * @param {Context} context
   * @param {boolean} bottomUp
   */
  constructor(context, bottomUp) {
    this.#context = context;
    this.#isBottomUp = bottomUp;
    this.#outline = new Outline(this.#treeOf(context.view), context.view.rows);
    /** @type {Table<Line>} */
    this.#table = new Table({
      label: bottomUp ? 'Bottom-up tree' : 'Top-down tree',
      role: 'treegrid',
      columns: [],
      keyOf: (line) => line.place,
      onChoose: ([line]) => this.#choose(line),
      onActivate: (line) => this.#toggle(line),
      onMenu: (event, line) => context.openMenu(event, this.#rowOf(line).function),
      onKey: (event, line) => this.#onKey(event.key, line),
      decorate: (drawn, line) => this.#decorate(drawn, line),
    });
    this.element = this.#table.element;
    this.element.classList.add('tree', bottomUp ? 'bottom-up' : 'top-down');
  }

  update() {
    const { view, state: { chosen, query: { search } } } = this.#context;
    const last = this.#shown;
    if (view === last.view && search === last.search && chosen === last.chosen) return;
    this.#shown = { view, search, chosen };
    const outline = Object.assign(this.#outline, { tree: this.#treeOf(view), rows: view.rows });
    this.#found = searchRows(view, search).rows;
    const shapeOf = (/** @type {View | undefined} */ of) =>
      JSON.stringify([of?.query.by, of?.query.transforms, of?.query.threads, of?.query.event]);
    if (!this.#isBottomUp && shapeOf(view) !== shapeOf(last.view)) {
      outline.openBelow(0, SHARE_OPEN_AT_FIRST * view.totals.weight);
    }
    const [match] = search && search !== last.search
      ? this.#reveal((row) => this.#found[row.index] === 1, MOST_REVEALED) : [];
    const isNewChoice = chosen !== last.chosen;
    const [choice] = chosen && isNewChoice ? this.#reveal((row) => row.function === chosen, 1) : [];
    this.#draw();
    const wanted = this.#table.rows.find(({ place }) => place === (choice ?? match));
    if (isNewChoice) this.#table.setChosen(choice ? [choice] : []);
    if (wanted) this.#scrollTo(wanted);
  }

  closeAll() {
    this.#outline.closeAll();
    this.#draw();
  }

  /** @param {View} view */
  #treeOf(view) {
    return this.#isBottomUp ? view.bottomUp : view.topDown;
  }

  /** @param {Line} line */
  #rowOf({ node }) {
    return this.#outline.rows[this.#outline.tree.row(node)];
  }

  /**
   * @param {(row: Row) => boolean} isWanted
   * @param {number} count
   */
  #reveal(isWanted, count) {
    const nodes = this.#outline.heaviest(isWanted, count, this.#isBottomUp);
    return nodes.map((node) => this.#outline.reveal(node));
  }

  #draw() {
    const { view } = this.#context;
    const { tree } = this.#outline;
    const lines = this.#outline.lines();
    const deepest = lines.reduce((most, { depth }) => Math.max(most, depth), 0);
    const how = { whole: view.totals.weight, unit: view.unit, sorts: false };
    const total = (/** @type {Line} */ line) => tree.total(line.node);
    const self = (/** @type {Line} */ line) => tree.self(line.node);
    this.#table.setRows(lines, [
      ...(this.#isBottomUp
        ? weightColumns('Self', total, { ...how, longestBar: view.ranked[0]?.self })
        : [...weightColumns('Total', total, how), ...weightColumns('Self', self, how)]),
      {
        title: this.#isBottomUp ? `${rowTitle(view)}, and below it its callers` : rowTitle(view),
        leastWidth: deepest * INDENT + NAME_WIDTH,
        cell: (line) => this.#nameCell(line),
      },
    ]);
  }

  /** @param {Line} line */
  #nameCell(line) {
    const { tree } = this.#outline;
    const { node } = line;
    const row = this.#rowOf(line);
    const inlined = tree.inlined(node);
    const share = inlined < tree.total(node) ? ` ${formatPercent(inlined, tree.total(node))}` : '';
    const onclick = (/** @type {MouseEvent} */ event) => {
      event.stopPropagation();
      this.#toggle(line);
    };
    const indent = element('span.indent');
    indent.style.width = `${line.depth * INDENT}px`;
    return element('div.named', {},
      indent,
      element('span.twisty', tree.hasChildren(node) ? { onclick } : {}),
      tierSwatch(tree.tier(node)),
      nameElement(row.name),
      inlined > 0 && element('span.badge', {}, `inlined${share}`),
      tree.isRestored(node) && element('span.badge', {}, 'tail call'),
      !row.name.includes(whereOf(row)) && element('span.where', {}, whereOf(row)));
  }

  /**
   * @param {HTMLTableRowElement} drawn
   * @param {Line} line
   */
  #decorate(drawn, line) {
    drawn.setAttribute('aria-level', `${line.depth + 1}`);
    drawn.classList.toggle('found', this.#found[this.#rowOf(line).index] === 1);
    if (this.#outline.tree.hasChildren(line.node)) {
      drawn.setAttribute('aria-expanded', `${line.place.isOpen}`);
    }
  }

  /** @param {Line} line */
  #choose(line) {
    this.#shown.chosen = this.#rowOf(line).function;
    this.#context.go({ chosen: this.#shown.chosen }, true);
    this.#scrollAcrossTo(line);
  }

  /** @param {Line} line */
  #scrollTo(line) {
    this.#table.scrollToRow(line);
    this.#scrollAcrossTo(line);
  }

  /** @param {Line} line */
  #scrollAcrossTo({ depth }) {
    const { scrollLeft, clientWidth } = this.element;
    const least = depth * INDENT - Math.max(0, clientWidth - NAME_WIDTH) / 2;
    const most = (depth - SHOWN_ANCESTORS) * INDENT;
    this.element.scrollLeft = Math.min(Math.max(scrollLeft, least), most);
  }

  /** @param {Line} line */
  #toggle({ place }) {
    place.isOpen = !place.isOpen;
    this.#draw();
  }

  /**
   * @param {string} key
   * @param {Line} line
   */
  #onKey(key, line) {
    const { tree } = this.#outline;
    const { node, place } = line;
    const hasChildren = tree.hasChildren(node);
    if (key === '*') {
      this.#outline.openBelow(node, SHARE_OPEN_BELOW * tree.total(node));
      this.#draw();
    } else if (key === 'n' || key === 'N') {
      this.#goTo(this.#matchBeside(line, key === 'n' ? 1 : -1));
    } else if (key !== 'ArrowLeft' && key !== 'ArrowRight') {
      return false;
    } else if (hasChildren && place.isOpen === (key === 'ArrowLeft')) {
      this.#toggle(line);
    } else {
      const wanted = key === 'ArrowLeft' ? tree.parent(node) : tree.children(node)[0];
      this.#goTo(this.#table.rows.find((other) => other.node === wanted));
    }
    return true;
  }

  /**
   * @param {Line} line
   * @param {1 | -1} step
   */
  #matchBeside(line, step) {
    const lines = this.#table.rows.filter((other) =>
      other === line || this.#found[this.#rowOf(other).index]);
    return lines.at((lines.indexOf(line) + step) % lines.length);
  }

  /** @param {Line} [line] */
  #goTo(line) {
    if (!line) return;
    this.#table.setChosen([line.place], true);
    this.#choose(line);
  }
}
