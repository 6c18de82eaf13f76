// A weight by tier: one stacked bar, and the share of each.

import { TIER_NAMES } from '#viewer/data/profile.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { element } from '#viewer/widgets/dom.js';
import { formatPercent } from '#viewer/widgets/format.js';

/**
 * Those with any weight, the heaviest first.
 * @param {ArrayLike<number>} weights  by tier
 */
export function rankTiers(weights) {
  return Array.from(weights, (weight, tier) => ({ weight, tier }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
}

/** @param {ArrayLike<number>} weights  by tier */
export function tierSplit(weights) {
  const ranked = rankTiers(weights);
  const whole = ranked.reduce((sum, { weight }) => sum + weight, 0);
  const parts = ranked.map(({ weight, tier }) => {
    const part = tierSwatch(tier);
    part.style.flexGrow = `${weight}`;
    return part;
  });
  const shares = ranked.map(({ weight, tier }) => element('li', {},
    tierSwatch(tier), element('span.grow', {}, TIER_NAMES[tier]), ' ',
    element('span.muted', {}, formatPercent(weight, whole))));
  return element('div.tier-split', {},
    element('div.stacked', {}, ...parts), element('ul', { 'aria-label': 'Tiers' }, ...shares));
}
