// Drop-down lists for the event, the weight and the rows, and for threads, labels and states. Each
// is there only if the profile gives it something to choose among.

import { STATE_BLOCKED, STATE_NAMES } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { labelKey, splitLabels } from '#viewer/query/choice.js';
import { GROUPINGS } from '#viewer/query/view.js';
import { createCheckBox, createChooser } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Context } from '#viewer/types.js'
 * @import { Choice } from '#viewer/widgets/controls.js'
 */

const MOST_CHOICES = 500;
/** No option of a command can hold it. */
const SEVERAL = '\0';
const PERIOD_TITLES = new Map([['nanoseconds', 'time'], ['bytes', 'bytes']]);

/** @param {string[]} words */
function distinct(words) {
  return [...new Set(words)].filter(Boolean).sort().slice(0, MOST_CHOICES);
}

/**
 * @param {string[]} words
 * @returns {Choice[]}
 */
function asChoices(words) {
  return words.map((word) => [word, printable(word)]);
}

/** @param {Profile} profile */
function offersOf(profile) {
  return cached(profile, 'offers', '', () => {
    const { contexts, threads } = profile;
    const labels = contexts.flatMap(({ tags }) => splitLabels(tags));
    const calls = contexts.filter(({ state }) => state === STATE_BLOCKED).map(({ call }) => call);
    const sampled = new Set(contexts.map(({ thread }) => thread));
    return {
      labels: distinct(labels),
      keys: distinct(labels.map(labelKey)),
      states: [...STATE_NAMES, ...distinct(calls)],
      threads: threads
        .filter((thread, i) => i > 0 && sampled.has(i) && !thread.isWholeProcess)
        .slice(0, MOST_CHOICES)
        .map(({ tid, name }) => /** @type {Choice} */ ([`${tid}`, printable(`${name} (${tid})`)])),
    };
  });
}

/**
 * @param {{element: HTMLElement, set: (choices: Choice[], chosen: string) => void}} chooser
 * @param {Choice[]} choices
 * @param {string} chosen  which a link may have made up
 * @param {boolean} [isOffered]
 */
function offer(chooser, choices, chosen, isOffered = choices.length > 1) {
  const isKnown = choices.some(([value]) => value === chosen);
  const title = chosen === SEVERAL ? 'several' : printable(chosen);
  chooser.set(isKnown ? choices : [...choices, [chosen, title]], chosen);
  chooser.element.hidden = !isOffered && (isKnown || !chosen);
}

/**
 * Chooses one item of a list, or none.
 * @param {Context} context
 * @param {string} label
 * @param {'threads' | 'labels' | 'states'} field
 */
function createFilter(context, label, field) {
  const chooser = createChooser(label, (value) => {
    if (value !== SEVERAL) context.select({ [field]: value ? [value] : [] });
  });
  return {
    element: chooser.element,
    /** @param {Choice[]} choices */
    set(choices) {
      const chosen = context.state.query[field];
      offer(chooser, [['', 'all'], ...choices], chosen.length > 1 ? SEVERAL : chosen[0] ?? '');
    },
  };
}

/** @param {Context} context */
export function createChoosers(context) {
  const thread = createFilter(context, 'Thread', 'threads');
  const label = createFilter(context, 'Label', 'labels');
  const state = createFilter(context, 'State', 'states');
  const idle = createCheckBox('No idle', (noIdle) => context.select({ noIdle }));
  idle.element.title = 'Leave out the waits of idle and service threads';
  const event = createChooser('Event', (name) =>
    context.select({ event: name, weight: '', states: [], noIdle: false }));
  const weight = createChooser('Weight', (value) =>
    context.select({ weight: value === 'period' ? 'period' : 'samples' }));
  const by = createChooser('Group by', (value) => context.select({ by: value }));

  function draw() {
    const { profile, view, state: { query } } = context;
    const offers = offersOf(profile);
    thread.set(offers.threads.length > 1 ? offers.threads : []);
    label.set(asChoices(offers.labels));
    state.set(asChoices(view.isWall ? offers.states : []));
    idle.element.hidden = !view.isWall;
    idle.set(query.noIdle);
    const events = [...new Set(profile.events.slice(1).map(({ name }) => name))];
    offer(event, asChoices(events), query.event || view.event.name);
    const period = PERIOD_TITLES.get(view.event.unit) ?? 'period';
    offer(weight, [['samples', 'samples'], ['period', period]],
      view.weighsByPeriod ? 'period' : 'samples', !view.choice.isAmount);
    const groupings = GROUPINGS.filter((name) =>
      (name !== 'state' || view.isWall) && (name !== 'label' || offers.keys.length > 1));
    offer(by, asChoices([...groupings, ...offers.keys.map((key) => `label:${key}`)]), query.by);
  }

  const all = [thread, label, state, idle, event, weight, by];
  return { element: element('div.choosers', {}, ...all.map((one) => one.element)), draw };
}
