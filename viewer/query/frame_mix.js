import { FRAME_FLAG, TIER_COUNT } from '#viewer/data/profile.js';
import { tierServing } from '#viewer/query/transforms.js';

/** How the frames of one node ran. */
export class FrameMix {
  /** @type {number[]} */
  tiers = new Array(TIER_COUNT).fill(0);
  inlined = 0;
  isRestored = false;

  /**
   * @param {import('#viewer/data/profile.js').Frames} frames
   * @param {import('#viewer/query/shape.js').Shape} shape
   * @param {number} stack  whose innermost frame it is
   * @param {number} role  of the threads that ran it
   * @param {number} weight
   */
  add(frames, { stacks, grouping }, stack, role, weight) {
    this.tiers[tierServing(stacks.tier[stack], role)] += weight;
    if (grouping.isCoarse || !weight) return;
    const frame = stacks.frame[stack];
    if (frames.inlineDepth[frame]) this.inlined += weight;
    if (frames.flags[frame] & FRAME_FLAG.restored) this.isRestored = true;
  }

  get tier() {
    return this.tiers.indexOf(Math.max(...this.tiers));
  }
}

/** The part of a Tree that tells how its frames ran. */
export class MixedTree {
  /** @type {Map<number, FrameMix>} */
  #mixes = new Map();
  #fill;

  /** @param {(node: number, mix: FrameMix) => void} fill  called at most once for a node */
  constructor(fill) {
    this.#fill = fill;
  }

  /** @param {number} node */
  mixOf(node) {
    let mix = this.#mixes.get(node);
    if (!mix) {
      this.#mixes.set(node, mix = new FrameMix());
      this.#fill(node, mix);
    }
    return mix;
  }

  /** @param {number} node */
  tier(node) {
    return this.mixOf(node).tier;
  }

  /** @param {number} node */
  tiers(node) {
    return this.mixOf(node).tiers;
  }

  /** @param {number} node */
  inlined(node) {
    return this.mixOf(node).inlined;
  }

  /** @param {number} node */
  isRestored(node) {
    return this.mixOf(node).isRestored;
  }
}
