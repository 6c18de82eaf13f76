// The way to `jitsight view`. Every request carries the token that the page's own URL has.

import { Outdated } from '#viewer/data/outdated.js';
import { readWhole } from '#viewer/data/streams.js';
import { capitalised } from '#viewer/widgets/format.js';

const NO_CONTENT = 204;

let whenStale = () => {};

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  try {
    return await fetch(path, { ...options, headers: { 'Jitsight-Token': token } });
  } catch {
    throw new Error('jitsight view has ended. Start it again, and open the URL that it prints.');
  }
}

/** @param {Response} response */
async function checked(response) {
  if (response.ok) return response;
  throw new Error(capitalised((await response.text()).trim()));
}

/**
 * It keeps to the edition of its first part, the profile: see src/serve/stage.h.
 * @returns {import('#viewer/types.js').Source}
 */
export function openServerSource() {
  let edition = '';
  return {
    async part(name, progress) {
      const response = await checked(await request(`/parts/${name}?edition=${edition}`));
      const newest = response.headers.get('Jitsight-Edition') ?? '';
      edition ||= newest;
      if (newest !== edition) {
        whenStale();
        throw new Outdated();
      }
      if (response.status === NO_CONTENT) return null;
      const body = /** @type {ReadableStream<Uint8Array>} */ (response.body);
      return readWhole(body, Number(response.headers.get('Content-Length')), progress);
    },
  };
}

/** @param {() => void} listener  called when the server has a newer profile than the page */
export function onStale(listener) {
  whenStale = listener;
}

/**
 * @typedef {object} Recording
 * @property {string} title
 * @property {string} file  '' until there is one
 * @property {string} version  changes whenever the file does
 * @property {'starting' | 'sampling' | 'paused' | 'ended'} state
 * @property {'attach' | 'launch' | 'run'} kind
 * @property {number} exit_status
 * @property {string} output  the end of what a run has printed
 */

/**
 * @typedef {object} Status
 * @property {string} given  the first file of the command line, or ''
 * @property {number} shown  0 for that, or one more than an index of `recordings`
 * @property {Recording[]} recordings
 * @property {boolean} allows_run
 * @property {{name: string, title: string, example: string}[]} [vms]
 */

/** @returns {Promise<Status>} */
export async function fetchStatus() {
  return (await checked(await request('/live/status'))).json();
}

/**
 * Gives the answer's text, or throws the server's message.
 * @param {'start' | 'stop' | 'clear' | 'save' | 'show' | 'run' | 'end'} action
 * @param {Record<string, string>} [given]
 * @param {string} [body]
 */
export async function order(action, given = {}, body = '') {
  const path = `/live/${action}?${new URLSearchParams(given)}`;
  return (await checked(await request(path, { method: 'POST', body }))).text();
}
