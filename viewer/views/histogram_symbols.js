// The list beside the histogram: its symbols, a search among them, and the kinds that count.
import { briefName, formatAddress, symbolName } from '#viewer/views/histogram_names.js';
import { tierSwatch } from '#viewer/widgets/colours.js';
import { createCheckBox } from '#viewer/widgets/controls.js';
import { element } from '#viewer/widgets/dom.js';
import { formatAmount } from '#viewer/widgets/format.js';
import { Table } from '#viewer/widgets/table.js';

/** @import { AddressSymbol, SymbolKind } from '#viewer/query/hits.js' */

/** @type {[SymbolKind, string][]} */
export const KIND_TITLES = [
  ['module', 'Modules'], ['extern', 'Externs'], ['static', 'Statics'], ['label', 'Labels'],
  ['jit', 'JIT code'],
];

/**
 * @param {object} listeners
 * @param {(symbols: AddressSymbol[]) => void} listeners.onChoose
 * @param {(kind: SymbolKind, isWanted: boolean) => void} listeners.onKind
 * @param {(functionIndex: number) => void} listeners.onOpen
 * @param {(event: MouseEvent, functionIndex: number) => void} listeners.onMenu
 */
export function createSymbolList({ onChoose, onKind, onOpen, onMenu }) {
  /** @type {AddressSymbol[]} */
  let all = [];
  /** @type {Map<string, AddressSymbol>} also those that the search hides now */
  let chosen = new Map();
  let unit = '';
  const search = element('input.grow',
    { type: 'search', placeholder: 'Find a symbol', 'aria-label': 'Find a symbol', oninput: list });
  const boxes = KIND_TITLES.map(([kind, title]) =>
    createCheckBox(title, (isWanted) => onKind(kind, isWanted)));
  /** @type {Table<AddressSymbol>} */
  const table = new Table({
    label: 'Symbols',
    multiple: true,
    keyOf: ({ key }) => key,
    sort: { title: 'Self', descending: true },
    empty: 'No symbol with samples matches.',
    columns: [
      { title: 'Self', width: 64, isNumeric: true, sortBy: ({ weight }) => weight,
        cell: ({ weight }) => formatAmount(weight, unit) },
      { title: 'Symbol', sortBy: (symbol) => briefName(symbol),
        cell: (symbol) => element('span', { title: symbolName(symbol) },
          symbol.kind === 'module' ? element('span.swatch') : tierSwatch(symbol.tier),
          briefName(symbol)) },
      { title: 'Kind', width: 62, sortBy: ({ kind }) => kind, cell: ({ kind }) => kind },
      { title: 'Address', width: 122, sortBy: ({ low }) => Number(low),
        cell: ({ low }) => element('span.mono.muted', {}, formatAddress(low)) },
    ],
    onChoose(symbols) {
      const listed = new Set(table.rows.map(({ key }) => key));
      const hidden = isAdding ? [...chosen.values()].filter(({ key }) => !listed.has(key)) : [];
      chosen = new Map([...hidden, ...symbols].map((symbol) => [symbol.key, symbol]));
      onChoose([...chosen.values()]);
    },
    onActivate: (symbol) => symbol.function && onOpen(symbol.function),
    onMenu: (event, symbol) => symbol.function && onMenu(event, symbol.function),
  });
  let isAdding = false;
  table.element.addEventListener('click', (event) => {
    isAdding = event.ctrlKey || event.metaKey;
  }, true);
  table.element.addEventListener('keydown', (event) => {
    isAdding = event.key === ' ';
  }, true);

  function list() {
    const word = search.value.toLowerCase();
    table.setRows(word ? all.filter((each) => symbolName(each).toLowerCase().includes(word)) : all);
  }

  return {
    element: element('section.column.histogram-symbols', {},
      element('div.toolbar', {}, search),
      element('div.toolbar', { role: 'group', 'aria-label': 'Kinds of symbols' },
        ...boxes.map((box) => box.element)),
      table.element),

    /** @type {(symbols: AddressSymbol[], kinds: SymbolKind[], weightUnit: string) => void} */
    show(symbols, kinds, weightUnit) {
      [all, unit] = [symbols, weightUnit];
      KIND_TITLES.forEach(([kind], i) => boxes[i].set(kinds.includes(kind)));
      list();
    },

    chosen: () => [...chosen.values()],

    clear() {
      chosen.clear();
      table.setChosen([]);
    },
  };
}
