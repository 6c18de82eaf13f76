// Samples over addresses, beside the symbols that choose a range of them.
import { findAtOffset, loadMachine } from '#viewer/data/machine.js';
import { loadPlacements } from '#viewer/data/placements.js';
import { baseName } from '#viewer/data/profile.js';
import { hullOf, makeHistogram } from '#viewer/query/histogram.js';
import { findHits } from '#viewer/query/hits.js';
import { briefName, formatAddress } from '#viewer/views/histogram_names.js';
import { createPlot } from '#viewer/views/histogram_plot.js';
import { createSymbolList, KIND_TITLES } from '#viewer/views/histogram_symbols.js';
import { detailQuery, setOptions } from '#viewer/views/panel_parts.js';
import { createChooser } from '#viewer/widgets/controls.js';
import { element, emptyState, fill } from '#viewer/widgets/dom.js';
import {
  formatAmount, formatCounted, formatPercent, formatSize, printable,
} from '#viewer/widgets/format.js';
import { Table } from '#viewer/widgets/table.js';

/**
 * @import { Bin, Histogram, Range, Request } from '#viewer/query/histogram.js'
 * @import { View } from '#viewer/query/view.js'
 * @import { Context } from '#viewer/types.js'
 */

const BIN_COUNTS = ['50', '100', '200', '500', '1000'];
const USUAL_BINS = '200';
const ADDRESS = /^\s*(?:0x)?([0-9a-f]{1,17})\s*$/i;
const SHARES_LISTED = 8;
const OMISSIONS = {
  otherProcesses: 'in other processes',
  outOfRange: 'outside the range',
  kernel: 'in the kernel',
  bytecode: 'in bytecode',
  noAddress: 'with no address',
};

/** @param {string} text */
function parseAddress(text) {
  const digits = ADDRESS.exec(text)?.[1];
  return digits === undefined ? undefined : BigInt(`0x${digits}`);
}

/** @param {Range} range */
function rangeText({ low, high }) {
  return `${low.toString(16)}-${high.toString(16)}`;
}

/**
 * @param {Record<string, string>} options
 * @returns {Request}
 */
function readRequest(options) {
  const [low, high] = (options['histogram.range'] ?? '').split('-').map(parseAddress);
  const unwanted = (options['histogram.without'] ?? '').split(',');
  return {
    range: low !== undefined && high !== undefined && low < high ? { low, high } : null,
    kinds: KIND_TITLES.map(([kind]) => kind).filter((kind) => !unwanted.includes(kind)),
    bins: Number(BIN_COUNTS.find((count) => count === options['histogram.bins']) ?? USUAL_BINS),
  };
}

/** @param {Context} context */
function commandOf({ state }) {
  const { range, kinds, bins } = readRequest(state.options);
  const words = kinds.map((kind) => (kind === 'jit' ? kind : `${kind}s`));
  const isSome = kinds.length > 0 && kinds.length < KIND_TITLES.length;
  return ['histogram', '--bins', `${bins}`, ...(range ? ['--range', rangeText(range)] : []),
    ...(isSome ? ['--symbols', words.join()] : [])];
}

/** @param {Bin[]} bins */
function rangeOf(bins) {
  return hullOf(bins.map(({ start, end }) => ({ low: start, high: end })));
}

/**
 * @param {View} view
 * @param {Histogram} histogram
 */
function summarise({ profile, unit, totals }, { process, weight, bins, binSize, omitted }) {
  const { name, pid } = profile.processes[process];
  const where = binSize === 1n ? `at ${formatCounted(bins.length, 'instruction')}`
    : `in ${formatCounted(bins.length, 'bin')} of ${formatSize(Number(binSize))}`;
  const left = Object.entries(OMISSIONS).flatMap(([key, reason]) => {
    const amount = omitted[/** @type {keyof OMISSIONS} */ (key)];
    return amount ? [`${formatAmount(amount, unit)} ${reason}`] : [];
  });
  return [
    element('span', {}, element('strong', {}, `Total ${formatAmount(weight, unit)}`),
      ` of ${formatAmount(totals.weight, unit)} (${formatPercent(weight, totals.weight)})`,
      bins.length > 0 && ` ${where}, in ${printable(name)} (${pid})`),
    left.length > 0 && element('span.muted', {}, `Not shown: ${left.join(', ')}`),
  ];
}

