// Hand-made profiles in the form that Firefox writes.
'use strict';

const CATEGORIES = {
  Idle: ['Other'],
  Other: ['Other'],
  JavaScript: [
    'Other', 'JIT Compile (ion)', 'Interpreter', 'JIT (baseline-interpreter)', 'JIT (baseline)',
    'JIT (ion)',
  ],
  'GC / CC': ['Other'],
};

const COMPILERS = { 'JIT (baseline)': 'baseline', 'JIT (ion)': 'ion' };

const MARKER_SCHEMA = [
  {
    name: 'Note',
    data: [{ key: 'what', format: 'unique-string' }, { key: 'why', format: 'string' }],
  },
];

function table(columns, data) {
  return { schema: Object.fromEntries(columns.map((name, at) => [name, at])), data };
}

// A frame is [location, category, subcategory, line], as far as it has them.
// A sample is [frames, milliseconds, CPU nanoseconds]; a marker is [name, start, end, phase, data].
function geckoThread({ name = 'GeckoMain', pid, tid = pid, samples = [], markers = [], ...rest }) {
  const [stringTable, frames, stacks] = [['first'], [], []];
  const add = (list, item) => list.push(item) - 1;
  const addText = (text) =>
    stringTable.includes(text) ? stringTable.indexOf(text) : add(stringTable, text);
  const addFrame = ([location, category, subcategory = 'Other', line = null]) =>
    add(frames, [
      addText(location), false, line,
      subcategory in COMPILERS ? addText(COMPILERS[subcategory]) : null,
      ...(category
        ? [Object.keys(CATEGORIES).indexOf(category), CATEGORIES[category].indexOf(subcategory)]
        : []),
    ]);
  const known = new Map();
  const addStack = (list) => {
    const extend = (prefix, frame) => add(stacks, [prefix, addFrame(frame)]);
    if (!known.has(list)) known.set(list, [['(root)'], ...list].reduce(extend, null));
    return known.get(list);
  };
  return {
    name, pid, tid, ...rest,
    samples: table(['stack', 'time', 'threadCPUDelta'],
      samples.map(([list, ...others]) => [addStack(list), ...others])),
    markers: table(['name', 'startTime', 'endTime', 'phase', 'data', 'category'],
      markers.map(([title, start, end, phase, data = null]) =>
        [addText(title), start, end, phase, data, 1])),
    stackTable: table(['prefix', 'frame'], stacks),
    frameTable: table(
      ['location', 'relevantForJS', 'line', 'implementation', 'category', 'subcategory'], frames),
    stringTable,
  };
}

// `counters` are { name, category, changes: [[milliseconds, change]] }.
function geckoProfile(threads, { meta = {}, libs = [], processes = [], counters = [] } = {}) {
  return {
    libs,
    meta: {
      version: 34, interval: 1, stackwalk: 1, startTime: 1.7e12,
      sampleUnits: { time: 'ms', threadCPUDelta: 'ns' },
      categories: Object.entries(CATEGORIES)
        .map(([name, subcategories]) => ({ name, subcategories })),
      markerSchema: MARKER_SCHEMA,
      ...meta,
    },
    counters: counters.map(({ changes, ...rest }) =>
      ({ ...rest, samples: table(['time', 'count'], changes) })),
    threads: threads.map(geckoThread),
    processes,
  };
}

module.exports = { geckoProfile };
