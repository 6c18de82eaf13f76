// What was recorded, and the buttons that belong to no view.

import { baseName } from '#viewer/data/profile.js';
import { element, fill } from '#viewer/widgets/dom.js';
import { formatTime, printable } from '#viewer/widgets/format.js';

/**
 * @import { Actions } from '#viewer/app/keys.js'
 * @import { Profile } from '#viewer/data/profile.js'
 */

/** @param {Profile} profile */
function factsOf({ header, duration, isTimeless }) {
  return [
    duration > 0 && !isTimeless && formatTime(duration),
    ...header.runtimes.map(({ name, version }) => `${name} ${version}`.trim()),
    header.imported && `imported from ${header.sampler}`,
  ].filter(Boolean).join(' · ');
}

/** @param {Profile} profile */
function detailsOf({ header }) {
  return [
    header.start_unix_ms > 0 && `Recorded ${new Date(header.start_unix_ms).toLocaleString()}`,
    header.system,
    header.cpus > 0 && `${header.cpus} CPUs`,
    !header.imported && header.sampler && `${header.sampler} sampler`,
  ].filter(Boolean).join(' · ');
}

/**
 * @param {import('#viewer/types.js').Context} context
 * @param {Actions} actions
 */
export function createHeader(context, actions) {
  const title = element('h1.cut');
  const facts = element('span.facts.cut.muted');
  const timeline = element('button.quiet', { title: 'Key: t', onclick: actions.timeline });
  const header = element('header.header', {},
    element('span.brand', {}, 'jit', element('span', {}, 'sight')), title, facts,
    element('div.buttons', {},
      timeline,
      element('button.quiet', { title: 'Key: y', onclick: actions.copy }, 'Copy as command'),
      element('button.quiet.theme', {
        title: 'Light or dark', 'aria-label': 'Light or dark', onclick: actions.theme,
      }),
      element('button.quiet', {
        title: 'Keys', 'aria-label': 'Help', onclick: actions.help,
      }, '?')));

  /** @type {Profile | undefined} */
  let shown;

  /** @param {Profile} profile */
  function describe(profile) {
    const command = printable(profile.header.command || profile.files.join(' '));
    const [path] = command.split(' ', 1);
    fill(title, element('b', {}, baseName(path)), command.slice(path.length));
    title.title = command;
    facts.textContent = printable(factsOf(profile));
    facts.title = printable(detailsOf(profile));
    document.title = path ? `${baseName(path)} – jitsight` : 'jitsight';
  }

  return {
    element: header,
    /**
     * @param {boolean} hasTimeline
     * @param {boolean} showsTimeline
     */
    draw(hasTimeline, showsTimeline) {
      if (shown !== context.profile) describe(shown = context.profile);
      timeline.hidden = !hasTimeline;
      timeline.textContent = showsTimeline ? 'Hide timeline' : 'Show timeline';
    },
  };
}
