// The command that gives the viewer's numbers in a terminal.

import { optionsOfQuery } from '#viewer/app/options.js';

const PLAIN_WORD = /^[\w@%+:,./-][\w@%+:,./=-]*$/;
const CONTROL = /[\p{Cc}\p{Bidi_Control}]/u;
const ESCAPED = /[\p{Cc}\p{Bidi_Control}'\\!]/gu;
/** Even between single quotes, fish reads some backslashes, and csh reads `!`. */
const UNQUOTABLE = /['!]|\\(?=['!\\]|$)/g;

/** @param {string} character */
function asBytes(character) {
  const bytes = [...new TextEncoder().encode(character)];
  return bytes.map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
}

/**
 * One word for a POSIX shell. A terminal would act on a control character as it is pasted, so those
 * are spelt out; and then quotes are too, so that a shell without $'...' still sees one word.
 * @param {string} word
 */
export function quoteForShell(word) {
  if (PLAIN_WORD.test(word)) return word;
  if (CONTROL.test(word)) return `$'${word.replace(ESCAPED, asBytes)}'`;
  return `'${word.replace(UNQUOTABLE, "'\\$&'")}'`;
}

/**
 * @param {string[]} start  the command, and its own options
 * @param {Pick<import('#viewer/query/view.js').View, 'query' | 'profile'>} view
 */
export function commandLine(start, { query, profile }) {
  const { naming, files, beforeFile } = profile;
  const options = optionsOfQuery(query).flatMap(([name, value]) => {
    if (value === undefined) return [`--${name}`];
    return value.startsWith('-') ? [`--${name}=${value}`] : [`--${name}`, value];
  });
  if (naming.positions) options.push('--sourcepos');
  if (naming.signatures) options.push('--signatures');
  const paths = (start[0] === 'diff' ? [beforeFile, ...files] : files)
    .map((file) => (/^-./s.test(file) ? `./${file}` : file));
  return ['jitsight', ...start, ...options, ...paths].map(quoteForShell).join(' ');
}
