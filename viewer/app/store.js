// The profile and the state, kept in step with the browser's history. Only the URL's fragment is
// ever written: its query holds the server's token.

import { fragmentOfState, stateOfFragment } from '#viewer/app/fragment.js';
import { makeView } from '#viewer/query/view.js';

/**
 * @import { Origin } from '#viewer/data/json_part.js'
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { State } from '#viewer/types.js'
 */

/** Browsers refuse a flood of changes to the history, as a held key or a drag would make. */
const REPLACE_EVERY_MS = 150;

export class Store {
  #onChange;
  /** Where this entry stands among the page's own in the history, and the last of them. */
  #step = history.state?.step ?? 0;
  #lastStep = history.state?.lastStep ?? this.#step;
  #timer = 0;
  #isUrlStale = false;

  /**
   * @param {Origin} origin
   * @param {() => void} onChange
   */
  constructor({ source, profile }, onChange) {
    this.source = source;
    this.profile = profile;
    this.state = this.#stateOfUrl();
    this.#onChange = onChange;
    this.#write('replaceState', location.hash);
    addEventListener('popstate', () => this.#onTravel());
  }

  get view() {
    return makeView(this.profile, this.state.query);
  }

  get canGoBack() {
    return this.#step > 0;
  }

  get canGoForward() {
    return this.#step < this.#lastStep;
  }

  /**
   * @param {Partial<State>} change
   * @param {boolean} [replace]
   */
  go(change, replace = false) {
    const state = { ...this.state, ...change };
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    if (!replace) this.#freshenUrl();
    this.state = state;
    if (replace) {
      this.#replaceSoon();
    } else {
      this.#lastStep = ++this.#step;
      this.#write('pushState');
    }
    this.#onChange();
  }

  /** @param {number} steps  back if negative */
  travel(steps) {
    this.#freshenUrl();
    if (steps < 0 ? this.canGoBack : this.canGoForward) history.go(steps);
  }

  /**
   * @param {Origin} origin
   * @param {boolean} isAnother  not the same recording grown, so its threads and times are others
   */
  setProfile({ source, profile }, isAnother) {
    const chosen = sameFunction(this.profile, this.state.chosen, profile);
    const { query } = this.state;
    const hasRestarted = profile.header.start_unix_ms !== this.profile.header.start_unix_ms;
    this.source = source;
    this.profile = profile;
    this.go({ chosen, query: hasRestarted ? { ...query, times: [] } : query }, true);
    if (isAnother) {
      this.go({ query: { ...query, processes: [], threads: [], times: [] }, options: {} }, true);
    }
    this.#onChange();
  }

  /** @returns {State} */
  #stateOfUrl() {
    const fragment = location.hash.slice(1);
    if (!fragment) return { query: this.profile.query, view: '', chosen: 0, options: {} };
    const state = stateOfFragment(fragment);
    return state.chosen < this.profile.functions.length ? state : { ...state, chosen: 0 };
  }

  #onTravel() {
    this.#isUrlStale = false;
    // An entry with no step is one that the user typed.
    if (history.state) this.#step = history.state.step;
    else this.#lastStep = ++this.#step;
    this.#lastStep = Math.max(this.#lastStep, this.#step);
    this.#write('replaceState', location.hash);
    this.state = this.#stateOfUrl();
    this.#onChange();
  }

  #replaceSoon() {
    this.#isUrlStale = true;
    if (this.#timer) return;
    this.#freshenUrl();
    this.#timer = window.setTimeout(() => {
      this.#timer = 0;
      if (this.#isUrlStale) this.#replaceSoon();
    }, REPLACE_EVERY_MS);
  }

  #freshenUrl() {
    if (this.#isUrlStale) this.#write('replaceState');
  }

  /** @param {'pushState' | 'replaceState'} how */
  #write(how, hash = `#${fragmentOfState(this.state)}`) {
    const url = new URL(location.href);
    url.hash = hash;
    history[how]({ step: this.#step, lastStep: this.#lastStep }, '', url);
    this.#isUrlStale = false;
  }
}

/**
 * Its index in another profile, or 0.
 * @param {Profile} from
 * @param {number} index
 * @param {Profile} to
 */
function sameFunction(from, index, to) {
  const wanted = from.functions[index];
  const fields = /** @type {const} */ (['name', 'module', 'file', 'line', 'column', 'signature']);
  const isSame = (/** @type {typeof wanted} */ item) =>
    fields.every((field) => item[field] === wanted[field]);
  if (index < to.functions.length && isSame(to.functions[index])) return index;
  return Math.max(0, to.functions.findIndex(isSame));
}
