// Arrows beside a listing, from each jump to where it leads.
import { JUMP } from '#viewer/data/machine.js';
import { element } from '#viewer/widgets/dom.js';

/**
 * @typedef {{from: number, to: number, lane: number}} Arrow  between rows, by their indices
 * @typedef {{instruction?: import('#viewer/data/machine.js').Instruction}} Row
 */

/** The outermost is kept for the arrow of the chosen row, if that found no other. */
const LANES = 6;
const LANE_WIDTH = 6;
const TIP_WIDTH = 9;
const MARGIN = 4;
/** In rows. One whose ends are never in sight together is only clutter. */
const LONGEST_ARROW = 60;

export const GUTTER_WIDTH = TIP_WIDTH + LANES * LANE_WIDTH + MARGIN;

export class Arrows {
  /** @type {Map<number, Arrow>} by the row of the jump */
  #all = new Map();
  /** @type {Arrow[]} */
  #drawn = [];

  /** @param {Row[]} rows */
  constructor(rows) {
    const indices = new Map(rows.map(({ instruction }, i) => [instruction?.offset, i]));
    rows.forEach(({ instruction }, from) => {
      const to = instruction?.jump === JUMP.within
        ? indices.get(instruction.jumpOffset) : undefined;
      if (to !== undefined) this.#all.set(from, { from, to, lane: LANES - 1 });
    });
    /** The rows to which some jump leads. */
    this.targets = new Set([...this.#all.values()].map(({ to }) => to));
    const taken = new Uint8Array(rows.length);
    const lengthOf = (/** @type {Arrow} */ { from, to }) => Math.abs(from - to);
    for (const arrow of [...this.#all.values()].sort((a, b) => lengthOf(a) - lengthOf(b))) {
      if (lengthOf(arrow) > LONGEST_ARROW) break;
      const top = Math.min(arrow.from, arrow.to);
      const passed = taken.subarray(top, top + lengthOf(arrow) + 1);
      const busy = passed.reduce((lanes, more) => lanes | more, 0);
      const lane = Math.log2(~busy & (busy + 1));
      if (lane >= LANES - 1) continue;
      passed.forEach((lanes, i) => { passed[i] = lanes | (1 << lane); });
      this.#drawn.push(Object.assign(arrow, { lane }));
    }
  }

  /**
   * The row to which a row jumps.
   * @param {number} index
   */
  targetOf(index) {
    return this.#all.get(index)?.to;
  }

  /**
   * The pieces of the arrows that pass a row.
   * @param {number} index
   * @param {number} chosen  the row whose arrow stands out
   */
  draw(index, chosen) {
    const marked = this.#all.get(chosen);
    const arrows = this.#drawn.filter((arrow) => arrow !== marked).concat(marked ?? []);
    return element('span.arrows', { 'aria-hidden': 'true' }, ...arrows.map((arrow) => {
      const [top, bottom] = [Math.min(arrow.from, arrow.to), Math.max(arrow.from, arrow.to)];
      if (index < top || index > bottom) return null;
      const piece = element('i');
      const classes = {
        top: index === top, bottom: index === bottom, tip: index === arrow.to,
        back: arrow.to <= arrow.from, marked: arrow === marked,
      };
      for (const [name, isSo] of Object.entries(classes)) piece.classList.toggle(name, isSo);
      piece.style.width = `${TIP_WIDTH + arrow.lane * LANE_WIDTH}px`;
      return piece;
    }));
  }
}
