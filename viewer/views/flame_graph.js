// A flame graph of any tree, in any colours: scrolling, the pointer and the keyboard. What is
// zoomed and chosen is its owner's to keep.

import { FlameLayout } from '#viewer/views/flame_layout.js';
import { FlamePainter, LEVEL_HEIGHT } from '#viewer/views/flame_paint.js';
import { createCanvas } from '#viewer/widgets/canvas.js';
import { themeColour } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';
import { hideTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @typedef {object} FlameModel
 * @property {import('#viewer/views/flame_layout.js').FlameTree} tree
 * @property {import('#viewer/views/flame_paint.js').FlameLook} look
 * @property {number} zoom  a node, or 0
 * @property {number} [cursor]  a node; if left out, it stays while the tree does
 * @property {boolean} [hangs]  the root is at the top
 *
 * @typedef {object} FlameHandlers
 * @property {(point: {clientX: number, clientY: number}, node: number) => void} onHover  may show
 *   a tooltip, which the graph hides again
 * @property {(node: number) => void} onChoose
 * @property {(node: number) => void} onZoom
 * @property {(event: MouseEvent, node: number) => void} [onMenu]
 */

/** @type {[string, string][]} */
export const FLAME_KEYS = [
  ['↑ ↓', 'To a callee or the caller'],
  ['← →', 'Along the level'],
  ['Enter', 'Zoom to the frame, as a double click does'],
  ['Escape', 'Reset the zoom'],
];

const LEAST_PIXELS = 0.7;
/** Laid out beyond the window, so that there is something to scroll to. */
const SPARE_LEVELS = 60;
const SHOWN_ANCESTORS = 3;

export class FlameGraph {
  /** @type {FlameModel | undefined} */
  #model;
  /** @type {FlameLayout | undefined} */
  #layout;
  #layoutWidth = 0;
  #cursor = 0;
  #hovered = -1;
  #handlers;
  #canvas;
  #extent = element('div');
  #announcement = element('div.unseen', { 'aria-live': 'polite' });
  #scroller;

  /**
   * @param {string} label
   * @param {FlameHandlers} handlers
   */
  constructor(label, handlers) {
    this.#handlers = handlers;
    this.#canvas = createCanvas(label, (pen, _, height) => this.#paint(pen, height));
    this.#scroller = element('div.flame-scroller', {
      tabindex: 0,
      role: 'application',
      'aria-label': label,
      onscroll: () => this.#canvas.draw(),
      onmousemove: (event) => this.#hover(event),
      onmouseleave: () => this.#hover(),
      onwheel: () => this.#hover(),
      onblur: hideTooltip,
      onclick: (event) => this.#choose(this.#nodeAt(event) ?? 0),
      ondblclick: (event) => this.#zoom(this.#nodeAt(event) ?? 0),
      oncontextmenu: (event) => this.#onMenu(event),
      onkeydown: (event) => this.#onKey(event),
    }, this.#extent);
    this.element = element('div.flame', {},
      this.#canvas.element, this.#scroller, this.#announcement);
  }

  /** @param {FlameModel} model */
  show(model) {
    const last = this.#model;
    const lastDepth = this.#layout?.zoomDepth;
    this.#model = model;
    this.#cursor = model.cursor ?? (model.tree === last?.tree ? this.#cursor : 0);
    if (model.tree !== last?.tree || model.zoom !== last.zoom) {
      this.#layout = undefined;
      this.#hover();
    }
    this.#scroller.classList.toggle('hangs', Boolean(model.hangs));
    const { zoomDepth } = this.#laidOut(model);
    if (zoomDepth !== lastDepth || model.hangs !== last?.hangs) {
      this.#scrollTo(Math.max(0, zoomDepth - SHOWN_ANCESTORS) * LEVEL_HEIGHT);
    }
    this.#canvas.draw();
  }

  /** From the root's edge. */
  get #scrolled() {
    return Math.abs(this.#scroller.scrollTop);
  }

  /** @param {number} distance  from the root's edge */
  #scrollTo(distance) {
    this.#extendTo(distance);
    this.#scroller.scrollTop = this.#model?.hangs ? distance : -distance;
  }

  /** @param {FlameModel} model */
  #laidOut({ tree, zoom }) {
    const width = this.#scroller.clientWidth;
    if (!this.#layout || width !== this.#layoutWidth) {
      this.#layout = new FlameLayout(tree, zoom, LEAST_PIXELS / Math.max(width, 1));
      this.#layoutWidth = width;
    }
    return this.#layout;
  }

  /** @param {number} distance  to which it may be scrolled */
  #extendTo(distance) {
    const layout = this.#layout;
    if (!layout) return;
    const height = this.#scroller.clientHeight;
    layout.growTo((distance + height) / LEVEL_HEIGHT + SPARE_LEVELS);
    const pastAncestors = (layout.zoomDepth - SHOWN_ANCESTORS) * LEVEL_HEIGHT + height;
    this.#extent.style.height = `${Math.max(layout.levels.length * LEVEL_HEIGHT, pastAncestors)}px`;
  }

  /**
   * The top of a level, in the canvas.
   * @param {number} depth
   */
  #topOf(depth) {
    const distance = Math.round(depth * LEVEL_HEIGHT - this.#scrolled);
    return this.#model?.hangs ? distance + 1 : this.#canvas.height - distance - LEVEL_HEIGHT;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} height
   */
  #paint(pen, height) {
    if (!this.#model) return;
    const { levels, rests, zoomDepth } = this.#laidOut(this.#model);
    this.#extendTo(this.#scrolled);
    const painter = new FlamePainter(pen, this.#model.look, this.#layoutWidth);
    const end = Math.min(levels.length, (this.#scrolled + height) / LEVEL_HEIGHT);
    for (let depth = Math.floor(this.#scrolled / LEVEL_HEIGHT); depth < end; depth++) {
      const y = this.#topOf(depth);
      for (const rest of rests[depth] ?? []) painter.rest(rest, y);
      for (const box of levels[depth]) {
        painter.box(box, y, depth < zoomDepth);
        if (box.node && box.node === this.#cursor) painter.outline(box, y, themeColour('text'), 2);
        else if (box.node === this.#hovered) painter.outline(box, y, themeColour('text'), 1);
      }
    }
  }

  /** @param {MouseEvent} event */
  #nodeAt(event) {
    const { x, y } = this.#canvas.pointOf(event);
    const distance = this.#scrolled + (this.#model?.hangs ? y : this.#canvas.height - y);
    return this.#layout?.boxAt(Math.floor(distance / LEVEL_HEIGHT), x / this.#layoutWidth)?.node;
  }

  /** @param {MouseEvent} [event]  none if the pointer has gone */
  #hover(event) {
    const node = (event && this.#nodeAt(event)) ?? -1;
    if (event && node >= 0) this.#handlers.onHover(event, node);
    else if (this.#hovered >= 0) hideTooltip();
    if (node !== this.#hovered) this.#canvas.drawSoon();
    this.#hovered = node;
  }

  /** @param {number} node */
  #choose(node) {
    this.#cursor = node;
    this.#announcement.textContent = printable(this.#model?.look.name(node) ?? '');
    this.#canvas.drawSoon();
    this.#handlers.onChoose(node);
  }

  /** @param {number} node */
  #zoom(node) {
    hideTooltip();
    this.#handlers.onZoom(node);
  }

  /** @param {MouseEvent} event */
  #onMenu(event) {
    const node = this.#nodeAt(event);
    if (node === undefined || !this.#handlers.onMenu) return;
    event.preventDefault();
    this.#choose(node);
    this.#handlers.onMenu(event, node);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!this.#model || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === 'Enter') this.#zoom(this.#cursor);
    else if (event.key === 'Escape') this.#zoom(0);
    else if (event.key.startsWith('Arrow')) this.#step(this.#model, event.key);
    else return;
    event.preventDefault();
  }

  /**
   * @param {FlameModel} model
   * @param {string} arrow
   */
  #step(model, arrow) {
    const { tree, hangs, zoom } = model;
    const layout = this.#laidOut(model);
    const { depth, index } = layout.placeOf(this.#cursor);
    const along = { ArrowLeft: -1, ArrowRight: 1 }[arrow];
    const isCallee = (/** @type {{node: number}} */ box) => tree.parent(box.node) === this.#cursor;
    let node;
    if (index < 0) node = zoom;
    else if (along) node = layout.levels[depth][index + along]?.node;
    else if ((arrow === 'ArrowUp') === Boolean(hangs)) node = depth && tree.parent(this.#cursor);
    else node = layout.levels[depth + 1]?.find(isCallee)?.node;
    if (node === undefined) return;
    this.#choose(node);
    this.#reveal(layout, node);
  }

  /**
   * Scrolls to the node, and shows what the pointer would.
   * @param {FlameLayout} layout
   * @param {number} node
   */
  #reveal(layout, node) {
    const { depth, index } = layout.placeOf(node);
    const least = (depth + 2) * LEVEL_HEIGHT - this.#canvas.height;
    this.#scrollTo(Math.max(0, least, Math.min(this.#scrolled, (depth - 1) * LEVEL_HEIGHT)));
    const { left, top } = this.element.getBoundingClientRect();
    this.#handlers.onHover({
      clientX: left + layout.levels[depth][index].left * this.#layoutWidth,
      clientY: top + this.#topOf(depth) + LEVEL_HEIGHT / 2,
    }, node);
  }
}
