// Threads, compilations, markers and counters, with the numbers of `jitsight report`: see the
// files of those names in src/query.
import { groupBy, sumOf } from '#viewer/data/lists.js';
import { CODE_FLAG, STATE_NAMES, TIER_COUNT } from '#viewer/data/profile.js';
import { coversTime } from '#viewer/query/choice.js';

/**
 * @import { Code } from '#viewer/data/profile.js'
 * @import { View } from '#viewer/query/view.js'
 */

const MARKER_TEXTS_KEPT = 3;

/**
 * The heaviest first. `tiers` and `states` are in samples.
 * @param {View} view
 */
export function threadTotals({ profile, groups, choice }) {
  const totals = profile.threads.map((thread) => ({
    thread, samples: 0, weight: 0, tiers: new Array(TIER_COUNT).fill(0),
    states: STATE_NAMES.map(() => 0),
  }));
  for (let i = 0; i < groups.count; i++) {
    const { thread, state } = profile.contexts[groups.context[i]];
    const total = totals[thread];
    total.samples += groups.samples[i];
    total.weight += groups.weight[i];
    total.tiers[groups.tier[i]] += groups.samples[i];
    total.states[state] += groups.samples[i];
  }
  return totals.filter(({ thread, samples, weight }, i) =>
    choice.threads[i] && (samples || weight || !thread.isWholeProcess))
    .sort((a, b) => b.weight - a.weight);
}

/** @param {Code[]} pieces */
function addUpCode(pieces) {
  return {
    pieces,
    methods: sumOf(pieces, ({ flags, compilations }) =>
      (flags & CODE_FLAG.piece ? 0 : compilations)),
    bytes: sumOf(pieces, ({ compilations, size }) => compilations * size),
  };
}

/**
 * Each process compiles for itself, so a function counts as in the one that did so most often.
 * @param {View} view
 */
export function compilationTotals({ profile, choice }) {
  const chosen = profile.code.filter(({ compilations, process, time }) =>
    compilations && choice.processes[process] && coversTime(choice, time));
  const compiled = chosen.filter((code) => code.function && !(code.flags & CODE_FLAG.bytecode));
  const byProcess = groupBy(compiled, (code) => `${code.process} ${code.function}`).map(addUpCode)
    .filter(({ methods }) => methods > 1)
    .sort((a, b) => b.methods - a.methods || b.bytes - a.bytes);
  return {
    ...addUpCode(chosen),
    compilers: groupBy(chosen, ({ tier, compiler }) => `${tier} ${compiler}`).map(addUpCode)
      .sort((a, b) => a.pieces[0].tier - b.pieces[0].tier),
    recompiled: groupBy(byProcess, ({ pieces }) => pieces[0].function).map(([most]) => most),
  };
}

/**
 * A row for each category and name, the longest first.
 * @param {View} view
 */
export function markerKinds({ profile: { markers }, choice }) {
  const chosen = [];
  for (let i = 0; i < markers.count; i++) {
    if (choice.contexts[markers.context[i]] && coversTime(choice, markers.time[i])) chosen.push(i);
  }
  chosen.sort((a, b) => markers.time[a] - markers.time[b]);
  return groupBy(chosen, (i) => `${markers.category[i]}\0${markers.name[i]}`).map((same) => {
    const duration = sumOf(same, (i) => markers.duration[i]);
    const intervals = sumOf(same, (i) => Number(markers.duration[i] > 0));
    const texts = new Set();
    for (const i of same) {
      if (markers.text[i] && texts.size <= MARKER_TEXTS_KEPT) texts.add(markers.text[i]);
    }
    return {
      category: markers.category[same[0]],
      name: markers.name[same[0]],
      count: same.length,
      withStack: sumOf(same, (i) => markers.hasStack[i]),
      duration,
      mean: intervals ? Math.floor(duration / intervals) : 0,
      maximum: same.reduce((most, i) => Math.max(most, markers.duration[i]), 0),
      texts: [...texts].map((text, i) => (i < MARKER_TEXTS_KEPT ? text : '…')),
    };
  }).sort((a, b) => b.duration - a.duration || b.count - a.count);
}

/**
 * A value holds until the next or until its process ends, and weighs in the mean by that time.
 * @param {View} view
 * @param {number[]} series  the readings of one counter
 */
function measureCounter({ profile: { readings, processes }, choice }, series) {
  const [name, unit, process] =
    [readings.name[series[0]], readings.unit[series[0]], readings.process[series[0]]];
  const kept = series.sort((a, b) => readings.time[a] - readings.time[b]).flatMap((reading, i) => {
    const [start, value] = [readings.time[reading], readings.value[reading]];
    const end = i + 1 < series.length ? readings.time[series[i + 1]] : processes[process].end;
    const held = sumOf(choice.times, ([from, to]) =>
      Math.max(0, Math.min(end, to) - Math.max(start, from)));
    return held || coversTime(choice, start) ? [{ value, held }] : [];
  });
  if (kept.length === 0) return [];
  const time = sumOf(kept, ({ held }) => held);
  const last = kept[kept.length - 1].value;
  return [{
    name, unit, process, last,
    first: kept[0].value,
    minimum: kept.reduce((least, { value }) => Math.min(least, value), Infinity),
    maximum: kept.reduce((most, { value }) => Math.max(most, value), -Infinity),
    mean: time ? sumOf(kept, ({ value, held }) => value * held) / time : last,
  }];
}

/**
 * @param {View} view
 * @param {string} [name]  only those of this name, and of the processes that own a chosen thread
 */
export function counterRanges(view, name) {
  const { profile: { readings }, choice } = view;
  const chosen = [];
  for (let i = 0; i < readings.count; i++) {
    const process = readings.process[i];
    if (name ? choice.owners[process] && readings.name[i] === name : choice.processes[process]) {
      chosen.push(i);
    }
  }
  return groupBy(chosen, (i) => `${readings.process[i]} ${readings.name[i]}\0${readings.unit[i]}`)
    .flatMap((series) => measureCounter(view, series));
}
