// Each chosen sample at its address, with the symbols that cover it: as src/query/histogram does
// for a whole process. A symbol comes from the sample's own frame, never from its address.
import { countLeading } from '#viewer/data/lists.js';
import { CODE_FLAG, FUNCTION_FLAG, TIER, TIER_COUNT } from '#viewer/data/profile.js';
import { cached } from '#viewer/query/cache.js';
import { eachRun } from '#viewer/query/group_runs.js';
import { byArrival } from '#viewer/query/tally.js';

/**
 * @import { Placements } from '#viewer/data/placements.js'
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { View } from '#viewer/query/view.js'
 * @typedef {'module' | 'extern' | 'static' | 'label' | 'jit' | 'function'} SymbolKind  the binding
 *   of a 'function' is not known
 * @typedef {'kernel' | 'bytecode' | 'noAddress'} Omission
 * @typedef {{kind: 'process' | 'file' | 'imported', name: string}} Space  addresses can be
 *   compared only within one
 * @typedef {Space & {address: bigint, varies: boolean}} Site
 * @typedef {{frame: number, process: number, tier: number}} Sample
 */

/**
 * @typedef {object} AddressSymbol
 * @property {string} key  the same under every selection
 * @property {SymbolKind} kind
 * @property {string} name
 * @property {string} inside  the function that a label lies in, or ''
 * @property {number} function  0 for a module
 * @property {string} module
 * @property {string} compiler
 * @property {number} tier
 * @property {bigint | undefined} start
 * @property {bigint} low  its addresses; where they are not known, those of its samples
 * @property {bigint} high
 * @property {number} weight
 */

/**
 * @typedef {object} Hit
 * @property {Space} space
 * @property {bigint} address
 * @property {number} frame  physical
 * @property {number} tier  of its samples
 * @property {number} weight
 * @property {AddressSymbol[]} symbols  the finest first
 */

/**
 * @typedef {object} ProcessHits
 * @property {number} process
 * @property {number} weight  with what is omitted
 * @property {Record<Omission, number>} omitted
 * @property {Hit[]} hits  by space, and then by address
 * @property {Map<string, AddressSymbol>} symbols
 */

/** Our recordings give offsets into the kernel's functions. No kernel itself lies so low. */
const KERNEL_OFFSET_LIMIT = 1n << 24n;
const ADDRESS_BITS = 64;

/**
 * @param {Profile} profile
 * @param {Placements} placements
 * @param {Sample} sample
 * @param {number} time
 * @returns {Site | Omission}
 */
function findSite({ frames, code: allCode, functions }, placements, { frame, process }, time) {
  const [offset, hasCode] = [frames.address[frame], frames.code[frame] !== 0];
  const code = allCode[frames.code[frame]];
  const isMapped = placements.mapped.has(process);
  if (frames.tier[frame] === TIER.kernel && !hasCode && offset < KERNEL_OFFSET_LIMIT &&
    (offset || isMapped)) return 'kernel';
  if (code.flags & CODE_FLAG.bytecode) return 'bytecode';
  if (!hasCode && !offset) return 'noAddress';
  /** @type {(kind: Space['kind'], name: string, address: bigint, varies: boolean) => Site} */
  const site = (kind, name, address, varies) =>
    ({ kind, name, address: BigInt.asUintN(ADDRESS_BITS, address), varies });
  if (code.process) {
    const { distance, varies } = placements.ofCode(frames.code[frame], code.address, time);
    return site('process', '', distance + offset, varies);
  }
  const { module } = functions[frames.function[frame]];
  const address = code.address + offset;
  const { distance, varies } = placements.ofModule(process, module, address, time);
  if (distance !== undefined) return site('process', '', address + distance, varies);
  if (hasCode) return site('file', module, address, varies);
  // Code that we could not name, in no file that we could read.
  if (isMapped) return site('process', '', address, varies);
  return site('imported', module, address, varies);
}

/**
 * @param {Profile} profile
 * @param {number} frame
 * @param {number} functionIndex
 * @returns {SymbolKind}
 */
function kindOf({ frames, code: allCode, functions }, frame, functionIndex) {
  const { process, flags } = allCode[frames.code[frame]];
  const isManaged = functions[functionIndex].flags & FUNCTION_FLAG.managed;
  if (process || isManaged || frames.tier[frame] === TIER.jit) return 'jit';
  if (flags & CODE_FLAG.extern) return 'extern';
  if (flags & CODE_FLAG.static) return 'static';
  return flags & CODE_FLAG.label ? 'label' : 'function';
}

/**
 * The label before the hit, its function and its module, as far as there are such.
 * @param {Profile} profile
 * @param {Placements} placements
 * @param {Hit} hit
 * @param {Map<string, AddressSymbol>} known
 */
