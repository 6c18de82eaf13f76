// The table of docs/runtimes.md, and the same answers as a recording and `doctor -p` give them.
// Answers are objects with a key for each of FEATURES.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { lineOf } = require('./programs');
const { SOURCE } = require('./stage');

const FEATURES = [
  'names', 'interpreted frames', 'inlining', 'lines', 'tiers', 'machine code', 'events',
];
const ANSWER = /^(yes|partly|no|n\/a)$/;
const LEAST_SAMPLES = 30;

function parseRow([vm, versions, launch, attach, ...cells]) {
  const [, attachNames, setting] = attach.match(/^(\w+)(?:, with `(.+)`)?$/);
  const pairs = [[launch, attachNames], ...cells.map((cell) => cell.split(' / '))];
  for (const answer of pairs.flat()) assert.match(answer, ANSWER);
  const answers = (at) => Object.fromEntries(FEATURES.map((key, i) => [key, pairs[i].at(at)]));
  return {
    title: vm.match(/^\[(.+)\]/)[1],
    versions: versions.split(', '),
    launch: answers(0),
    attach: answers(-1),
    setting,
  };
}

// Each row, as { title, versions, launch, attach, setting }.
function readTable() {
  const page = fs.readFileSync(path.join(SOURCE, 'docs/runtimes.md'), 'utf8');
  const [head, , ...rows] = page
    .match(/(^\|.*\n)+/m)[0].trim().split('\n')
    .map((line) => line.slice(2, -2).split(' | '));
  assert.deepEqual(head.slice(4).map((title) => title.toLowerCase()), FEATURES.slice(1));
  return rows.map(parseRow);
}

// Gives { runtime, answers, advice }. Whatever is lacking must have a cause and a fix, which
// `advice` holds.
function askDoctor(box, pid, options) {
  const { status, stdout } = box.jitsight(['doctor', '-p', `${pid}`], options);
  assert.equal(status, 0, stdout);
  const [, runtime, rest] =
    stdout.match(/^ok +its runtime +(.*), of which.*\n([^]*)/m) ?? assert.fail(stdout);
  const answers = {};
  const advice = {};
  let earlier;
  for (const feature of FEATURES) {
    const line = new RegExp(`^(\\w+) +${feature} +([\\w/]+)(?:: (.+))?(?:\\n +(.+))?`, 'm');
    const [, mark, answer, cause, fix] = rest.match(line) ?? assert.fail(stdout);
    const isLacking = answer === 'no' || answer === 'partly';
    assert.equal(mark, isLacking ? 'limited' : 'ok', stdout);
    if (cause !== 'likewise') earlier = cause && fix && `${cause} ${fix}`;
    if (isLacking) advice[feature] = earlier || assert.fail(stdout);
    answers[feature] = answer;
  }
  return { runtime, answers, advice };
}

// What a recording of a program of tests/programs/features shows. `names` has a pattern for each
// of its functions. A recording cannot tell `n/a` from `no`, but for tiers.
function observe(profile, source, names) {
  const { samples } = profile.dump();
  assert(samples.length >= LEAST_SAMPLES, `only ${samples.length} samples`);
  const all = samples.flatMap((sample) => sample.frames);
  const framesOf = (...keys) => all.filter(({ name }) => keys.some((key) => names[key].test(name)));
  const own = framesOf('cold', 'rounds', 'relay', 'hot', 'inner');
  const isOnItsLine = (key) => {
    const planted = lineOf(source, `${key} line`);
    return framesOf(key).some(({ line }) => line === planted);
  };
  const ifAny = (frames, condition) => (frames.some(condition) ? 'yes' : 'no');
  const someLines = own.some(({ line }) => line > 0) ? 'partly' : 'no';
  // Firefox does not mark inlined frames, and gives them the tier of their host.
  const isInlined = (frame) => frame.isInlined || (!frame.code && frame.tier === 'optimised');
  const isNamed = framesOf('hot').length > 0;
  const someTiers = new Set(own.map(({ tier }) => tier)).size > 1 ? 'yes' : 'n/a';
  const someInlining = own.some((frame) => frame.isInlined) ? 'partly' : 'no';
  return {
    names: isNamed ? 'yes' : 'no',
    'interpreted frames': ifAny(own, ({ tier }) => tier === 'interpreter'),
    inlining: framesOf('inner').some(isInlined) ? 'yes' : someInlining,
    lines: isOnItsLine('hot') && isOnItsLine('cold') ? 'yes' : someLines,
    tiers: isNamed ? someTiers : 'no',
    'machine code': ifAny(own, ({ code, tier }) => code?.hasBytes && tier !== 'interpreter'),
    events: profile.json('--sections', 'gc').gc.count > 0 ? 'yes' : 'no',
  };
}

// What `observe` should give for these answers.
function observable(answers) {
  const seen = { ...answers };
  for (const feature of FEATURES) {
    if (seen[feature] === 'n/a' && (feature !== 'tiers' || answers.names === 'no')) {
      seen[feature] = 'no';
    }
  }
  return { ...seen, names: answers.names === 'no' ? 'no' : 'yes' };
}

module.exports = { FEATURES, askDoctor, observable, observe, readTable };
