// Grouping, adding up and searching, for any list.

/**
 * @template Key, Item
 * @param {Map<Key, Item[]>} lists
 * @param {Key} key
 * @param {Item} item
 */
export function addToList(lists, key, item) {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/**
 * The items that have each key, in the order of the first of each.
 * @template Key, Item
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function listsByKey(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const lists = new Map();
  for (const item of items) addToList(lists, keyOf(item), item);
  return lists;
}

/**
 * The same without the keys.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => unknown} keyOf
 */
export function groupBy(items, keyOf) {
  return [...listsByKey(items, keyOf).values()];
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} amountOf
 */
export function sumOf(items, amountOf) {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}

/**
 * The first index from `low` to `high` for which `isBefore` is false.
 * @param {number} low
 * @param {number} high
 * @param {(index: number) => boolean} isBefore
 */
export function bisect(low, high, isBefore) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * How many items at the start of a list pass a test that none after them does.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
export function countLeading(items, passes) {
  return bisect(0, items.length, (index) => passes(items[index]));
}