function findSymbols(profile, placements, { frame, address, space, tier }, known) {
  const { frames } = profile;
  const [index, offset] = [frames.code[frame], frames.address[frame]];
  const { function: owner, compiler, size } = profile.code[index];
  const functionIndex = owner || frames.function[frame];
  const { shownName, module } = profile.functions[functionIndex];
  /** @type {(name: string, more: Partial<AddressSymbol>, bytes: number) => AddressSymbol} */
  const add = (name, more, bytes) => {
    const key = `${space.kind} ${space.name} ${name} ${more.start}`;
    const low = more.start ?? address;
    const symbol = known.get(key) ?? {
      key, kind: kindOf(profile, frame, functionIndex), name: shownName, inside: '', module,
      function: functionIndex, compiler, tier,
      start: undefined, low, high: low + BigInt(bytes), weight: 0, ...more,
    };
    known.set(key, symbol);
    return symbol;
  };
  const start = address - offset;
  const symbols = [index ? add(`code ${index}`, { start }, size) : add(`${functionIndex}`, {}, 0)];
  const labels = placements.labels.get(index) ?? [];
  const before = countLeading(labels, (label) => label.offset <= offset);
  if (before > 0) {
    const { name, offset: from } = labels[before - 1];
    symbols.unshift(add(`label ${index}`,
      { kind: 'label', name, inside: shownName, start: start + BigInt(from) },
      Math.max(0, (labels[before]?.offset ?? size) - from)));
  }
  if (module) {
    symbols.push(add(`module ${module}`,
      { kind: 'module', name: module, function: 0, compiler: '' }, 0));
  }
  return symbols;
}

/**
 * By stack: the physical frame of its innermost one.
 * @param {View} view
 */
function physicalFrames({ stacks: { parent, frame, inlineDepth } }) {
  const physical = frame.slice();
  for (let stack = 1; stack < parent.length; stack++) {
    if (inlineDepth[stack] && parent[stack]) physical[stack] = physical[parent[stack]];
  }
  return physical;
}

/**
 * Whole groups where that will do, and where the address depends on the time, their samples.
 * @param {View} view
 * @param {Placements} placements
 * @param {(sample: Sample, site: Site | Omission, weight: number) => void} use
 */
function eachSite(view, placements, use) {
  const { profile, groups } = view;
  const physical = physicalFrames(view);
  /** @type {Map<number, Sample & {weight: number, site: Site | Omission}>} */
  const places = new Map();
  /** @type {Map<number, Site | Omission>} these outlast the selection */
  const sites = cached(placements, 'sites', '', () => new Map());
  const placeOf = (/** @type {number} */ group) => {
    const [frame, tier] = [physical[groups.stack[group]], groups.tier[group]];
    const { process } = profile.threads[profile.contexts[groups.context[group]].thread];
    const key = frame * profile.processes.length + process;
    let place = places.get(key * TIER_COUNT + tier);
    if (!place) {
      const site = sites.get(key) ?? findSite(profile, placements, { frame, process, tier }, 0);
      sites.set(key, site);
      places.set(key * TIER_COUNT + tier, place = { frame, process, tier, weight: 0, site });
    }
    return place;
  };
  const isTimed = new Uint8Array(groups.count);
  for (const group of byArrival(groups)) {
    const place = placeOf(group);
    if (typeof place.site !== 'string' && place.site.varies) isTimed[group] = 1;
    else place.weight += groups.weight[group];
  }
  for (const place of places.values()) use(place, place.site, place.weight);
  eachRun(view, isTimed, (group, time, weight) =>
    use(placeOf(group), findSite(profile, placements, placeOf(group), time), weight));
}

/**
 * @param {Hit} a
 * @param {Hit} b
 */
function byAddress(a, b) {
  if (a.space === b.space) return a.address < b.address ? -1 : Number(a.address > b.address);
  return a.space.name + a.space.kind < b.space.name + b.space.kind ? -1 : 1;
}

/**
 * Puts the hits in order, so that most have the symbols of the one before.
 * @param {Profile} profile
 * @param {Placements} placements
 * @param {ProcessHits} own
 */
function nameHits(profile, placements, { hits, symbols: known }) {
  const { code, address: offset, function: functions } = profile.frames;
  hits.sort(byAddress).forEach((hit, i) => {
    const { frame, address, space } = hit;
    const last = i > 0 ? hits[i - 1] : undefined;
    const isAlike = last?.space === space && code[last.frame] === code[frame] &&
      functions[last.frame] === functions[frame] && !placements.labels.has(code[frame]) &&
      last.symbols[0].start === address - offset[frame];
    hit.symbols = isAlike ? last.symbols : findSymbols(profile, placements, hit, known);
    for (const symbol of hit.symbols) {
      if (address >= symbol.high) symbol.high = address + 1n;
      symbol.weight += hit.weight;
    }
  });
}

/**
 * @param {View} view
 * @param {Placements} placements
 * @returns {ProcessHits[]}
 */
export function findHits(view, placements) {
  return cached(view, 'hits', '', () => {
    /** @type {Map<number, ProcessHits>} */
    const processes = new Map();
    /** @type {Map<string, Space>} */
    const spaces = new Map();
    eachSite(view, placements, ({ frame, process, tier }, site, weight) => {
      if (!weight) return;
      /** @type {ProcessHits} */
      const own = processes.get(process) ?? {
        process, weight: 0, omitted: { kernel: 0, bytecode: 0, noAddress: 0 }, hits: [],
        symbols: new Map(),
      };
      processes.set(process, own);
      own.weight += weight;
      if (typeof site === 'string') {
        own.omitted[site] += weight;
        return;
      }
      const space = spaces.get(site.kind + site.name) ?? { kind: site.kind, name: site.name };
      spaces.set(site.kind + site.name, space);
      own.hits.push({ space, address: site.address, frame, tier, weight, symbols: [] });
    });
    for (const own of processes.values()) nameHits(view.profile, placements, own);
    return [...processes.values()];
  });
}
