// Self time by tier, with the numbers of src/query/tiers/split.c: what the runtime or native code
// does for a managed function is charged to that function, under its own tier.
import { FUNCTION_FLAG, TIER_COUNT } from '#viewer/data/profile.js';
import { columnsOf } from '#viewer/query/columns.js';

/**
 * @typedef {{name: string, function: number, self: number, tiers: number[]}} TierRow  `function`
 *   is 0 for a script, a class or a module
 */

/**
 * By stack: its innermost managed function, or 0.
 * @param {import('#viewer/query/view.js').View} view
 */
function findOwners({ profile, stacks: { count, parent, frame } }) {
  const { functionFlags } = columnsOf(profile);
  const owners = new Uint32Array(count);
  for (let stack = 1; stack < count; stack++) {
    owners[stack] = functionFlags[frame[stack]] & FUNCTION_FLAG.managed
      ? profile.frames.function[frame[stack]] : owners[parent[stack]];
  }
  return owners;
}

/**
 * Its class, script or module.
 * @param {import('#viewer/data/profile.js').ProfileFunction} item
 */
function unitOf({ name, signature, module, file, flags }) {
  if (flags & FUNCTION_FLAG.managed) {
    const dot = signature && !name.includes(':') ? name.lastIndexOf('.') : 0;
    if (dot > 0 && (file || !module)) return name.slice(0, dot);
    if (file && !(signature && module)) return file;
  }
  return module || '[no module]';
}

/**
 * @template Key
 * @param {Map<Key, TierRow>} rows
 * @param {Key} key
 * @param {string} name
 * @param {number} functionIndex
 */
function rowFor(rows, key, name, functionIndex = 0) {
  const row = rows.get(key) ??
    { name, function: functionIndex, self: 0, tiers: Array(TIER_COUNT).fill(0) };
  rows.set(key, row);
  return row;
}

/**
 * Each list has the heaviest first.
 * @param {import('#viewer/query/view.js').View} view
 */
export function splitByTier(view) {
  const { profile, groups, stacks } = view;
  const owners = findOwners(view);
  /** @type {[Map<number, TierRow>, Map<string, TierRow>]} */
  const [functions, units] = [new Map(), new Map()];
  const tiers = Array(TIER_COUNT).fill(0);
  for (let i = 0; i < groups.count; i++) {
    if (!groups.weight[i]) continue;
    const owner = owners[groups.stack[i]] || profile.frames.function[stacks.frame[groups.stack[i]]];
    const row = rowFor(functions, owner, profile.functions[owner].shownName, owner);
    row.self += groups.weight[i];
    row.tiers[groups.tier[i]] += groups.weight[i];
    tiers[groups.tier[i]] += groups.weight[i];
  }
  for (const row of functions.values()) {
    const name = unitOf(profile.functions[row.function]);
    const unit = rowFor(units, name, name);
    unit.self += row.self;
    row.tiers.forEach((weight, tier) => { unit.tiers[tier] += weight; });
  }
  /** @param {Iterable<TierRow>} rows */
  const ranked = (rows) => [...rows].sort((a, b) => b.self - a.self);
  return { tiers, units: ranked(units.values()), functions: ranked(functions.values()) };
}