/**
 * What the heaviest hit of each bin of one byte lies in.
 * @param {import('#viewer/data/json_part.js').Origin} origin
 * @param {Histogram} histogram
 */
async function findInstructions({ source, profile }, { bins, binSize }) {
  return new Map(await Promise.all((binSize === 1n ? bins : []).map(async (bin) => {
    const { frame } = bin.hits.reduce((most, hit) => (hit.weight > most.weight ? hit : most));
    const code = profile.frames.code[frame];
    const machine = code ? await loadMachine({ source, profile }, code) : null;
    const found = findAtOffset(machine?.instructions ?? [], Number(profile.frames.address[frame]));
    const lack = code && !machine ? '(not in this page)' : '(not known)';
    return /** @type {const} */ ([bin, found?.text ?? lack]);
  })));
}

/**
 * @param {View} view
 * @param {Histogram} histogram
 * @param {Map<Bin, string>} instructions
 * @returns {import('#viewer/widgets/table.js').Column<Bin>[]}
 */
function binColumns({ unit }, { bins, weight: whole }, instructions) {
  const heaviest = Math.max(...bins.map(({ weight }) => weight));
  const names = (/** @type {Bin} */ { shares, start, weight }) => shares.slice(0, SHARES_LISTED)
    .map((share) => briefName(share.symbol, shares.length === 1 ? start : undefined) +
      (share.weight < weight ? ` (${formatAmount(share.weight, unit)})` : '')).join(', ') +
    (shares.length > SHARES_LISTED ? ` and ${shares.length - SHARES_LISTED} more` : '');
  const space = (/** @type {Bin} */ { space: { kind, name } }) =>
    (kind === 'process' ? 'the process' : `${kind} ${baseName(name)}`);
  return [
    { title: 'Address', width: 140, sortBy: (bin) => bins.indexOf(bin),
      cell: ({ start }) => element('span.mono', {}, formatAddress(start)) },
    ...(bins.some((bin) => bin.space.kind !== 'process')
      ? [{ title: 'Of', width: 130, cell: space, hint: 'Whose addresses these are' }] : []),
    { title: 'Self', width: 76, isNumeric: true, sortBy: ({ weight }) => weight,
      bar: ({ weight }) => weight / heaviest, cell: ({ weight }) => formatAmount(weight, unit) },
    { title: 'Share', width: 62, isNumeric: true,
      cell: ({ weight }) => formatPercent(weight, whole) },
    ...(instructions.size > 0 ? [{ title: 'Instruction', cell: (/** @type {Bin} */ bin) =>
      element('span.mono', {}, printable(instructions.get(bin) ?? '')) }] : []),
    { title: 'Symbols', sortBy: names, cell: names },
  ];
}

/** @param {(range: Range) => void} onChange */
function createRangeInputs(onChange) {
  const inputs = ['Low', 'High'].map((title) => element('input.mono',
    { 'aria-label': `${title} address`, spellcheck: 'false', size: 17, onchange: read }));

  function read() {
    const [low, high] = inputs.map(({ value, placeholder }) => parseAddress(value || placeholder));
    const isInOrder = low === undefined || high === undefined || low < high;
    [low, high].forEach((address, i) => {
      const isWrong = address === undefined || !isInOrder;
      inputs[i].setAttribute('aria-invalid', `${isWrong}`);
      inputs[i].title = isWrong ? 'Give hexadecimal addresses, the lower one first.' : '';
    });
    if (low !== undefined && high !== undefined && isInOrder) onChange({ low, high });
  }

  let shown = '';
  return {
    elements: ['From', 'to'].map((title, i) =>
      element('label.field', {}, element('span', {}, title), inputs[i])),
    /** @type {(range: Range | null, whole: Range | null) => void} */
    set(range, whole) {
      const ends = (/** @type {Range | null} */ of) =>
        (of ? [of.low, of.high].map(formatAddress) : ['', '']);
      inputs.forEach((input, i) => {
        if (whole) input.placeholder = ends(whole)[i];
        // What the user is typing must outlast a recording's growth.
        if (shown === ends(range).join()) return;
        input.value = ends(range)[i];
        input.removeAttribute('aria-invalid');
      });
      shown = ends(range).join();
    },
  };
}

