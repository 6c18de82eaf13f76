// How each profiler gets from a command to a report, and how its stacks are read afterwards.
'use strict';

const RATE = '997';

/**
 * @typedef {Record<string, { least?: number, most?: number }>} Bars
 *
 * @typedef {object} Workload
 * @property {(folder: string) => string[]} prepare Fills a new folder, and gives the command.
 * @property {(folder: string) => string[]} [prepareRepeating] Likewise, for one job many times.
 * @property {{ options: string[], report?: string[] }} ownProfiler Options follow the program.
 * @property {Record<string, string>} perfEnvironment What perf needs of the VM, to get names.
 * @property {boolean} perfNeedsInject Whether that makes a jitdump.
 * @property {RegExp} namelessInterpreted The frame that stands for any interpreted function.
 * @property {Bars} bars For jitsight's figures.
 * @property {Bars} [barsWithoutCode] Asks for a second run, with --no-code.
 *
 * @typedef {{ frames: string[], count: number }} Stack
 * @typedef {{ stacks: Stack[], lost: number }} Samples
 *
 * @typedef {object} Tool
 * @property {string} title
 * @property {Bars} bars
 * @property {Record<string, string>} environment
 * @property {string[]} record The command follows.
 * @property {string[][]} finish What else must run before the user sees a table of functions.
 * @property {(output: (command: string[]) => string) => Samples} read
 * @property {(output: (command: string[]) => string) => number} count Its samples, sooner.
 */

/** @type {Tool['read']} */
function readRecording(output) {
  const lines = output(['jitsight', 'export', '--to', 'folded']).trimEnd().split('\n');
  const stacks = lines.map((line) => {
    const space = line.lastIndexOf(' ');
    return { frames: line.slice(0, space).split(';'), count: Number(line.slice(space)) };
  });
  const { quality } = JSON.parse(output(['jitsight', 'report', '--format', 'json']));
  return { stacks, lost: quality.lost };
}

/**
 * The report is a step of its own, so that the recorder's CPU time holds no closing summary.
 * @param {string[]} options
 * @param {Bars} bars
 * @returns {Tool}
 */
function jitsight(options, bars) {
  return {
    title: ['jitsight', ...options].join(' '),
    bars,
    environment: {},
    record: ['jitsight', 'record', '--quiet', '-F', RATE, ...options, '--'],
    finish: [['jitsight', 'report']],
    read: readRecording,
    count: (output) => JSON.parse(output(['jitsight', 'report', '--format', 'json'])).sample.total,
  };
}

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
    bars: {},
    environment,
    record: ['perf', 'record', ...sampling, '--'],
    finish: [
      ...(inject ? [['perf', 'inject', '--jit', '-i', 'perf.data', '-o', data]] : []),
      // Like jitsight's report: one flat table. perf's inlined frames would take it minutes.
      ['perf', 'report', '-i', data, '--stdio', '--no-children', '--no-inline', '-g', 'none'],
    ],
    count: (output) =>
      Number(output(['perf', 'report', '--stats']).match(/SAMPLE events: +(\d+)/)?.[1]),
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

/** @param {Workload} workload jitsight, and perf with the flags that it needs for names. */
function rivalsFor(workload) {
  return [
    jitsight([], workload.bars),
    perf('perf, VM flags', workload.perfEnvironment, workload.perfNeedsInject),
  ];
}

/** @param {Workload} workload */
function toolsFor(workload) {
  const [ours, flagged] = rivalsFor(workload);
  return [
    ours,
    ...(workload.barsWithoutCode ? [jitsight(['--no-code'], workload.barsWithoutCode)] : []),
    perf('perf', {}, false),
    flagged,
  ];
}

module.exports = { RATE, rivalsFor, toolsFor };
