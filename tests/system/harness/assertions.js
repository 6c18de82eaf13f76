// `context` joins the message of a failure: pass the stacks in question.
'use strict';

const assert = require('node:assert/strict');

function assertAtLeast(actual, least, context = '') {
  assert(actual >= least, `${actual} is below ${least} ${context}`);
}

function assertAtMost(actual, most, context = '') {
  assert(actual <= most, `${actual} is above ${most} ${context}`);
}

function assertNear(actual, expected, tolerance, context = '') {
  assert(
    Math.abs(actual - expected) <= tolerance,
    `${actual} is not within ${tolerance} of ${expected} ${context}`,
  );
}

// At least `percent` of the stacks satisfy the predicate, and there are enough for that to tell.
function assertStacks(stacks, predicate, { percent = 100, samples = 20 } = {}) {
  assertAtLeast(stacks.total, samples, `samples${stacks}`);
  const others = stacks.filter((frames) => !predicate(frames));
  assertAtMost(stacks.shareOf(others), 100 - percent, `percent of stacks like${others}`);
}

// The command failed with one line on standard error, which matches each pattern.
function assertFailure(result, status, ...patterns) {
  assert.equal(result.status, status, result.stderr);
  assert.match(result.stderr, /^jitsight: [^\n]+\n$/);
  for (const pattern of patterns) assert.match(result.stderr, pattern);
  assert.equal(result.stdout, '');
}

module.exports = { assertAtLeast, assertAtMost, assertFailure, assertNear, assertStacks };
