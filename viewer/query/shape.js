// Where every stack stands among the rows, without weights, so that one shape serves every
// selection. It is a tree whose siblings may have one row: merging them all would cost more than
// the rest of a transform, so top_down.js and slices.js merge only those that they show.
//
// A node has the number of the stack that enters it, and a parent comes before its children.
import { pick } from '#viewer/data/depth_first.js';
import { cached } from '#viewer/query/cache.js';
import { columnsOf } from '#viewer/query/columns.js';
import { groupingOf } from '#viewer/query/rows.js';
import { pairsOf } from '#viewer/query/selection.js';
import { tierServing } from '#viewer/query/transforms.js';

/**
 * @import { Profile } from '#viewer/data/profile.js'
 * @import { Grouping } from '#viewer/query/rows.js'
 * @import { Reshaped } from '#viewer/query/transforms.js'
 */

/**
 * @typedef {object} Shape
 * @property {Grouping} grouping
 * @property {Reshaped} stacks
 * @property {number} count  of nodes, some of which nothing reaches
 * @property {Uint32Array} parent
 * @property {Uint32Array} row
 * @property {Uint32Array} firstChild  or 0
 * @property {Uint32Array} nextSibling  or 0
 * @property {Uint8Array} isRepeated  1 if an ancestor has its row
 * @property {Uint32Array} nodeOfStack
 * @property {Uint32Array} nodeOfPair  see selection.js
 */

/** @param {number} count */
function countUpTo(count) {
  const numbers = new Uint32Array(count);
  for (let i = 0; i < count; i++) numbers[i] = i;
  return numbers;
}

/**
 * @param {Profile} profile
 * @param {Uint32Array} ofFrame
 * @param {Reshaped} stacks
 */
function placeEachStack(profile, ofFrame, { count, parent, frame }) {
  const row = pick(ofFrame, frame, count);
  row[0] = 0;
  const nodeOfStack = cached(profile, 'stack numbers', '', () => countUpTo(count));
  return { count, parent, row, nodeOfStack, nodeOfPair: pairsOf(profile).stack };
}

/**
 * A stack with its parent's row stays in its parent's node.
 * @param {Grouping} grouping
 * @param {Reshaped} stacks
 * @param {number} count  of nodes
 */
function placeRuns({ ofFrame, ofContext }, stacks, count) {
  const [parent, row] = [0, 0].map(() => new Uint32Array(count));
  const nodeOfStack = new Uint32Array(stacks.count);
  for (let stack = 1; !ofContext && stack < stacks.count; stack++) {
    const above = parent[stack] = nodeOfStack[stacks.parent[stack]];
    row[stack] = ofFrame ? ofFrame[stacks.frame[stack]] : stacks.tier[stack] + 1;
    nodeOfStack[stack] = row[above] === row[stack] ? above : stack;
  }
  return { parent, row, nodeOfStack };
}

/**
 * A context, or the role of its thread, may give a sample a row that no frame has. Its pair then
 * has a node of its own, after those of the stacks.
 * @param {Profile} profile
 * @param {Grouping} grouping
 * @param {Reshaped} stacks
 */
function placeCoarsely(profile, grouping, stacks) {
  const { ofFrame, ofContext } = grouping;
  const pairs = pairsOf(profile);
  const { role } = columnsOf(profile);
  const { parent, row, nodeOfStack } = placeRuns(grouping, stacks, stacks.count + pairs.count);
  const nodeOfPair = pick(nodeOfStack, pairs.stack, pairs.count);
  let { count } = stacks;
  for (let pair = 1; !ofFrame && pair < pairs.count; pair++) {
    const context = pairs.context[pair];
    const own = ofContext
      ? ofContext[context] : tierServing(stacks.tier[pairs.stack[pair]], role[context]) + 1;
    if (row[nodeOfPair[pair]] === own) continue;
    parent[count] = nodeOfPair[pair];
    row[count] = own;
    nodeOfPair[pair] = count++;
  }
  return { count, parent, row, nodeOfStack, nodeOfPair };
}

/**
 * @param {number} count
 * @param {Uint32Array} parent
 */
function listChildren(count, parent) {
  const firstChild = new Uint32Array(count);
  const nextSibling = new Uint32Array(count);
  for (let node = count - 1; node > 0; node--) {
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  return { firstChild, nextSibling };
}

/**
 * @param {Pick<Shape, 'count' | 'parent' | 'row'>} nodes
 * @param {Pick<Shape, 'firstChild' | 'nextSibling'>} lists
 * @param {number} rows
 */
function findRepeated({ count, parent, row }, { firstChild, nextSibling }, rows) {
  const isRepeated = new Uint8Array(count);
  const entered = new Uint32Array(rows);
  for (let node = firstChild[0]; node;) {
    if (entered[row[node]]++) isRepeated[node] = 1;
    let next = firstChild[node];
    for (; node && !next; node = parent[node]) {
      entered[row[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return isRepeated;
}

/**
 * @param {Profile} profile
 * @param {Reshaped} stacks
 * @param {string} by
 * @returns {Shape}
 */
export function makeShape(profile, stacks, by) {
  // Dropping stacks leaves their frames, and so the shape.
  return cached(stacks.frame, 'shape', by, () => {
    const grouping = groupingOf(profile, by);
    const nodes = grouping.ofFrame && !grouping.isCoarse
      ? placeEachStack(profile, grouping.ofFrame, stacks)
      : placeCoarsely(profile, grouping, stacks);
    const lists = listChildren(nodes.count, nodes.parent);
    const isRepeated = findRepeated(nodes, lists, grouping.count);
    return { grouping, stacks, ...nodes, ...lists, isRepeated };
  });
}
