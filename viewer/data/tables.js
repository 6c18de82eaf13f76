// Reads what src/output/viewer/tables.h writes. Columns of numbers are not copied.

const ALIGNMENT = 8;
const ARRAYS = {
  u8: Uint8Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  f64: Float64Array,
  text: Uint32Array,
};

/**
 * @typedef {{name: string, count: number, columns: Record<string, keyof ARRAYS>}} Layout
 * @typedef {any} Table  `count`, and an array for each column
 */

/** @param {number} offset */
function aligned(offset) {
  return Math.ceil(offset / ALIGNMENT) * ALIGNMENT;
}

/**
 * @param {Uint32Array} numbers
 * @param {string[]} texts
 */
function lookUp(numbers, texts) {
  const found = new Array(numbers.length);
  for (let i = 0; i < numbers.length; i++) found[i] = texts[numbers[i]];
  return found;
}

/**
 * @param {ArrayBuffer} part
 * @returns {{head: any, tables: Record<string, Table>}}
 */
export function readTables(part) {
  const headSize = Number(new BigUint64Array(part, 0, 1)[0]);
  const text = new TextDecoder().decode(new Uint8Array(part, ALIGNMENT, headSize));
  const { tables: layouts, texts, ...head } = JSON.parse(text);
  /** @type {Record<string, Table>} */
  const tables = {};
  let offset = ALIGNMENT + aligned(headSize);
  for (const { name, count, columns } of /** @type {Layout[]} */ (layouts)) {
    tables[name] = { count };
    for (const [column, type] of Object.entries(columns)) {
      const values = new ARRAYS[type](part, offset, count);
      offset += aligned(values.byteLength);
      tables[name][column] =
        type === 'text' ? lookUp(/** @type {Uint32Array} */ (values), texts) : values;
    }
  }
  return { head, tables };
}

/**
 * @param {Table} table
 * @param {string[]} booleans  the columns that are
 * @returns {any[]}
 */
export function toObjects({ count, ...columns }, booleans = []) {
  for (const name of booleans) columns[name] = Array.from(columns[name], Boolean);
  const names = Object.keys(columns);
  const blank = Object.fromEntries(names.map((name) => [name, columns[name][0]]));
  const objects = Array.from({ length: count }, () => ({ ...blank }));
  for (const name of names) {
    const column = columns[name];
    for (let i = 0; i < count; i++) objects[i][name] = column[i];
  }
  return objects;
}
