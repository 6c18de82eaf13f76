// A query as the options of a reading command, which are also the words of the URL.

import { NEVER } from '#viewer/data/profile.js';
import { EMPTY_QUERY } from '#viewer/query/view.js';

/**
 * @import { Query, Transform } from '#viewer/types.js'
 * @typedef {[name: string, value?: string]} Option
 */

const SECOND = 1e9;
const TIME_RANGE = /^(?:(\d+(?:\.\d+)?)s)?-(?:(\d+(?:\.\d+)?)s)?$/;
const WITH_PATTERN = ['focus', 'exclude', 'hide', 'flatten'];
const WITHOUT_PATTERN = ['collapse-recursion', 'no-inline'];

/** @type {Map<string, 'processes' | 'threads' | 'labels' | 'states'>} */
const LISTS = new Map([
  ['process', 'processes'], ['thread', 'threads'], ['label', 'labels'], ['state', 'states'],
]);

/**
 * Samples have whole times, so rounding up keeps the same ones.
 * @param {number} time
 */
function writeTime(time) {
  return `${(Math.ceil(time) / SECOND).toFixed(9).replace(/\.?0+$/, '')}s`;
}

/** @param {[number, number]} range */
function writeRange([start, end]) {
  return `${writeTime(Math.max(0, start))}-${end >= NEVER ? '' : writeTime(end)}`;
}

/**
 * @param {string} text
 * @returns {[number, number][]} one range, or none if it is malformed
 */
function readRange(text) {
  const match = TIME_RANGE.exec(text);
  if (!match) return [];
  const start = Math.round(Number(match[1] ?? 0) * SECOND);
  const end = Math.min(Math.round(Number(match[2] ?? Infinity) * SECOND), NEVER);
  return start < end ? [[start, end]] : [];
}

/**
 * All but the search, which changes no count.
 * @param {Query} query
 */
export function optionsOfQuery(query) {
  /** @type {Option[]} */
  const options = [];
  if (query.event) options.push(['event', query.event]);
  for (const [name, field] of LISTS) {
    for (const value of query[field]) options.push([name, value]);
  }
  for (const range of query.times) options.push(['time', writeRange(range)]);
  if (query.noIdle) options.push(['no-idle']);
  for (const { kind, pattern } of query.transforms) {
    options.push([kind, WITH_PATTERN.includes(kind) ? pattern : undefined]);
  }
  if (query.by !== EMPTY_QUERY.by) options.push(['by', query.by]);
  if (query.weight) options.push(['weight', query.weight]);
  return options;
}

/**
 * Passes over what it does not know.
 * @param {[string, string][]} options  untrusted
 * @returns {Query}
 */
export function queryOfOptions(options) {
  const query = structuredClone(EMPTY_QUERY);
  for (const [name, value] of options) {
    const list = LISTS.get(name);
    const kind = /** @type {Transform['kind']} */ (name);
    if (list) query[list].push(value);
    else if (WITH_PATTERN.includes(name)) query.transforms.push({ kind, pattern: value });
    else if (WITHOUT_PATTERN.includes(name)) query.transforms.push({ kind });
    else if (name === 'time') query.times.push(...readRange(value));
    else if (name === 'no-idle') query.noIdle = true;
    else if (name === 'event' || name === 'by' || name === 'search') query[name] = value;
    else if (name === 'weight' && (value === 'samples' || value === 'period')) query.weight = value;
  }
  return query;
}
