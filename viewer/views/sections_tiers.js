// The section that splits each script's, class's and function's time by tier.
import { TIER, TIER_NAMES } from '#viewer/data/profile.js';
import { splitByTier } from '#viewer/query/tiers.js';
import { amountColumn, tableOf, textColumn } from '#viewer/views/sections_columns.js';
import { formatPercent } from '#viewer/widgets/format.js';

/**
 * @import { TierRow } from '#viewer/query/tiers.js'
 * @import { Column } from '#viewer/widgets/table.js'
 */

/** As code rises, and then what works for it. */
const ORDER = [
  TIER.interpreter, TIER.precompiled, TIER.baseline, TIER.optimised, TIER.jit, TIER.gc,
  TIER.compiler, TIER.runtime, TIER.native, TIER.kernel, TIER.unknown,
];
const TIER_WIDTH = 84;

/** @type {import('#viewer/views/sections_columns.js').Section} */
export const tierSection = {
  id: 'tier',
  title: 'Tiers',
  kinds: [],
  isOffered: ({ frames }) => frames.tier.some(Boolean),
  ignores: [],
  make(view) {
    const { unit, totals } = view;
    const { tiers, units, functions } = splitByTier(view);
    const seen = ORDER.filter((tier) => tiers[tier] > 0);
    /** @type {(title: string) => Column<TierRow>[]} */
    const columns = (title) => [
      amountColumn('Self', unit, ({ self }) => self, totals.weight),
      textColumn(title, ({ name }) => name),
      ...seen.map((tier) => ({
        ...amountColumn(TIER_NAMES[tier], unit, (/** @type {TierRow} */ row) =>
          row.tiers[tier] || undefined),
        width: TIER_WIDTH,
      })),
    ];
    return {
      figures: seen.map((tier) => [TIER_NAMES[tier], formatPercent(tiers[tier], totals.weight)]),
      note: 'Time in the runtime and in native code goes to the nearest managed function. ' +
        '“Copy as command” also gives the history and the findings.',
      tables: [
        tableOf('By function', functions, columns('Function'),
          { leadsTo: 'Code', open: (row) => ({ view: 'code', chosen: row.function }) }),
        tableOf('By script, class or module', units, columns('Name')),
      ],
    };
  },
};
