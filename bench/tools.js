// How each profiler gets from a command to a report, and how its stacks are read afterwards.
'use strict';

const RATE = '997';

/**
 * @typedef {object} Workload
 * @property {(folder: string) => string[]} prepare Fills a new folder, and gives the command.
 * @property {Record<string, string>} perfEnvironment What perf needs of the VM, to get names.
 * @property {boolean} perfNeedsInject Whether that makes a jitdump.
 * @property {RegExp} namelessInterpreted The frame that stands for any interpreted function.
 * @property {Record<string, { least?: number, most?: number }>} bars For jitsight's figures.
 *
 * @typedef {{ frames: string[], count: number }} Stack
 * @typedef {{ stacks: Stack[], lost: number }} Samples
 *
 * @typedef {object} Tool
 * @property {string} title
 * @property {Record<string, string>} environment
 * @property {string[]} record The command follows.
 * @property {string[][]} finish What else must run before the user sees a table of functions.
 * @property {(output: (command: string[]) => string) => Samples} read
 */

/** @type {Tool} */
const jitsight = {
  title: 'jitsight',
  environment: {},
  record: ['jitsight', 'record', '-F', RATE, '--'],
  finish: [],
  read(output) {
    const lines = output(['jitsight', 'export', '--to', 'folded']).trimEnd().split('\n');
    const stacks = lines.map((line) => {
      const space = line.lastIndexOf(' ');
      return { frames: line.slice(0, space).split(';'), count: Number(line.slice(space)) };
    });
    const { quality } = JSON.parse(output(['jitsight', 'report', '--format', 'json']));
    return { stacks, lost: quality.lost };
  },
};

/**
 * @param {string} text From `perf script`: a heading, then a line of address and name a frame.
 * @returns {Samples}
 */
function parsePerfScript(text) {
  const stacks = text
    .split('\n\n')
    .filter((block) => block.includes('\t'))
    .map((block) => ({
      frames: [...block.matchAll(/^\t\s*[0-9a-f]+ (.*)$/gm)].map((match) => match[1]).reverse(),
      count: 1,
    }));
  const losses = [...text.matchAll(/PERF_RECORD_LOST lost (\d+)/g)];
  return { stacks, lost: losses.reduce((sum, match) => sum + Number(match[1]), 0) };
}

/**
 * @param {string} title
 * @param {Record<string, string>} environment
 * @param {boolean} inject
 * @returns {Tool}
 */
function perf(title, environment, inject) {
  const data = inject ? 'injected.data' : 'perf.data';
  const sampling = ['-e', 'cpu-clock', '-F', RATE, '-g', '--user-callchains', '-k', 'mono'];
  return {
    title,
    environment,
    record: ['perf', 'record', ...sampling, '--'],
    finish: [
      ...(inject ? [['perf', 'inject', '--jit', '-i', 'perf.data', '-o', data]] : []),
      // Like jitsight's summary: one flat table. perf's inlined frames would take it minutes.
      ['perf', 'report', '-i', data, '--stdio', '--no-children', '--no-inline', '-g', 'none'],
    ],
    read: (output) =>
      parsePerfScript(
        output([
          'perf',
          'script',
          '-i',
          data,
          '--no-inline',
          '--show-lost-events',
          '-F',
          'tid,ip,sym',
        ]),
      ),
  };
}

/** @param {Workload} workload */
function toolsFor(workload) {
  return [
    jitsight,
    perf('perf', {}, false),
    perf('perf, VM flags', workload.perfEnvironment, workload.perfNeedsInject),
  ];
}

module.exports = { toolsFor };
