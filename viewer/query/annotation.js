// One function's cost by line and by instruction, with the numbers of `jitsight annotate`: see
// src/query/annotate. A sample that passes a place twice, as in a recursion, counts once.
import { orderDepthFirst } from '#viewer/data/depth_first.js';
import { listsByKey } from '#viewer/data/lists.js';
import { findAtOffset, JUMP } from '#viewer/data/machine.js';
import { cached } from '#viewer/query/cache.js';

/**
 * @import { Instruction, Machine, Scope } from '#viewer/data/machine.js'
 * @import { View } from '#viewer/query/view.js'
 * @typedef {{self: number, total: number}} Cost
 * @typedef {Cost & {file: string, line: number}} LineCost
 * @typedef {Cost & {code: number, isInlined: boolean, stacks: number[]}} Listing
 * @typedef {Cost & {offset: number, instruction?: Instruction, scopes: Scope[]}} ListingRow
 */

/**
 * @typedef {object} Annotation
 * @property {number} function
 * @property {number} self
 * @property {number} total
 * @property {Cost} withoutLine
 * @property {LineCost[]} lines  only those with a cost; `self` leaves out what is inlined there
 * @property {Listing[]} listings  the hottest first; `self` holds what is inlined there
 */

/**
 * @param {View} view
 * @param {number} stack
 */
function endsInlined({ profile: { frames }, stacks }, stack) {
  const parent = stacks.parent[stack];
  const [inner, outer] = [stacks.frame[stack], stacks.frame[parent]];
  return stacks.inlineDepth[stack] > stacks.inlineDepth[parent] && frames.code[inner] !== 0 &&
    frames.code[inner] === frames.code[outer] && frames.address[inner] === frames.address[outer];
}

/**
 * By stack. `order` is depth first, so the descendants of a stack are the next `size - 1`.
 * @param {View} view
 */
function weighStacks(view) {
  return cached(view, 'stack weights', '', () => {
    const { groups, stacks: { parent } } = view;
    const own = new Float64Array(parent.length);
    for (let i = 0; i < groups.count; i++) own[groups.stack[i]] += groups.weight[i];
    const [physical, total] = [own.slice(), own.slice()];
    const { place: order, size } = orderDepthFirst(parent.length, parent);
    for (let stack = parent.length - 1; stack > 0; stack--) {
      total[parent[stack]] += total[stack];
      if (physical[stack] && endsInlined(view, stack)) physical[parent[stack]] += physical[stack];
    }
    return { own, physical, total, order, size };
  });
}

/**
 * @param {View} view
 * @param {number[]} stacks  whose innermost frames are the place
 * @param {'own' | 'physical'} self
 * @returns {Cost}
 */
function costOf(view, stacks, self) {
  if (stacks.length === 0) return { self: 0, total: 0 };
  const { order, size, total, [self]: selves } = weighStacks(view);
  const cost = { self: 0, total: 0 };
  let countedUntil = 0;
  for (const stack of Uint32Array.from(stacks).sort((a, b) => order[a] - order[b])) {
    cost.self += selves[stack];
    if (order[stack] < countedUntil) continue;
    cost.total += total[stack];
    countedUntil = order[stack] + size[stack];
  }
  return cost;
}

/**
 * @template Key
 * @param {View} view
 * @param {number[]} stacks
 * @param {(frame: number) => Key} keyOf
 */
function groupByFrame(view, stacks, keyOf) {
  return listsByKey(stacks, (stack) => keyOf(view.stacks.frame[stack]));
}

/**
 * @param {View} view
 * @param {number[]} stacks
 */
function weighLines(view, stacks) {
  const { frames } = view.profile;
  const byFile = groupByFrame(view, stacks, (frame) => frames.line[frame] && frames.file[frame]);
  const lines = [...byFile].flatMap(([file, ofFile]) => (typeof file !== 'string' ? [] :
    [...groupByFrame(view, ofFile, (frame) => frames.line[frame])]
      .map(([line, ofLine]) => ({ file, line, ...costOf(view, ofLine, 'own') }))));
  return { lines, withoutLine: costOf(view, byFile.get(0) ?? [], 'own') };
}

