// The boxes of a flame graph, on a canvas.

import { inkOn, mixColours, themeColour } from '#viewer/widgets/colours.js';
import { formatCount } from '#viewer/widgets/format.js';
import { fitName } from '#viewer/widgets/names.js';

/** @import { Box, Rest } from '#viewer/views/flame_layout.js' */

/**
 * How a node looks. Colours are '#rrggbb'.
 * @typedef {object} FlameLook
 * @property {(node: number) => string} name
 * @property {(node: number) => string} colour
 * @property {(node: number) => [colour: string, share: number][]} [stripe]  along its lower edge
 * @property {(node: number) => number} [hatched]  the share of its width
 * @property {(node: number) => boolean} [isMatch]  while there is a search; the others fade
 * @property {(node: number) => boolean} [isChosen]
 */

export const LEVEL_HEIGHT = 18;
const BOX_HEIGHT = LEVEL_HEIGHT - 1;
const STRIPE_HEIGHT = 3;
const PADDING = 4;
const LEAST_WIDTH_FOR_GAP = 3;
const LEAST_WIDTH_FOR_DETAIL = 8;
const LEAST_WIDTH_FOR_NAME = 30;
const HATCH_STEP = 6;
const FADE = { ancestor: 0.6, unmatched: 0.8 };

/** @param {CanvasRenderingContext2D} pen */
function hatchPattern(pen) {
  const size = Math.round(HATCH_STEP * devicePixelRatio);
  const tile = new OffscreenCanvas(size, size);
  const tilePen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext('2d'));
  tilePen.strokeStyle = '#ffffff66';
  tilePen.lineWidth = size / 4;
  for (const shift of [-size, 0, size]) {
    tilePen.moveTo(shift - size, 2 * size);
    tilePen.lineTo(shift + 2 * size, -size);
  }
  tilePen.stroke();
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(tile, 'repeat'));
  pattern.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return pattern;
}

/** Paints one picture. */
export class FlamePainter {
  #pen;
  #look;
  #width;
  #hatch;
  /** @type {Map<string, {fill: string, ink: string}>} */
  #shades = new Map();

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {FlameLook} look
   * @param {number} width
   */
  constructor(pen, look, width) {
    this.#pen = pen;
    this.#look = look;
    this.#width = width;
    this.#hatch = hatchPattern(pen);
  }

  /**
   * @param {Box} box
   * @param {number} y
   * @param {boolean} isAncestor  of the zoomed node, and so wider than it is drawn
   */
  box(box, y, isAncestor) {
    const pen = this.#pen;
    const { node } = box;
    const { name, colour, hatched, isMatch, isChosen } = this.#look;
    const { x, width } = this.#span(box);
    const fade = isMatch && !isMatch(node) ? FADE.unmatched : isAncestor ? FADE.ancestor : 0;
    const { fill, ink } = this.#shade(colour(node), fade);
    pen.fillStyle = fill;
    pen.fillRect(x, y, width, BOX_HEIGHT);
    if (!fade && width >= LEAST_WIDTH_FOR_GAP && hatched?.(node)) {
      pen.fillStyle = this.#hatch;
      pen.fillRect(x, y, width * hatched(node), BOX_HEIGHT);
    }
    if (!fade && width >= LEAST_WIDTH_FOR_DETAIL) this.#stripe(node, x, y, width);
    if (width >= LEAST_WIDTH_FOR_NAME) {
      pen.fillStyle = ink;
      const text = fitName(pen, name(node), width - 2 * PADDING);
      pen.fillText(text, x + PADDING, y + LEVEL_HEIGHT / 2);
    }
    if (isChosen?.(node)) this.outline(box, y, themeColour('text'), 1);
  }

  /**
   * @param {Rest} rest
   * @param {number} y
   */
  rest(rest, y) {
    const pen = this.#pen;
    const { x, width } = this.#span(rest);
    pen.fillStyle = themeColour('grid');
    pen.fillRect(x, y, width, BOX_HEIGHT);
    if (width < LEAST_WIDTH_FOR_NAME) return;
    const text = `${formatCount(rest.count)} more`;
    pen.fillStyle = themeColour('muted');
    if (pen.measureText(text).width <= width - 2 * PADDING) {
      pen.fillText(text, x + PADDING, y + LEVEL_HEIGHT / 2);
    }
  }

  /**
   * @param {Box} box
   * @param {number} y
   * @param {string} colour
   * @param {number} thickness
   */
  outline(box, y, colour, thickness) {
    const { x, width } = this.#span(box);
    const inset = thickness / 2;
    Object.assign(this.#pen, { strokeStyle: colour, lineWidth: thickness });
    const inner = Math.max(0, width - thickness);
    this.#pen.strokeRect(x + inset, y + inset, inner, BOX_HEIGHT - thickness);
  }

  /**
   * On whole pixels of the screen, so that edges are sharp.
   * @param {Box | Rest} box
   */
  #span({ left, width }) {
    const [x, end] = [left, left + width].map((share) =>
      Math.round(share * this.#width * devicePixelRatio) / devicePixelRatio);
    const gap = end - x >= LEAST_WIDTH_FOR_GAP ? 1 : 0;
    return { x, width: end - x - gap };
  }

  /**
   * @param {string} colour
   * @param {number} fade
   */
  #shade(colour, fade) {
    let shade = this.#shades.get(colour + fade);
    if (!shade) {
      const fill = mixColours(colour, themeColour('background'), fade);
      shade = { fill, ink: fade ? themeColour('muted') : inkOn(fill) };
      this.#shades.set(colour + fade, shade);
    }
    return shade;
  }

  /**
   * @param {number} node
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  #stripe(node, x, y, width) {
    for (const [colour, share] of this.#look.stripe?.(node) ?? []) {
      this.#pen.fillStyle = colour;
      this.#pen.fillRect(x, y + BOX_HEIGHT - STRIPE_HEIGHT, width * share, STRIPE_HEIGHT);
      x += width * share;
    }
  }
}
