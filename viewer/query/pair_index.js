const FEWEST = 1024;

/**
 * @param {Uint32Array} values
 * @param {number} least  of the new length
 */
function grown(values, least) {
  const larger = new Uint32Array(Math.max(least, 2 * values.length));
  larger.set(values);
  return larger;
}

/**
 * Numbers pairs, from 1, in the order in which they come. The first of a pair is an index into a
 * table. Most come with one second only, so that pair is kept in an array, and the rest are hashed.
 */
export class PairIndex {
  /** With the blank pair 0. */
  count = 1;
  #hashed = 0;
  #slots;
  #earliest;

  /** @param {number} expected  pairs and firsts; there may be more */
  constructor(expected) {
    this.first = new Uint32Array(expected + 1);
    this.second = new Uint32Array(expected + 1);
    this.#slots = new Uint32Array(2 ** Math.ceil(Math.log2(FEWEST + expected / 2)));
    this.#earliest = new Uint32Array(expected + 1);
  }

  /**
   * @param {number} first
   * @param {number} second  32 bits
   */
  add(first, second) {
    if (first >= this.#earliest.length) this.#earliest = grown(this.#earliest, first + 1);
    const earliest = this.#earliest[first];
    if (!earliest) return this.#earliest[first] = this.#append(first, second);
    if (this.second[earliest] === second) return earliest;
    if (2 * this.#hashed >= this.#slots.length) this.#rehash();
    const slot = this.#slotOf(first, second);
    if (!this.#slots[slot]) {
      this.#slots[slot] = this.#append(first, second);
      this.#hashed++;
    }
    return this.#slots[slot];
  }

  /**
   * @param {number} first
   * @param {number} second
   */
  #append(first, second) {
    if (this.count === this.first.length) {
      this.first = grown(this.first, 0);
      this.second = grown(this.second, 0);
    }
    this.first[this.count] = first;
    this.second[this.count] = second;
    return this.count++;
  }

  /**
   * @param {number} first
   * @param {number} second
   */
  #slotOf(first, second) {
    const slots = this.#slots;
    const mixed = Math.imul(Math.imul(first, 0x9e3779b1) ^ second, 0x85ebca6b);
    for (let slot = mixed ^ (mixed >>> 15); ; slot++) {
      slot &= slots.length - 1;
      const known = slots[slot];
      if (!known || (this.first[known] === first && this.second[known] === second)) return slot;
    }
  }

  #rehash() {
    const old = this.#slots;
    this.#slots = new Uint32Array(4 * old.length);
    for (let i = 0; i < old.length; i++) {
      const pair = old[i];
      if (pair) this.#slots[this.#slotOf(this.first[pair], this.second[pair])] = pair;
    }
  }
}
