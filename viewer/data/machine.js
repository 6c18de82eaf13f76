// The instructions and the line table of one piece of code.
import { loadJsonPart } from '#viewer/data/json_part.js';
import { countLeading } from '#viewer/data/lists.js';

/** By `enum jump_kind`. */
export const JUMP = { none: 0, within: 1, out: 2, call: 3 };
const FIELDS_OF_SCOPE = 3;

/**
 * @typedef {object} Instruction
 * @property {number} offset
 * @property {number} end
 * @property {string} text
 * @property {number} jump  JUMP
 * @property {number} jumpOffset
 * @property {boolean} isGuess  nothing known leads there, so it may be padding or data
 */

/**
 * @typedef {{function: number, file: string, line: number}} Scope
 * @typedef {{offset: number, end: number, scopes: Scope[]}} Span  the outermost scope first
 */

/**
 * @typedef {object} Machine
 * @property {'whole' | 'excerpts' | 'none' | 'bytecode' | 'other machine' | 'too large'} content
 * @property {Instruction[]} instructions  in order, with gaps where none is known
 * @property {Span[]} spans  likewise
 */

/**
 * @param {number[]} fields
 * @param {string[]} files
 * @returns {Span}
 */
function decodeSpan([offset, end, ...rest], files) {
  const scopes = [];
  for (let i = 0; i < rest.length; i += FIELDS_OF_SCOPE) {
    scopes.push({ function: rest[i], file: files[rest[i + 1]], line: rest[i + 2] });
  }
  return { offset, end, scopes };
}

/**
 * @param {{content: Machine['content'], instructions: any[][], spans: number[][],
 *   files: string[]}} json
 * @returns {Machine}
 */
function decodeMachine({ content, instructions, spans, files }) {
  return {
    content,
    instructions: instructions.map(([offset, length, text, jump, jumpOffset, isGuess]) =>
      ({ offset, end: offset + length, text, jump, jumpOffset, isGuess: isGuess === 1 })),
    spans: spans.map((fields) => decodeSpan(fields, files)),
  };
}

/**
 * Null for code that an exported page had no room for.
 * @param {import('#viewer/data/json_part.js').Origin} origin
 * @param {number} code
 */
export function loadMachine(origin, code) {
  return loadJsonPart(origin, `machine/${code}`, decodeMachine);
}

/**
 * The instruction or the span that holds an offset.
 * @template {{offset: number, end: number}} T
 * @param {T[]} items
 * @param {number} offset
 * @returns {T | undefined}
 */
export function findAtOffset(items, offset) {
  const item = items[countLeading(items, (each) => each.offset <= offset) - 1];
  return item && offset < item.end ? item : undefined;
}
