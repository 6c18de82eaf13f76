// POSIX extended regular expressions, as glibc reads them in the C locale: over bytes, with GNU's
// escapes, and with a backslash in brackets standing for itself.
import { Refusal } from '#viewer/query/refusal.js';

const MOST_REPEATS = 32767;

/** @type {Record<string, string>} */
const CLASSES = {
  alpha: 'A-Za-z', digit: '0-9', alnum: 'A-Za-z0-9', upper: 'A-Z', lower: 'a-z',
  space: '\\t-\\r ', blank: '\\t ', punct: '!-/:-@[-`{-~', print: ' -~', graph: '!-~',
  cntrl: '\\0-\\x1f\\x7f', xdigit: '0-9A-Fa-f',
};
/** @type {Record<string, string>} */
const ANCHORS = {
  '^': '^', $: '$', '\\`': '^', "\\'": '$', '\\b': '\\b', '\\B': '\\B', '\\<': '\\b(?=\\w)',
  '\\>': '\\b(?<=\\w)',
};
/** @type {Record<string, string>} */
const SETS = {
  '.': '[^]', '\\w': '\\w', '\\W': '\\W', '\\s': `[${CLASSES.space}]`,
  '\\S': `[^${CLASSES.space}]`,
};

const NAMED = /\[:.*?:\]|\[=.*?=\]|\[\..*?\.\]/s.source;
const TOKEN =
  new RegExp(String.raw`\[\^?(?:${NAMED}|.)(?:${NAMED}|[^\]])*\]|\{[^}]*\}|\\.|.`, 'gs');
const MEMBER = new RegExp(`(${NAMED}|.)(?:-(${NAMED}|.))?`, 'gs');

/**
 * A character for each byte of its UTF-8.
 * @param {string} text
 */
function toBytes(text) {
  if (!/\P{ASCII}/u.test(text)) return text;
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}

/** @param {string} byte */
function literal(byte) {
  return `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

/** @param {string} member  a byte, or one written as [.a.] or [=a=] */
function bracketLiteral(member) {
  const byte = member.length > 1 ? member.slice(2, -2) : member;
  if (byte.length !== 1) throw new SyntaxError(`${member} is no character`);
  return literal(byte);
}

/** @param {string} token */
function translateBrackets(token) {
  const [, negation, members] = /** @type {string[]} */ (/^\[(\^?)(.*)\]$/s.exec(token));
  if (!members) throw new SyntaxError('a [ is not closed');
  const translated = members.replace(MEMBER, (_, from, to) => {
    if (to) return `${bracketLiteral(from)}-${bracketLiteral(to)}`;
    const name = from.slice(2, -2);
    return from[1] === ':' && Object.hasOwn(CLASSES, name) ? CLASSES[name] : bracketLiteral(from);
  });
  return `[${negation}${translated}]`;
}

/** @param {string} token */
function translateRepeat(token) {
  if (token[0] !== '{') return token;
  const [, least, rest = '', most] = /^\{(\d*)(,(\d*))?\}$/.exec(token) ?? [];
  if ((!least && !rest) || Math.max(Number(least), Number(most ?? 0)) > MOST_REPEATS) {
    throw new SyntaxError(`${token} is no count`);
  }
  return `{${least || 0}${rest}}`;
}

/** @param {string} token */
function translateAtom(token) {
  if (Object.hasOwn(SETS, token)) return SETS[token];
  if (token === '[') throw new SyntaxError('a [ is not closed');
  if (token === '\\') throw new SyntaxError('it ends with a backslash');
  if (token[0] === '[') return translateBrackets(token);
  return /^\\[1-9]$/.test(token) ? token : literal(token[token.length - 1]);
}

/** @param {string} expression */
function translate(expression) {
  /** @type {number[]} where the open groups start in `out` */
  const groups = [];
  let out = '';
  let closed = 0;
  let repeatable = -1;
  for (const [token] of expression.matchAll(TOKEN)) {
    if ('*+?{'.includes(token[0])) {
      if (repeatable < 0) throw new SyntaxError(`nothing comes before ${token}`);
      // `a+?` repeats a repetition: it is not lazy.
      out = `${out.slice(0, repeatable)}(?:${out.slice(repeatable)})${translateRepeat(token)}`;
    } else if (token === ')' && groups.length) {
      repeatable = groups.pop() ?? 0;
      closed++;
      out += token;
    } else if (token === '(' || token === '|' || Object.hasOwn(ANCHORS, token)) {
      if (token === '(') groups.push(out.length);
      repeatable = -1;
      out += ANCHORS[token] ?? token;
    } else {
      if (/^\\[1-9]$/.test(token) && Number(token[1]) > closed + groups.length) {
        throw new SyntaxError(`${token} names no group`);
      }
      repeatable = out.length;
      out += translateAtom(token);
    }
  }
  if (groups.length) throw new SyntaxError('a ( is not closed');
  return out;
}

/**
 * @param {string} expression  without its slashes
 * @returns {(name: string) => boolean}
 */
export function compilePosix(expression) {
  try {
    const compiled = new RegExp(translate(toBytes(expression)));
    return (name) => compiled.test(toBytes(name));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // The browser's own message starts with the translation.
    const why = error.message.replace(/^Invalid regular expression: .*: /s, '');
    throw new Refusal(`'/${expression}/' is not a regular expression: ${why}`,
      'The syntax is that of `grep -E`. Without slashes, it is plain text.');
  }
}
