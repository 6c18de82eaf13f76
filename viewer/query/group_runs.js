// From a view's groups back to their samples, for what depends on the time of each.
import { sampleCount, samplePeriod, sampleSpacing, CONTEXT_FLAG } from '#viewer/data/profile.js';
import { countBefore, pairsOf } from '#viewer/query/selection.js';

/**
 * Tells of each chosen sample of some groups, together with its chosen repeats.
 * @param {import('#viewer/query/view.js').View} view
 * @param {Uint8Array} isWanted  by group
 * @param {(group: number, time: number, weight: number) => void} use
 */
export function eachRun({ profile, groups, choice, event, weighsByPeriod }, isWanted, use) {
  if (!isWanted.includes(1)) return;
  const { samples } = profile;
  const pairs = pairsOf(profile);
  const groupOfPair = new Int32Array(pairs.count).fill(-1);
  for (let group = 0; group < groups.count; group++) {
    if (isWanted[group]) groupOfPair[groups.pair[group]] = group;
  }
  for (let i = 0; i < samples.count; i++) {
    const group = groupOfPair[pairs.ofSample[i]];
    if (group < 0) continue;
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
