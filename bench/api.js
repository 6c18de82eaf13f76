// What each call of jitsight.h costs, through the shared library, without a recorder and with one.
'use strict';

const path = require('node:path');
const { compile } = require('./compile');
const { Workplace } = require('./process');
const { judgeBar, printTable } = require('./table');

/** @type {Record<string, { label: string, alone?: number, recorded?: number }>} Bars, in ns. */
const CALLS = {
  empty: { label: 'An empty function' },
  clock: { label: 'clock_gettime' },
  label: { label: 'Label, push and pop', alone: 2, recorded: 30 },
  tag: { label: 'Tag', alone: 2 },
  marker: { label: 'Marker', alone: 2, recorded: 100 },
  counter: { label: 'Counter', alone: 2 },
};

/**
 * @param {Workplace} place
 * @param {string} program
 */
function run(place, program) {
  /** @type {Record<string, number>[]} */
  const [alone, recorded] = [[], ['jitsight', 'record', '--quiet', '--']].map((recorder) =>
    JSON.parse(place.output([...recorder, program])),
  );
  if (alone.isRecording || !recorded.isRecording) throw new Error('the wrong run had a recorder');
  const delivered = place.output(['jitsight', 'dump']).match(/^marker /gm)?.length ?? 0;
  return { alone, recorded, delivered };
}

/**
 * @param {string} stage
 * @returns {boolean} Whether all its bars are met.
 */
function measureApi(stage) {
  const [include, lib] = ['include', 'lib'].map((name) => path.join(stage, 'product', name));
  const flags = [`-I${include}`, `-L${lib}`, `-Wl,-rpath,${lib}`, '-ljitsight'];
  const place = new Workplace(path.join(stage, 'work'));
  const { delivered, ...runs } = run(place, compile(stage, 'calls', flags));
  place.remove();

  // A marker that is dropped costs less, so the figure counts only if none was.
  const arrival = judgeBar(delivered, { least: runs.recorded.calls });
  let { met } = arrival;
  const rows = Object.entries(CALLS).map(([key, call]) => [
    call.label,
    .../** @type {const} */ (['alone', 'recorded']).flatMap((kind) => {
      const [cost, most] = [runs[kind][key], call[kind]];
      const verdict = most === undefined ? { met: true, text: '' } : judgeBar(cost, { most });
      met &&= verdict.met;
      return [cost.toFixed(1), verdict.text];
    }),
  ]);
  printTable([
    ['api, ns a call', 'No recorder', 'Bar', 'Recorded', 'Bar'],
    ...rows,
    ['Markers in the file', '', '', `${delivered}`, arrival.text],
  ]);
  return met;
}

module.exports = { measureApi };
