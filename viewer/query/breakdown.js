// One kind of activity that has stacks, by type and by site: see breakdown.c and calls.c of
// src/query. It is a view of that kind's event, so all of the selection applies to it.
import { ACTIVITY } from '#viewer/data/activities.js';
import { groupBy, sumOf } from '#viewer/data/lists.js';
import { byArrival } from '#viewer/query/tally.js';
import { makeView } from '#viewer/query/view.js';

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @typedef {{type: string, count: number, amount: number}} Share  `amount` is in the event's unit
 * @typedef {Share & {rows: Row[]}} Site  its frames, from the innermost
 * @typedef {{view: View, count: number, amount: number, types: Share[], sites: Site[]}} Breakdown
 * @typedef {{row: Row, calls: number, callers: {row: Row, calls: number}[]}} Callee
 */

export const TYPE_LABEL = 'type=';
const SITE_DEPTH = 4;
const CALLEE_AND_CALLER = 2;

/**
 * @template {Share} Item
 * @param {Item[]} shares
 * @param {(share: Item) => string} keyOf
 */
function merge(shares, keyOf) {
  return groupBy(shares, keyOf).map((same) => ({
    ...same[0],
    count: sumOf(same, ({ count }) => count),
    amount: sumOf(same, ({ amount }) => amount),
  })).sort((a, b) => b.amount - a.amount || b.count - a.count);
}

/**
 * Chooses as `like` does, but for its event and its states. Null if the kind has no event.
 * @param {View} like
 * @param {number} kind
 * @returns {Breakdown | null}
 */
export function makeBreakdown({ profile, query }, kind) {
  const event = profile.events.find(({ activity }) => activity === kind);
  if (!event) return null;
  const view = makeView(profile,
    { ...query, event: event.name, weight: 'period', noIdle: false, states: [] });
  const { groups } = view;
  const depth = kind === ACTIVITY.call ? CALLEE_AND_CALLER : SITE_DEPTH;
  /** @type {Site[]} */
  const sites = [];
  for (const i of byArrival(groups)) {
    const { shape } = view;
    const rows = [];
    for (let node = shape.nodeOfPair[groups.pair[i]]; node && rows.length < depth;) {
      rows.push(view.rows[shape.row[node]]);
      node = shape.parent[node];
    }
    // The time of a hidden function goes to its caller, but its calls were not of that.
    const isForeign = kind === ACTIVITY.call && view.stacks.lostInnermost[groups.stack[i]];
    const type = profile.contexts[groups.context[i]].tags.slice(TYPE_LABEL.length);
    sites.push({ type, rows, count: isForeign ? 0 : groups.samples[i], amount: groups.weight[i] });
  }
  return {
    view,
    count: view.totals.samples,
    amount: view.totals.weight,
    types: merge(sites, ({ type }) => type),
    sites: merge(sites, ({ type, rows }) => `${rows.map(({ index }) => index)} ${type}`),
  };
}

/**
 * The slowest first.
 * @param {Breakdown} breakdown  of calls
 * @returns {Callee[]}
 */
export function findCallees({ view, sites }) {
  /** @type {Callee[]} */
  const callees = view.rows.map((row) => ({ row, calls: 0, callers: [] }));
  for (const { rows: [callee, caller], count } of sites) {
    callees[callee.index].calls += count;
    if (caller && count) callees[callee.index].callers.push({ row: caller, calls: count });
  }
  for (const { callers } of callees) callers.sort((a, b) => b.calls - a.calls);
  return callees.filter(({ row, calls }) => row.index && (calls || row.total))
    .sort((a, b) => b.row.self - a.row.self || b.row.total - a.row.total);
}
