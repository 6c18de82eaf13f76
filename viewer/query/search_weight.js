import { cached } from '#viewer/query/cache.js';
import { searchRows } from '#viewer/query/pattern.js';

/**
 * The weight that passes through any row that the search finds, once however often it does.
 * @param {import('#viewer/query/view.js').View} view
 * @param {string} pattern
 * @returns {number}
 */
export function searchWeight(view, pattern) {
  return cached(view, 'search weight', pattern, () => {
    const { rows } = searchRows(view, pattern);
    const { stacks, groups } = view;
    if (/^(state|label)/.test(view.query.by)) {
      return view.ranked.reduce((sum, row) => sum + rows[row.index] * row.total, 0);
    }
    const passes = new Uint8Array(stacks.parent.length);
    for (let stack = 1; stack < passes.length; stack++) {
      passes[stack] = passes[stacks.parent[stack]] | rows[view.rowOfStack(stack)];
    }
    let weight = 0;
    for (let i = 0; i < groups.count; i++) weight += passes[groups.stack[i]] * groups.weight[i];
    return weight;
  });
}
