// How figures are judged and shown.
'use strict';

/**
 * @param {number} value
 * @param {import('./tools').Bars[string]} bar
 */
function judgeBar(value, bar) {
  const met = value >= (bar.least ?? -Infinity) && value <= (bar.most ?? Infinity);
  const limit = bar.least === undefined ? `at most ${bar.most}` : `at least ${bar.least}`;
  return { met, text: `${limit}: ${met ? 'met' : 'MISSED'}` };
}

/** @param {number[]} values */
function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @param {string[][]} rows The first is the heading. Markdown, ready for the docs. */
function printTable([heading, ...rows]) {
  const widths = heading.map((title, at) =>
    Math.max(title.length, ...rows.map((row) => row[at].length)),
  );
  for (const row of [heading, widths.map((width) => '-'.repeat(width)), ...rows]) {
    console.log(`| ${row.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`);
  }
}

module.exports = { judgeBar, median, printTable };
