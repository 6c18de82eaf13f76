// From a view's groups back to their samples, for what depends on the time of each.
import { sampleCount, samplePeriod, sampleSpacing, CONTEXT_FLAG } from '#viewer/data/profile.js';
import { groupsOfPairs } from '#viewer/query/runs.js';
import { countBefore, pairsOf } from '#viewer/query/selection.js';

/**
 * Tells of each chosen sample of some groups, together with its chosen repeats.
 * @param {import('#viewer/query/view.js').View} view
 * @param {Uint8Array} isWanted  by group
 * @param {(group: number, time: number, weight: number) => void} use
 */
export function eachRun(view, isWanted, use) {
  if (!isWanted.includes(1)) return;
  const { profile, choice, event, weighsByPeriod } = view;
  const { samples } = profile;
  const pairs = pairsOf(profile);
  const groupOfPair = groupsOfPairs(view);
  for (let i = 0; i < samples.count; i++) {
    const group = groupOfPair[pairs.ofSample[i]];
    if (group < 0 || !isWanted[group]) continue;
    const isCounted = !(profile.contexts[samples.context[i]].flags & CONTEXT_FLAG.uncounted);
    const weight = weighsByPeriod ? samplePeriod(samples, i, event) : Number(isCounted);
    const [spacing, count] = [sampleSpacing(samples, i, event), sampleCount(samples, i)];
    for (const [start, end] of choice.times) {
      const first = countBefore(start, samples.time[i], spacing, count);
      const chosen = countBefore(end, samples.time[i], spacing, count) - first;
      if (chosen > 0) use(group, samples.time[i] + first * spacing, chosen * weight);
    }
  }
}