/**
 * @param {HTMLElement} root
 * @param {Context} context
 */
function create(root, context) {
  /** @type {(name: string, value: string) => void} */
  const setOption = (name, value) => setOptions(context, { [`histogram.${name}`]: value });
  const setRange = (/** @type {Range | null} */ range) =>
    setOption('range', range ? rangeText(range) : '');
  const open = (/** @type {number} */ chosen) => context.go({ view: 'code', chosen });
  const inputs = createRangeInputs(setRange);
  const binCount = createChooser('Bins', (count) => setOption('bins', count));
  const whole = element('button', { onclick: () => setRange(null) }, 'All addresses');
  const summary = element('div.toolbar.histogram-summary', { role: 'status' });
  const plot = createPlot((bin) => {
    plot.pick(bin);
    table.setChosen([bin], true);
  }, (bins) => setRange(rangeOf(bins)));
  /** @type {Table<Bin>} */
  const table = new Table({
    label: 'Bins',
    columns: [],
    empty: 'No sample lies in this range.',
    onChoose: ([bin]) => plot.pick(bin),
    onActivate(bin) {
      if (bin.end - bin.start > 1n) setRange(rangeOf([bin]));
      else open(context.profile.frames.function[bin.hits[0].frame]);
    },
  });
  const symbols = createSymbolList({
    onChoose: (chosen) => setRange(chosen.length > 0 ? hullOf(chosen) : null),
    onKind(kind, isWanted) {
      const { kinds } = readRequest(context.state.options);
      setOption('without', KIND_TITLES.map(([each]) => each)
        .filter((each) => (each === kind ? !isWanted : !kinds.includes(each))).join());
    },
    onOpen: open,
    onMenu: (event, functionIndex) => context.openMenu(event, functionIndex),
  });
  const content = element('div.row', {},
    element('section.column.histogram', {},
      element('div.toolbar', {}, ...inputs.elements, whole, element('span.grow'), binCount.element),
      summary, plot.element, table.element),
    symbols.element);
  let turn = 0;

  return async () => {
    const myTurn = ++turn;
    const { view, state, source, profile } = context;
    const request = readRequest(state.options);
    const histogram = makeHistogram(findHits(view, await loadPlacements(context)), request);
    const instructions = await findInstructions({ source, profile }, histogram);
    if (myTurn !== turn) return;
    if (!histogram.process) {
      return fill(root, view.message
        ? emptyState(`No addresses to show: ${view.message.cause}`, view.message.fix)
        : emptyState('These samples have no addresses', 'For the kernel and for bytecode, Code ' +
          'has offsets. Otherwise use a recording, or a format with addresses such as perf.data.'));
    }
    if (!content.isConnected) fill(root, content);
    const { range } = request;
    inputs.set(range, range ? null : rangeOf(histogram.bins));
    whole.disabled = !range;
    binCount.set(BIN_COUNTS.map((count) => [count, `at most ${count}`]), `${request.bins}`);
    fill(summary, ...summarise(view, histogram));
    const chosen = symbols.chosen();
    if (!range || !chosen.length || rangeText(hullOf(chosen)) !== rangeText(range)) symbols.clear();
    symbols.show(histogram.symbols, request.kinds, view.unit);
    table.setRows(histogram.bins, binColumns(view, histogram, instructions));
    plot.show(view, histogram);
  };
}

/** @type {import('#viewer/types.js').Panel} */
export const histogramPanel = {
  id: 'histogram',
  title: 'Addresses',
  keys: [
    ['Enter', 'Zoom in on a bin, or show the code of a symbol'],
    ['Space', 'Add a symbol to those that set the range'],
  ],
  command: commandOf,
  commandQuery: detailQuery,
  create,
};
