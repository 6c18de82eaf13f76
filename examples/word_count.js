// Counts the words of a made-up text. One function is needlessly slow: let the profile say which.
'use strict';

const SYLLABLES = ['ka', 'lo', 'mi', 'nu', 'pe', 'ra', 'si', 'to', 'vu', 'ze', 'an', 'or'];
const PAGES = 40;
const WORDS_PER_PAGE = 20000;

let seed = 1;

/** @param {number} limit */
function randomBelow(limit) {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return (seed >>> 8) % limit;
}

function makeWord() {
  let word = '';
  for (let left = 1 + randomBelow(3); left > 0; left--) {
    word += SYLLABLES[randomBelow(SYLLABLES.length)];
  }
  return word;
}

function makePage() {
  return Array.from({ length: WORDS_PER_PAGE }, makeWord).join(' ');
}

/** @param {string} page */
function splitWords(page) {
  return page.match(/[a-z]+/g) ?? [];
}

/** @typedef {{ word: string, count: number }} Entry */

/**
 * @param {Entry[]} entries
 * @param {string[]} words
 */
function countWords(entries, words) {
  for (const word of words) {
    let at = 0;
    while (at < entries.length && entries[at].word !== word) at++;
    entries[at] ??= { word, count: 0 };
    entries[at].count++;
  }
}

function main() {
  /** @type {Entry[]} */
  const entries = [];
  for (let page = 0; page < PAGES; page++) countWords(entries, splitWords(makePage()));
  const [commonest] = entries.sort((a, b) => b.count - a.count);
  console.log(`${entries.length} different words; the commonest is "${commonest.word}".`);
}

main();