/**
 * A function that is inlined in itself must not count its instruction twice.
 * @param {View} view
 * @param {number} stack
 */
function repeatsInFrame(view, stack) {
  const functionOf = (/** @type {number} */ at) =>
    view.profile.frames.function[view.stacks.frame[at]];
  for (let at = stack; endsInlined(view, at);) {
    at = view.stacks.parent[at];
    if (functionOf(at) === functionOf(stack)) return true;
  }
  return false;
}

/**
 * @param {View} view
 * @param {number} functionIndex
 * @param {number[]} stacks
 * @returns {Listing[]}
 */
function weighListings(view, functionIndex, stacks) {
  const { frames, code: allCode } = view.profile;
  const byCode = groupByFrame(view, stacks.filter((stack) => !repeatsInFrame(view, stack)),
    (frame) => frames.code[frame]);
  return allCode.flatMap((item, code) => {
    const isInlined = item.function !== functionIndex;
    if (!code || (isInlined && !byCode.has(code))) return [];
    const ofCode = byCode.get(code) ?? [];
    return [{ code, isInlined, stacks: ofCode, ...costOf(view, ofCode, 'physical') }];
  }).sort((a, b) => b.total - a.total || a.code - b.code);
}

/**
 * @param {View} view
 * @param {number} functionIndex
 * @returns {Annotation}
 */
export function annotate(view, functionIndex) {
  return cached(view, 'annotation', `${functionIndex}`, () => {
    const { total } = weighStacks(view);
    const functions = view.profile.frames.function;
    const stacks = [];
    for (let stack = 1; stack < total.length; stack++) {
      if (total[stack] && functions[view.stacks.frame[stack]] === functionIndex) stacks.push(stack);
    }
    return {
      function: functionIndex,
      ...costOf(view, stacks, 'own'),
      ...weighLines(view, stacks),
      listings: weighListings(view, functionIndex, stacks),
    };
  });
}

/**
 * A row for each instruction, and for each offset with a cost at which none is known. Of another
 * function's code, only the rows at which this one is inlined.
 * @param {View} view
 * @param {number} functionIndex
 * @param {Listing} listing
 * @param {Machine | null} machine
 * @returns {ListingRow[]}
 */
export function listingRows(view, functionIndex, listing, machine) {
  const { instructions, spans } = machine ?? { instructions: [], spans: [] };
  const offsetOf = (/** @type {number} */ frame) => Number(view.profile.frames.address[frame]);
  const sampled = groupByFrame(view, listing.stacks, (frame) =>
    findAtOffset(instructions, offsetOf(frame))?.offset ?? offsetOf(frame));
  /** @type {(offset: number, instruction?: Instruction) => ListingRow} */
  const rowAt = (offset, instruction) => {
    const stacks = sampled.get(offset) ?? [];
    // The scopes are those of its first frame, which for a call lies at its last byte.
    const usual = instruction?.jump === JUMP.call ? instruction.end - 1 : offset;
    const first = stacks.reduce((least, stack) =>
      Math.min(least, offsetOf(view.stacks.frame[stack])), Infinity);
    const scopes = findAtOffset(spans, stacks.length > 0 ? first : usual)?.scopes ?? [];
    return { offset, instruction, scopes, ...costOf(view, stacks, 'physical') };
  };
  const unknown = [...sampled.keys()].filter((offset) => !findAtOffset(instructions, offset));
  return instructions.map((each) => rowAt(each.offset, each))
    .concat(unknown.map((offset) => rowAt(offset)))
    .filter(({ total, scopes }) =>
      !listing.isInlined || total > 0 || scopes.some((scope) => scope.function === functionIndex))
    .sort((a, b) => a.offset - b.offset);
}
