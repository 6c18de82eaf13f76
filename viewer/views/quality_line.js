// How far the selection can be trusted, in one line, and on demand what is wrong and its fix.

import { EVENT_FLAG } from '#viewer/data/profile.js';
import { element, fill } from '#viewer/widgets/dom.js';
import {
  formatCount, formatCounted, formatPercent, formatTime, printable,
} from '#viewer/widgets/format.js';

/**
 * @import { View } from '#viewer/query/view.js'
 * @typedef {{what: string, cause: string, fix: string}} Finding
 */

/** As in the summary of `record`. */
const LEAST_WORRYING_SHARE = 0.005;

/**
 * @param {View} view
 * @returns {Finding[]}
 */
function findingsOf({ profile, event, isWall, totals, quality }) {
  const { kernel_ns: kernel, user_ns: user } = profile.header;
  const findings = quality.problems.map(({ kind, cause, fix, samples }) => {
    const name = kind === 'no-symbols' ? 'without symbols' : kind;
    const what = kind === 'note' ? 'Note' : `${formatCounted(samples, 'sample')} ${name}`;
    return { what, cause, fix };
  });
  if (totals.maybeInFocus) {
    findings.unshift({
      what: `${formatCounted(totals.maybeInFocus, 'sample')} out of focus`,
      cause: 'their stacks are truncated, and the lost frames may have matched',
      fix: '',
    });
  }
  if (kernel > 0 && !isWall && !(event.flags & EVENT_FLAG.seesKernel)) {
    const share = formatPercent(kernel, kernel + user);
    const cause = `the kernel took ${formatTime(kernel)} unseen, ${share} of the run's CPU time`;
    findings.push({ what: 'Note', cause, fix: '' });
  }
  return findings;
}

/** @param {View} view */
function figuresOf({ totals: { samples, named, complete }, quality: { lost, throttled } }) {
  /**
   * @param {string} figure
   * @param {string} word
   * @param {number} missing
   */
  const pair = (figure, word, missing) => element('span', {},
    element(missing >= LEAST_WORRYING_SHARE * samples ? 'b.warning' : 'b', {}, figure), ` ${word}`);
  return [
    pair(formatPercent(named, samples), 'named', samples - named),
    pair(formatPercent(complete, samples), 'complete', samples - complete),
    pair(formatCount(lost), 'lost', lost),
    throttled > 0 && pair(formatCount(throttled), 'throttled', throttled),
  ];
}

export function createQualityLine() {
  const summary = element('summary');
  const list = element('ul');
  /** @type {View | undefined} */
  let shown;
  return {
    element: element('details.quality', { 'aria-label': 'Quality' }, summary, list),
    /** @param {View} view */
    show(view) {
      if (view === shown) return;
      shown = view;
      const findings = findingsOf(view);
      fill(summary, element('span.muted', {}, 'Quality'), ...figuresOf(view),
        element('span.remarks', {},
          findings.length > 0 ? formatCounted(findings.length, 'remark') : 'no remarks'));
      fill(list, findings.length === 0 && element('li', {}, 'No problem touches these samples.'),
        ...findings.map(({ what, cause, fix }) => element('li', {},
          element('b', {}, what), `: ${printable(cause)}`,
          fix && element('div.muted', {}, printable(fix)))));
    },
  };
}
