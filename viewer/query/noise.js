// Which changes between one run before and one after are more than noise: the rules of
// src/query/diff, for that case. docs/diff.md gives the reasons.

const FALSE_ALARM = 0.01;
const LEAST_SHARE = 0.001;
const LEAST_TESTED_SAMPLES = 7;
const PACE_LIMIT = 1.25;
const MOST_VOTERS = 32;
const LEAST_VOTER_SAMPLES = 100;

/**
 * @typedef {[before: number, after: number]} Pair
 * @typedef {{ratio: number, variance: number, isRemoved: boolean}} Pace
 * @typedef {{before: number, after: number, margin: number, verdict: -1 | 0 | 1}} Estimate
 */

/**
 * Of the difference between two weights.
 * @param {Pair} weights
 * @param {Pair} grains  what one sample weighs
 */
function varianceOf([before, after], grains) {
  const samples = before / grains[0] + after / grains[1];
  return Math.max(before * grains[0] + after * grains[1], samples * grains[0] * grains[1]);
}

/**
 * @param {Pair} weights
 * @param {Pair} grains
 */
function samplesOf(weights, grains) {
  return weights[0] / grains[0] + weights[1] / grains[1];
}

/**
 * A heavy row is one voter. Light ones vote together.
 * @param {Pair[]} selves
 * @param {Pair} grains
 */
function gatherVoters(selves, grains) {
  const all = selves.reduce((sum, self) => sum + samplesOf(self, grains), 0);
  const enough = Math.max(all / MOST_VOTERS, LEAST_VOTER_SAMPLES);
  /** @type {Pair[]} */
  const voters = [];
  /** @type {Pair} */
  let voter = [0, 0];
  for (const self of selves.toSorted((a, b) => samplesOf(b, grains) - samplesOf(a, grains))) {
    voter = [voter[0] + self[0], voter[1] + self[1]];
    if (samplesOf(voter, grains) < enough) continue;
    voters.push(voter);
    voter = [0, 0];
  }
  return voters.slice(0, MOST_VOTERS);
}

/**
 * The change that all rows share.
 * @param {Pair[]} selves
 * @param {Pair} grains
 * @param {'auto' | 'keep' | 'remove'} policy
 * @returns {Pace}
 */
export function findPace(selves, grains, policy) {
  const voters = policy === 'keep' ? [] : gatherVoters(selves, grains);
  const count = voters.length;
  if (count < 2) return { ratio: 1, variance: 0, isRemoved: false };
  const grain = Math.min(...grains);
  const votes = voters.map(([before, after]) => Math.log((after + grain) / (before + grain)))
    .sort((a, b) => a - b);
  const middle = Math.max(votes[(count - 1) >> 1], Math.min(0, votes[count >> 1]));
  const precision = voters.reduce(
    (sum, voter) => sum + (voter[0] + voter[1]) / 2 / Math.sqrt(varianceOf(voter, grains)), 0);
  const isRemoved = policy === 'remove' || Math.abs(middle) <= Math.log(PACE_LIMIT);
  const variance = isRemoved ? (Math.PI / 2) * count / precision ** 2 : 0;
  return { ratio: Math.exp(middle), variance, isRemoved };
}

/**
 * Laplace's continued fraction for the normal distribution's two tails.
 * @param {number} z  above 1
 */
function chanceBeyond(z) {
  let fraction = z;
  for (let term = 200; term > 0; term--) fraction = z + term / fraction;
  return Math.sqrt(2 / Math.PI) * Math.exp(-z * z / 2) / fraction;
}

/** @param {number} chance */
function criticalValue(chance) {
  let [low, high] = [1, 40];
  while (high - low > 1e-12) {
    const middle = (low + high) / 2;
    if (chanceBeyond(middle) > chance) low = middle;
    else high = middle;
  }
  return high;
}

/**
 * Gives the function that judges one quantity.
 * @param {Pair[]} all  every quantity that will be judged, since each widens the intervals
 * @param {Pair} grains
 * @param {Pace} pace
 * @param {number} whole  before
 * @returns {(weights: Pair) => Estimate}
 */
export function makeJudge(all, grains, pace, whole) {
  const scale = pace.isRemoved ? 1 / pace.ratio : 1;
  const least = whole * LEAST_SHARE;
  const isTested = (/** @type {Pair} */ weights) =>
    samplesOf(weights, grains) >= LEAST_TESTED_SAMPLES
    && Math.max(weights[0], weights[1] * scale) >= least;
  const tests = new Set(all.filter(isTested).map((weights) => weights.join())).size + 1;
  const critical = criticalValue(FALSE_ALARM / tests);
  return (weights) => {
    const [before, after] = [weights[0], weights[1] * scale];
    const variance = varianceOf([before, after], [grains[0], grains[1] * scale]);
    const margin = critical * Math.sqrt(variance + pace.variance * after ** 2);
    const size = Math.abs(after - before);
    const isClear = isTested(weights) && size > margin && size >= least;
    return { before, after, margin, verdict: !isClear ? 0 : after > before ? 1 : -1 };
  };
}
