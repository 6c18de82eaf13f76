// What in a profile a query's words mean: the rules of src/query/choice.c.
import { addToList } from '#viewer/data/lists.js';
import { EVENT_FLAG, NEVER, STATE_NAMES, isSampled } from '#viewer/data/profile.js';
import { Refusal, offer } from '#viewer/query/refusal.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Query } from '#viewer/types.js'
 * @typedef {{index: number, id: number, name: string}} Candidate  a process or a thread
 */

/**
 * Each array is by index in the profile, and 1 for what is chosen.
 * @typedef {object} Choice
 * @property {string} key  equal for equal choices
 * @property {number} event
 * @property {boolean} isAmount  its counts of samples are amounts in its unit
 * @property {Uint8Array} processes
 * @property {Uint8Array} owners  chosen processes, with a chosen thread if any is named
 * @property {Uint8Array} threads  only those of chosen processes
 * @property {Uint8Array} contexts  those of chosen threads that have the chosen labels
 * @property {Uint8Array} states  by context too
 * @property {[number, number][]} times  in order and apart; there is at least one
 */

/**
 * A name matches whole if it can, and otherwise as a part.
 * @param {string} noun
 * @param {Candidate[]} candidates
 * @param {string[]} words
 * @param {Uint8Array} chosen
 */
function choose(noun, candidates, words, chosen) {
  /** @type {Map<number | string, Candidate[]>} */
  const named = new Map();
  for (const candidate of candidates) {
    chosen[candidate.index] = Number(!words.length);
    for (const key of [candidate.id, candidate.name]) addToList(named, key, candidate);
  }
  for (const word of words) {
    const isNumber = /^\d+$/.test(word);
    let found = [...(named.get(word) ?? []), ...((isNumber && named.get(Number(word))) || [])];
    if (!found.length && !isNumber && word) {
      found = candidates.filter(({ name }) => name.includes(word));
    }
    if (!found.length) {
      throw new Refusal(`no ${noun} matches '${word}'`,
        offer(candidates.map(({ name, id }) => `${name} (${id})`)));
    }
    for (const { index } of found) chosen[index] = 1;
  }
}

/**
 * @param {Profile} profile
 * @param {Query} query
 * @param {Choice} choice
 */
function chooseThreads({ processes, threads }, query, choice) {
  const everyProcess = processes.map(({ pid, name }, index) => ({ index, id: pid, name }));
  choice.processes[0] = Number(!query.processes.length);
  choose('process', everyProcess.slice(1), query.processes, choice.processes);

  /** @type {Candidate[]} */
  const candidates = [];
  threads.forEach(({ tid, name, process, isWholeProcess }, index) => {
    if (!index || !choice.processes[process]) return;
    if (isWholeProcess) choice.threads[index] = Number(!query.threads.length);
    else candidates.push({ index, id: tid, name });
  });
  const noun = query.processes.length ? 'thread of that process' : 'thread';
  choose(noun, candidates, query.threads, choice.threads);

  if (!query.threads.length) choice.owners.set(choice.processes);
  threads.forEach(({ process }, index) => {
    choice.owners[process] |= choice.threads[index];
  });
}

/**
 * 0 if there is none. A program's marker does not hide what was traced.
 * @param {Profile} profile
 * @param {string} name
 */
function findEvent({ events }, name) {
  if (!name) return Math.max(0, events.findIndex((event, i) => i > 0 && isSampled(event)));
  const traced = events.findIndex((event) => event.name === name && event.activity);
  return Math.max(0, traced > 0 ? traced : events.findIndex((event) => event.name === name));
}

/**
 * @param {[number, number][]} ranges
 * @returns {[number, number][]} in order and apart; all time, if there are none
 */
export function mergeTimes(ranges) {
  /** @type {[number, number][]} */
  const merged = [];
  for (const [start, end] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged.length ? merged : [[0, NEVER]];
}

/**
 * @param {Choice} choice
 * @param {number} time
 */
export function coversTime(choice, time) {
  return choice.times.some(([start, end]) => time >= start && time < end);
}

/** @param {string} label  KEY=VALUE or KEY */
export function labelKey(label) {
  return label.split('=', 1)[0];
}

/** @param {string} tags */
export function splitLabels(tags) {
  return tags.split('\n').filter(Boolean);
}

/**
 * @param {string} tags
 * @param {string} word
 */
function hasLabel(tags, word) {
  return splitLabels(tags).some((label) => label === word || labelKey(label) === word);
}

/**
 * Of several with one key, one must match; different keys must all match.
 * @param {string} tags
 * @param {string[]} words
 */
function labelsMatch(tags, words) {
  return words.every((word) =>
    words.some((other) => labelKey(other) === labelKey(word) && hasLabel(tags, other)));
}

/**
 * @param {Profile} profile
 * @param {Query} query
 */
function checkWords({ contexts }, query) {
  const key = query.by.startsWith('label:') && query.by.slice('label:'.length);
  for (const word of key ? [...query.labels, key] : query.labels) {
    if (contexts.some(({ tags }) => hasLabel(tags, word))) continue;
    throw new Refusal(`no label matches '${word}'`,
      offer(contexts.flatMap(({ tags }) => splitLabels(tags))));
  }
  for (const word of query.states) {
    const known = [...STATE_NAMES, ...contexts.map(({ call }) => call).filter(Boolean)];
    if (!known.includes(word)) throw new Refusal(`no state matches '${word}'`, offer(known));
  }
}

/**
 * @param {Profile} profile
 * @param {Query} query
 * @returns {Choice}
 */
export function chooseNothing(profile, query) {
  const event = findEvent(profile, query.event);
  return {
    key: '',
    event,
    isAmount: (profile.events[event].flags & EVENT_FLAG.isAmount) !== 0,
    processes: new Uint8Array(profile.processes.length),
    owners: new Uint8Array(profile.processes.length),
    threads: new Uint8Array(profile.threads.length),
    contexts: new Uint8Array(profile.contexts.length),
    states: new Uint8Array(profile.contexts.length),
    times: mergeTimes(query.times),
  };
}

/**
 * Refuses words that match nothing.
 * @param {Profile} profile
 * @param {Query} query
 * @returns {Choice}
 */
export function makeChoice(profile, query) {
  const { processes, threads, labels, states } = query;
  const choice = chooseNothing(profile, query);
  choice.key = JSON.stringify([choice.event, processes, threads, labels, states, choice.times]);
  if (profile.isTimeless && query.times.length) {
    throw new Refusal('the imported samples have no times', 'Choose no range of time.');
  }
  if (query.event && !choice.event) {
    throw new Refusal(`no event is named '${query.event}'`, offer(profile.header.events));
  }
  chooseThreads(profile, query, choice);
  checkWords(profile, query);
  profile.contexts.forEach(({ thread, tags, state, call }, i) => {
    choice.contexts[i] = Number(choice.threads[thread] && labelsMatch(tags, labels));
    choice.states[i] =
      Number(!states.length || states.includes(STATE_NAMES[state]) || states.includes(call));
  });
  return choice;
}
