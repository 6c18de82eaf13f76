// Seeded queries for the viewer, made of what a profile has, and now and then of what it lacks.
'use strict';

const { importViewer } = require('./viewer_query');

const KINDS = ['focus', 'exclude', 'hide', 'flatten', 'collapse-recursion', 'no-inline'];

class Dice {
  constructor(seed) {
    this.state = seed;
  }

  below(limit) {
    this.state = (this.state * 48271) % 2147483647;
    return Math.floor((this.state / 2147483647) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  // One time in `rarity`, one or two.
  some(rarity, make) {
    const length = this.below(rarity) ? 0 : 1 + this.below(2);
    return Array.from({ length }, make).filter(Boolean);
  }

  part(text) {
    const start = this.below(text.length / 2);
    return text.slice(start, start + 3 + this.below(text.length));
  }
}

function randomTransform(dice, profile, sample, { functionPattern, modulePattern }) {
  const { stacks, frames, functions } = profile;
  const passed = [];
  for (let stack = profile.samples.stack[sample]; stack; stack = stacks.parent[stack]) {
    passed.push(frames.function[stacks.frame[stack]]);
  }
  const kind = dice.pick(KINDS);
  if (kind === 'collapse-recursion' || kind === 'no-inline') return { kind };
  const index = kind === 'exclude' ? passed[0] : dice.pick(passed);
  const { name, shownName, module, file } = functions[index];
  const patterns = kind === 'flatten'
    ? [modulePattern(profile, index), dice.part(module || file), '/^lib|\\.js$/']
    : [functionPattern(profile, index), name, dice.part(shownName), '/^[[:lower:]_]+$/', '/a|e/'];
  return { kind, pattern: dice.pick(patterns) || 'no such name' };
}

// Most words of a query are about one sample, so that few queries select nothing.
function randomQuery(dice, profile, viewer) {
  const { samples, contexts, threads, processes, events, duration } = profile;
  const sample = dice.below(samples.count);
  const near = () => (dice.below(4) ? sample : dice.below(samples.count));
  const context = () => contexts[samples.context[near()]];
  const label = () => dice.pick(context().tags.split('\n'));
  const named = (id, name) => dice.pick([`${id}`, name, dice.part(name)]);
  const by = dice.pick(['function', ...viewer.GROUPINGS]);
  return {
    ...viewer.EMPTY_QUERY,
    processes: dice.some(6, () => {
      const { pid, name } = processes[threads[context().thread].process];
      return named(pid, name);
    }),
    threads: dice.some(4, () => {
      const { tid, name } = threads[context().thread];
      return named(tid, name);
    }),
    times: dice.some(profile.isTimeless ? 20 : 3, () => {
      const time = samples.time[near()];
      return [dice.pick([time, dice.below(time)]), time + 1 + dice.below(duration / 2)];
    }),
    labels: dice.some(3, () => dice.pick([label(), label().split('=')[0]])),
    states: dice.some(5, () => dice.pick([viewer.STATE_NAMES[context().state], context().call])),
    noIdle: !dice.below(3),
    event: dice.below(4) ? events[contexts[samples.context[sample]].event].name : '',
    weight: dice.pick(['', 'samples', 'period']),
    by: by === 'label' && label() ? `label:${label().split('=')[0] || 'none'}` : by,
    transforms: Array.from({ length: dice.below(4) },
      () => randomTransform(dice, profile, near(), viewer)),
  };
}

async function randomQueries(profile, count, seed = 7) {
  const files = ['data/profile.js', 'query/pattern.js', 'query/view.js'];
  const viewer = Object.assign({}, ...await Promise.all(files.map(importViewer)));
  const dice = new Dice(seed * 104729);
  return Array.from({ length: count }, () => randomQuery(dice, profile, viewer));
}

module.exports = { randomQueries };
