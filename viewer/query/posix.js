// POSIX extended regular expressions, as glibc reads them in the C locale: over bytes, with GNU's
// escapes, and with a backslash in brackets standing for itself. There are no back-references.
import { anyOf, Automaton, checkLength, repeated, TooCostly } from '#viewer/query/automaton.js';
import { Refusal } from '#viewer/query/refusal.js';

/** @import { Side, Step } from '#viewer/query/automaton.js' */

const MOST_REPEATS = 32767;
const LONGEST = 32768;

/** @type {Record<string, string>} */
const CLASSES = {
  alpha: 'A-Za-z', digit: '0-9', alnum: 'A-Za-z0-9', upper: 'A-Z', lower: 'a-z',
  space: '\\t-\\r ', blank: '\\t ', punct: '!-/:-@[-`{-~', print: ' -~', graph: '!-~',
  cntrl: '\\0-\\x1f\\x7f', xdigit: '0-9A-Fa-f',
};
/** @type {Record<string, (before: Side, after: Side) => boolean>} */
const ANCHORS = {
  '^': (before) => before === 'edge',
  '\\`': (before) => before === 'edge',
  $: (_, after) => after === 'edge',
  "\\'": (_, after) => after === 'edge',
  '\\b': (before, after) => (before === 'word') !== (after === 'word'),
  '\\B': (before, after) => (before === 'word') === (after === 'word'),
  '\\<': (before, after) => before !== 'word' && after === 'word',
  '\\>': (before, after) => before === 'word' && after !== 'word',
};
/** @type {Record<string, [number, number]>} */
const REPEATS = { '*': [0, Infinity], '+': [1, Infinity], '?': [0, 1] };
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

/**
 * @param {string} token
 * @returns {[least: number, most: number]}
 */
function readRepeat(token) {
  if (token[0] !== '{') return REPEATS[token];
  const [, from = '', comma, to] = /^\{(\d*)(?:(,)(\d*))?\}$/.exec(token) ?? [];
  const least = Number(from);
  const most = comma ? Number(to || Infinity) : least;
  if ((!from && !comma) || least > most || (to ? most : least) > MOST_REPEATS) {
    throw new SyntaxError(`${token} is no count`);
  }
  return [least, most];
}

/** @param {string} token */
function translateAtom(token) {
  if (Object.hasOwn(SETS, token)) return SETS[token];
  if (token === '[') throw new SyntaxError('a [ is not closed');
  if (token === '\\') throw new SyntaxError('it ends with a backslash');
  if (token[0] === '[') return translateBrackets(token);
  if (/^\\[1-9]$/.test(token)) throw new SyntaxError(`the viewer knows no ${token}`);
  return literal(token[token.length - 1]);
}

/**
 * A group is its branches, each of which is its pieces.
 * @param {Step[][][]} group
 */
function stepsOf(group) {
  return anyOf(group.map((pieces) => pieces.flat()));
}

/** @param {string} expression */
function translate(expression) {
  if (expression.length > LONGEST) throw new TooCostly();
  /** @type {Step[][][][]} the groups around this one */
  const outer = [];
  /** @type {Step[][][]} */
  let group = [[]];
  let length = 0;
  let isRepeatable = false;
  for (const [token] of expression.matchAll(TOKEN)) {
    const pieces = group[group.length - 1];
    const isAnchor = Object.hasOwn(ANCHORS, token);
    if ('*+?{'.includes(token[0])) {
      if (!isRepeatable) throw new SyntaxError(`nothing comes before ${token}`);
      // `a+?` repeats a repetition: it is not lazy.
      const steps = repeated(pieces.pop() ?? [], ...readRepeat(token));
      checkLength(length += steps.length);
      pieces.push(steps);
    } else if (token === ')' && outer.length) {
      const steps = stepsOf(group);
      group = outer.pop() ?? [];
      group[group.length - 1].push(steps);
    } else if (token === '(') {
      outer.push(group);
      group = [[]];
    } else if (token === '|') {
      group.push([]);
    } else {
      const step = isAnchor ? { holds: ANCHORS[token] } : { takes: RegExp(translateAtom(token)) };
      pieces.push([step]);
    }
    isRepeatable = token !== '(' && token !== '|' && !isAnchor;
  }
  if (outer.length) throw new SyntaxError('a ( is not closed');
  return stepsOf(group);
}

/**
 * @param {string} expression
 * @param {unknown} error
 */
function refusalFor(expression, error) {
  if (error instanceof TooCostly) {
    return new Refusal('the regular expression is too costly to match', 'Give a simpler one.');
  }
  if (!(error instanceof SyntaxError)) return error;
  // The browser's own message starts with the translation.
  const why = error.message.replace(/^Invalid regular expression: .*: /s, '');
  return new Refusal(`'/${expression}/' is not a regular expression: ${why}`,
    'The syntax is that of `grep -E`. Without slashes, it is plain text.');
}

/**
 * Both it and its result may refuse.
 * @param {string} expression  without its slashes
 * @returns {(name: string) => boolean}
 */
export function compilePosix(expression) {
  /** @type {<T>(action: () => T) => T} */
  const refusing = (action) => {
    try {
      return action();
    } catch (error) {
      throw refusalFor(expression, error);
    }
  };
  const automaton = refusing(() => new Automaton(translate(toBytes(expression))));
  return (name) => refusing(() => automaton.finds(toBytes(name)));
}
