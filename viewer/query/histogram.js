// Hits in bins, with the numbers of `jitsight histogram`. Only bins that have samples exist.
import { sumOf } from '#viewer/data/lists.js';

/**
 * @import { AddressSymbol, Hit, ProcessHits, Space, SymbolKind } from '#viewer/query/hits.js'
 * @typedef {{low: bigint, high: bigint}} Range  without `high`
 * @typedef {{range: Range | null, kinds: SymbolKind[], bins: number}} Request  at most `bins`
 */

/**
 * @typedef {object} Bin
 * @property {Space} space
 * @property {bigint} start
 * @property {bigint} end
 * @property {number} weight
 * @property {Hit[]} hits
 * @property {{symbol: AddressSymbol, weight: number}[]} shares  the heaviest first
 */

/**
 * @typedef {object} Histogram
 * @property {number} process  the one with most in the range; 0 if no sample has an address
 * @property {number} weight
 * @property {bigint} binSize  a power of two; 1 tells single instructions apart
 * @property {Bin[]} bins  by space, and then by address
 * @property {AddressSymbol[]} symbols  of the kinds that were asked for, whatever the range
 * @property {{otherProcesses: number, outOfRange: number, kernel: number, bytecode: number,
 *   noAddress: number}} omitted
 */

const WIDEST_SHIFT = 63;

/** @param {{weight: number}[]} items */
function weightOf(items) {
  return sumOf(items, ({ weight }) => weight);
}

/**
 * The narrowest bins of which few enough have samples.
 * @param {Hit[]} hits
 * @param {number} most
 */
function chooseShift(hits, most) {
  // Two neighbours are in different bins while the shift is below their highest differing bit.
  const partings = new Uint32Array(WIDEST_SHIFT + 2);
  let count = 1;
  for (let i = 1; i < hits.length; i++) {
    if (hits[i].space !== hits[i - 1].space) continue;
    const difference = hits[i].address ^ hits[i - 1].address;
    if (!difference) continue;
    const upper = Number(difference >> 32n);
    partings[upper ? 64 - Math.clz32(upper) : 32 - Math.clz32(Number(difference))]++;
    count++;
  }
  const spaces = new Set(hits.map(({ space }) => space)).size;
  let shift = 0;
  for (count += spaces - 1; count > Math.max(most, spaces) && shift < WIDEST_SHIFT;) {
    count -= partings[++shift];
  }
  return BigInt(shift);
}

/**
 * @param {Hit[]} hits
 * @param {(symbol: AddressSymbol) => boolean} isWanted
 */
function sharesOf(hits, isWanted) {
  /** @type {Map<AddressSymbol, number>} */
  const weights = new Map();
  for (const { symbols, weight } of hits) {
    const symbol = symbols.find(isWanted);
    if (symbol) weights.set(symbol, (weights.get(symbol) ?? 0) + weight);
  }
  return [...weights].map(([symbol, weight]) => ({ symbol, weight }))
    .sort((a, b) => b.weight - a.weight);
}

/**
 * @param {Hit[]} hits
 * @param {bigint} size
 * @param {Range | null} range
 */
function fillBins(hits, size, range) {
  /** @type {Pick<Bin, 'space' | 'start' | 'end' | 'hits'>[]} */
  const bins = [];
  for (const hit of hits) {
    const last = bins.at(-1);
    if (last?.space === hit.space && hit.address < last.end) {
      last.hits.push(hit);
      continue;
    }
    const start = hit.address & -size;
    bins.push({
      space: hit.space,
      start: range && range.low > start ? range.low : start,
      end: range && range.high < start + size ? range.high : start + size,
      hits: [hit],
    });
  }
  return bins;
}

/**
 * @param {ProcessHits[]} processes
 * @param {Request} request
 * @returns {Histogram}
 */
export function makeHistogram(processes, { range, kinds, bins: most }) {
  const isInRange = (/** @type {Hit} */ { address }) =>
    !range || (address >= range.low && address < range.high);
  const isWanted = (/** @type {AddressSymbol} */ { kind }) => (kind === 'function'
    ? kinds.includes('extern') || kinds.includes('static') : kinds.includes(kind));
  const busiest = processes.map((all) => {
    const hits = all.hits.filter(isInRange);
    return { all, hits, weight: weightOf(hits) };
  }).sort((a, b) => b.weight - a.weight || b.all.hits.length - a.all.hits.length).at(0);
  const { all, hits = [], weight = 0 } = busiest ?? {};
  const binSize = 1n << chooseShift(hits, most);
  return {
    process: all?.hits.length ? all.process : 0,
    weight,
    binSize,
    bins: fillBins(hits, binSize, range).map((bin) =>
      ({ ...bin, weight: weightOf(bin.hits), shares: sharesOf(bin.hits, isWanted) })),
    symbols: [...all?.symbols.values() ?? []].filter(isWanted),
    omitted: {
      otherProcesses: weightOf(processes) - (all?.weight ?? 0),
      outOfRange: weightOf(all?.hits ?? []) - weight,
      ...all?.omitted ?? { kernel: 0, bytecode: 0, noAddress: 0 },
    },
  };
}

/**
 * The least range that holds them all.
 * @param {Range[]} ranges  at least one
 * @returns {Range}
 */
export function hullOf(ranges) {
  return ranges.reduce((hull, { low, high }) =>
    ({ low: low < hull.low ? low : hull.low, high: high > hull.high ? high : hull.high }),
  { low: ranges[0].low, high: ranges[0].high });
}
