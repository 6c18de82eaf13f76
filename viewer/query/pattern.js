// How a user names functions or modules: the rules of src/query/pattern.c.
import { baseName } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { compilePosix } from '#viewer/query/posix.js';
import { Refusal } from '#viewer/query/refusal.js';

/**
 * @import { Profile, ProfileFunction } from '#viewer/data/profile.js'
 * @import { Message, View } from '#viewer/query/view.js'
 * @typedef {'function' | 'module'} Subject
 */

const TRUNCATED_NAME = '[truncated]';
const SPECIAL = /[\\^$.*+?()[{|]/g;
/** What cannot be typed, and what stands for bytes that were not UTF-8. */
const UNTYPABLE = /[\p{Cc}\ufffd]+/gu;
const EXACT = /^\/\^((?:[^\\^$.*+?()[{|]|\\[\\^$.*+?()[{|])*)\$\/$/;

/**
 * The one name that a pattern can match, if it is as `exactly` writes them.
 * @param {string} pattern
 */
function exactName(pattern) {
  return EXACT.exec(pattern)?.[1].replace(/\\(.)/g, '$1');
}

/**
 * @param {string} pattern
 * @returns {(name: string) => boolean}
 */
function compile(pattern) {
  if (!pattern) {
    throw new Refusal('the pattern is empty',
      'Give a part of a name, or a regular expression between slashes.');
  }
  const isRegex = pattern.length > 2 && pattern.startsWith('/') && pattern.endsWith('/');
  if (!isRegex) return (name) => name.includes(pattern);
  const exact = exactName(pattern);
  return exact === undefined ? compilePosix(pattern.slice(1, -1)) : (name) => name === exact;
}

/**
 * For a search among bare names: an empty pattern passes all, and a malformed one none.
 * @param {string} pattern
 */
export function nameTest(pattern) {
  /** @type {(name: string) => boolean} */
  let test = () => !pattern;
  attempt(() => {
    test = compile(pattern);
  });
  return (/** @type {string} */ name) => {
    let passes = false;
    if (attempt(() => { passes = test(name); })) test = () => false;
    return passes;
  };
}

/** @param {ProfileFunction} item */
function pathOf(item) {
  return item.module || item.file;
}

/**
 * In the order in which they are tried.
 * @param {string} pattern
 * @param {Subject} subject
 * @returns {((item: ProfileFunction) => string)[]}
 */
function namesFor(pattern, subject) {
  if (subject === 'module') return [(item) => baseName(pathOf(item)), pathOf];
  return [
    (item) => item.name,
    (item) => item.shownName,
    (item) => (item.signature && pattern.includes('(') ? item.name + item.signature : ''),
  ];
}

/**
 * By function, 1 for those that match. Refuses a pattern that is malformed or matches nothing.
 * @param {Profile} profile
 * @param {string} pattern
 * @param {Subject} subject
 */
export function markFunctions({ functions }, pattern, subject) {
  const matches = compile(pattern);
  const meansTruncated = pattern.includes('truncated');
  const marked = new Uint8Array(functions.length);
  const hidden = functions.length - 1;
  for (const nameOf of namesFor(pattern, subject)) {
    for (let i = 1; i < hidden; i++) {
      const name = nameOf(functions[i]);
      if (name && (meansTruncated || name !== TRUNCATED_NAME) && matches(name)) marked[i] = 1;
    }
    if (marked.includes(1)) return marked;
  }
  throw new Refusal(`no ${subject} matches '${pattern}'`,
    'Give a part of its name, or a regular expression between slashes. Case matters.');
}

/**
 * What a search finds: the rows of the functions that a transform would match, or failing that,
 * those whose own name matches. An empty pattern finds none, and has no message.
 * @param {View} view
 * @param {string} pattern
 * @returns {{rows: Uint8Array, message: Message | null}} `rows` is by index, 1 for a match
 */
export function searchRows(view, pattern) {
  return cached(view, 'search', pattern, () => {
    const rows = new Uint8Array(view.rows.length);
    if (!pattern) return { rows, message: null };
    const byFunction = attempt(() => {
      const marked = markFunctions(view.profile, pattern, 'function');
      for (const row of view.rows) rows[row.index] = marked[row.function];
    });
    if (rows.includes(1)) return { rows, message: null };
    attempt(() => {
      const matches = compile(pattern);
      for (const row of view.rows) rows[row.index] = Number(row.total > 0 && matches(row.name));
    });
    return { rows, message: rows.includes(1) ? null : byFunction };
  });
}

/**
 * @param {() => void} action
 * @returns {Message | null}
 */
function attempt(action) {
  try {
    action();
    return null;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { cause: error.message, fix: error.fix };
  }
}

/** @param {string} name */
function exactly(name) {
  return `/^${name.replace(SPECIAL, '\\$&').replace(UNTYPABLE, '.+')}$/`;
}

/**
 * The pattern that names this function, and no other sampled one.
 * @param {Profile} profile
 * @param {number} functionIndex
 */
export function functionPattern(profile, functionIndex) {
  return exactly(profile.functions[functionIndex].shownName);
}

/**
 * The pattern by which `flatten` names the function's module or source file; '' if it has neither.
 * @param {Profile} profile
 * @param {number} functionIndex
 */
export function modulePattern({ functions }, functionIndex) {
  const path = pathOf(functions[functionIndex]);
  const name = baseName(path);
  const isShared = functions.some((item) =>
    pathOf(item) !== path && baseName(pathOf(item)) === name);
  return path && exactly(isShared || !name ? path : name);
}

/**
 * For a breadcrumb: the name, if the pattern is one of those above, or else the pattern.
 * @param {string} pattern
 */
export function patternLabel(pattern) {
  return exactName(pattern) ?? pattern;
}
