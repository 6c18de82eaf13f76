// How the histogram writes addresses and symbols.
import { baseName } from '#viewer/data/profile.js';
import { printable } from '#viewer/widgets/format.js';
import { shortName } from '#viewer/widgets/names.js';

/** @import { AddressSymbol } from '#viewer/query/hits.js' */

/** @param {bigint} address */
export function formatAddress(address) {
  return `0x${address.toString(16)}`;
}

/**
 * @param {AddressSymbol} symbol
 * @param {bigint} [address]  inside it
 */
export function symbolName({ kind, name, inside, compiler, start }, address) {
  const offset = address !== undefined && start !== undefined && address > start
    ? `+${formatAddress(address - start)}` : '';
  return printable((inside && `${inside}:`) + (kind === 'module' ? baseName(name) : name) + offset +
    (compiler && ` [${compiler}]`));
}

/**
 * Without its package.
 * @param {AddressSymbol} symbol
 * @param {bigint} [address]  inside it
 */
export function briefName(symbol, address) {
  const isFunction = symbol.kind !== 'module' && !symbol.inside;
  return symbolName(isFunction ? { ...symbol, name: shortName(symbol.name) } : symbol, address);
}
