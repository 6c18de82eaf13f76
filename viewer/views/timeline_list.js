// Rows of one height that scroll, each a label beside a plot. Only those in sight exist.

import { createCanvas } from '#viewer/widgets/canvas.js';
import { element, fill } from '#viewer/widgets/dom.js';

/**
 * @template Item
 * @typedef {object} ListLook
 * @property {number} rowHeight
 * @property {(item: Item, index: number) => HTMLElement} row
 * @property {(pen: CanvasRenderingContext2D, item: Item, height: number) => void} plot  from y = 0
 * @property {(pen: CanvasRenderingContext2D, height: number) => void} under
 * @property {(pen: CanvasRenderingContext2D, height: number) => void} over
 */

/** @template Item */
export class TrackList {
  /** @type {Item[]} */
  items = [];
  #look;
  #canvas;
  #rows = element('div.rows');
  /** Rows are made anew only if these change, or the row under a pressed button would vanish. */
  #shown = '';

  /**
   * @param {Record<string, string | number>} attributes  of the part that scrolls
   * @param {ListLook<Item>} look
   */
  constructor(attributes, look) {
    this.#look = look;
    this.#canvas = createCanvas(`${attributes['aria-label']} over time`,
      (pen, _, height) => this.#paint(pen, height));
    this.scroller =
      element('div.scroller', { ...attributes, onscroll: () => this.draw() }, this.#rows);
    this.element = element('div.track-list', {}, this.#canvas.element, this.scroller);
  }

  /** @param {Item[]} items */
  show(items) {
    this.items = items;
    this.#shown = '';
    this.element.hidden = items.length === 0;
    this.#rows.style.height = `${items.length * this.#look.rowHeight}px`;
    this.draw();
  }

  draw() {
    this.#canvas.draw();
  }

  get pageRows() {
    return Math.max(1, Math.floor(this.scroller.clientHeight / this.#look.rowHeight));
  }

  /**
   * The index of the row under the pointer, or -1.
   * @param {MouseEvent} event
   */
  indexAt(event) {
    const { y } = this.#canvas.pointOf(event);
    const index = Math.floor((y + this.scroller.scrollTop) / this.#look.rowHeight);
    const isInside = !this.element.hidden && y >= 0 && y < this.#canvas.height;
    return isInside && index < this.items.length ? index : -1;
  }

  /** @param {number} index */
  reveal(index) {
    const { rowHeight } = this.#look;
    const least = (index + 1) * rowHeight - this.scroller.clientHeight;
    this.scroller.scrollTop = Math.max(least, Math.min(this.scroller.scrollTop, index * rowHeight));
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  #paint(pen, height) {
    const { rowHeight, plot, under, over } = this.#look;
    const top = Math.round(this.scroller.scrollTop);
    const first = Math.floor(top / rowHeight);
    const items = this.items.slice(first, Math.ceil((top + height) / rowHeight));
    under(pen, height);
    items.forEach((item, i) => {
      pen.save();
      pen.translate(0, (first + i) * rowHeight - top);
      plot(pen, item, rowHeight);
      pen.restore();
    });
    over(pen, height);
    this.element.classList.toggle('has-more', top + height + 1 < this.items.length * rowHeight);
    if (this.#shown !== `${first} ${items.length}`) this.#fillRows(items, first);
    this.#shown = `${first} ${items.length}`;
  }

  /**
   * @param {Item[]} items
   * @param {number} first
   */
  #fillRows(items, first) {
    const { rowHeight } = this.#look;
    fill(this.#rows, ...items.map((item, i) => {
      const row = this.#look.row(item, first + i);
      row.setAttribute('aria-posinset', `${first + i + 1}`);
      row.setAttribute('aria-setsize', `${this.items.length}`);
      Object.assign(row.style, { top: `${(first + i) * rowHeight}px`, height: `${rowHeight}px` });
      return row;
    }));
  }
}
