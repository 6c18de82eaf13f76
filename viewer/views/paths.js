// A node's number lasts only as long as its tree. Its path, which is made of the names from the
// root, finds it again under another selection, in a grown recording, and from a URL.

/**
 * @import { Row } from '#viewer/query/view.js'
 * @typedef {Pick<import('#viewer/query/view.js').Tree, 'children' | 'parent' | 'row'>} Tree
 */

const STEP_LETTERS = 5;
const RADIX = 36;
const FNV_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/**
 * What tells a row from the others, whatever its index.
 * @param {Row} row
 */
export function rowKey({ name, module, file, line }) {
  return `${name}\n${module}\n${file}\n${line}`;
}

/** @param {Row} row */
function stepOf(row) {
  const key = rowKey(row);
  let hash = FNV_BASIS;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key.charCodeAt(i), FNV_PRIME);
  return (hash >>> 0).toString(RADIX).padStart(STEP_LETTERS, '0').slice(-STEP_LETTERS);
}

/**
 * @param {Tree} tree
 * @param {Row[]} rows
 * @param {number} node
 */
export function pathOfNode(tree, rows, node) {
  const steps = [];
  for (let at = node; at; at = tree.parent(at)) steps.push(stepOf(rows[tree.row(at)]));
  return steps.reverse().join('');
}

/**
 * 0 if the tree has no such path.
 * @param {Tree} tree
 * @param {Row[]} rows
 * @param {string} path
 */
export function nodeOfPath(tree, rows, path) {
  let node = 0;
  for (let at = 0; at < path.length; at += STEP_LETTERS) {
    const step = path.slice(at, at + STEP_LETTERS);
    node = tree.children(node).find((child) => stepOf(rows[tree.row(child)]) === step) ?? 0;
    if (!node) break;
  }
  return node;
}
