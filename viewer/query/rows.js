// What counts as one row, and its name: the rules of src/query/rows.c.
import {
  CODE_FLAG, FUNCTION_FLAG, STATE_NAMES, TIER_NAMES, baseName,
} from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { labelKey, splitLabels } from '#viewer/query/choice.js';
import { PairIndex } from '#viewer/query/pair_index.js';

/**
 * @import { Profile, SampleContext } from '#viewer/data/profile.js'
 * @import { Row } from '#viewer/query/view.js'
 */

/**
 * By tier, the row is the tier plus 1.
 * @typedef {object} Grouping
 * @property {string} by
 * @property {number} count  of rows, with row 0
 * @property {boolean} isCoarse  neighbouring frames of one row are one node
 * @property {Uint32Array} [ofFrame]
 * @property {Uint32Array} [ofContext]  if stacks play no part
 * @property {string[]} [names]  unless rows are functions or parts of them
 */

/**
 * Code with no source falls back on its module, and code with no module on its own name.
 * @param {Profile} profile
 * @param {string} by
 * @param {number} frame
 */
function containerOf({ frames, functions }, by, frame) {
  const { module, name } = functions[frames.function[frame]];
  if (by === 'file' && frames.file[frame]) return frames.file[frame];
  return module || (name[0] === '[' ? name : '[no module]');
}

/**
 * @param {string} by
 * @param {SampleContext} context
 */
function contextName(by, { state, call, tags }) {
  if (by === 'state') return call ? `${STATE_NAMES[state]} in ${call}` : STATE_NAMES[state];
  const key = by.slice('label:'.length);
  const labels = splitLabels(tags).filter((label) => !key || labelKey(label) === key);
  return labels.join(', ') || `[no ${key || 'label'}]`;
}

/**
 * Numbers equal texts alike, from 1.
 * @param {number} count
 * @param {(index: number) => string} textOf
 */
function numberTexts(count, textOf) {
  const known = new Map();
  const numbers = new Uint32Array(count);
  for (let i = 0; i < count; i++) {
    const text = textOf(i);
    if (!known.has(text)) known.set(text, known.size + 1);
    numbers[i] = known.get(text);
  }
  return { numbers, names: ['', ...known.keys()] };
}

/**
 * What tells the parts of one function apart, by frame.
 * @param {Profile} profile
 * @param {string} by
 * @returns {ArrayLike<number>[]}
 */
function partColumns({ frames }, by) {
  if (by === 'line') return [numberTexts(frames.count, (i) => frames.file[i]).numbers, frames.line];
  if (by === 'compilation') return [frames.code, frames.tier];
  const { buffer, byteOffset } = frames.address;
  const halves = new Uint32Array(buffer, byteOffset, 2 * frames.count);
  return [frames.code, ...[1, 0].map((half) => frames.code.map((_, i) => halves[2 * i + half]))];
}

/**
 * @param {Profile} profile
 * @param {string} by
 * @returns {Grouping}
 */
function makeGrouping(profile, by) {
  const { frames, contexts } = profile;
  if (by === 'tier') {
    return { by, count: TIER_NAMES.length + 1, isCoarse: true, names: ['', ...TIER_NAMES] };
  }
  if (by === 'file' || by === 'module') {
    const { numbers, names } = numberTexts(frames.count, (i) => containerOf(profile, by, i));
    return { by, count: names.length, isCoarse: true, ofFrame: numbers, names };
  }
  if (by === 'state' || by.startsWith('label')) {
    const { numbers, names } = numberTexts(contexts.length, (i) => contextName(by, contexts[i]));
    return { by, count: names.length, isCoarse: false, ofContext: numbers, names };
  }
  let [ofFrame, count] = [frames.function, profile.functions.length];
  for (const column of by === 'function' ? [] : partColumns(profile, by)) {
    const index = new PairIndex(frames.count);
    ofFrame = ofFrame.map((row, frame) => index.add(row, column[frame]));
    count = index.count;
  }
  return { by, count, isCoarse: false, ofFrame };
}

/**
 * @param {Profile} profile
 * @param {string} by
 * @returns {Grouping}
 */
export function groupingOf(profile, by) {
  return cached(profile, 'grouping', by, () => makeGrouping(profile, by));
}

/**
 * Where the line's own position would not tell the function from others, both are given.
 * @param {Profile} profile
 * @param {number} frame
 */
function lineName({ frames, functions, naming }, frame) {
  const { shownName, name, file, line, flags } = functions[frames.function[frame]];
  if (!frames.line[frame]) return shownName;
  const place = `${baseName(frames.file[frame])}:${frames.line[frame]}`;
  const position = ` (${baseName(file)}:${line})`;
  const isElsewhere = frames.file[frame] !== file;
  if (naming.positions && !isElsewhere && !(flags & FUNCTION_FLAG.generated) &&
      shownName.endsWith(position)) {
    return `${shownName.slice(0, -position.length)} (${place})`;
  }
  if (shownName.endsWith(')') && shownName.includes(' (', name.length)) {
    return `${shownName} at ${place}`;
  }
  return `${shownName}:${isElsewhere ? place : frames.line[frame]}`;
}

/**
 * @param {Profile} profile
 * @param {string} by
 * @param {number} frame
 */
function partName(profile, by, frame) {
  const { frames } = profile;
  const { shownName } = profile.functions[frames.function[frame]];
  const code = profile.code[frames.code[frame]];
  if (by === 'line') return lineName(profile, frame);
  if (by === 'compilation') {
    const words = [
      TIER_NAMES[frames.tier[frame]], code.compiler, code.flags & CODE_FLAG.osr && 'OSR',
      frames.inlineDepth[frame] && 'inlined', code.process && `#${frames.code[frame]}`,
    ];
    return `${shownName} [${words.filter(Boolean).join(', ')}]`;
  }
  if (by !== 'address' || (!frames.code[frame] && !frames.address[frame])) return shownName;
  return `${shownName} @0x${BigInt.asUintN(64, code.address + frames.address[frame]).toString(16)}`;
}

/**
 * A row without its weights.
 * @param {Profile} profile
 * @param {Grouping} grouping
 * @param {number} index
 * @param {number} frame  its first in the selection, or 0
 * @returns {Row}
 */
export function describeRow(profile, { by, names }, index, frame) {
  const { frames } = profile;
  const owner = profile.functions[frames.function[frame]];
  const row = {
    index, name: names?.[index] ?? '', module: owner.module, file: '', line: 0, function: 0,
    code: 0, managed: false, tier: frames.tier[frame], self: 0, total: 0,
  };
  if (by === 'tier' && index) row.tier = index - 1;
  if (by === 'file') row.file = frames.file[frame];
  if (names || !frame) return row;
  const isPlace = by === 'line' || by === 'address';
  row.name = partName(profile, by, frame);
  row.file = isPlace ? frames.file[frame] : owner.file;
  row.line = isPlace ? frames.line[frame] : owner.line;
  row.function = frames.function[frame];
  row.code = by === 'compilation' || by === 'address' ? frames.code[frame] : 0;
  row.managed = (owner.flags & FUNCTION_FLAG.managed) !== 0;
  return row;
}
