// The top-down tree of every stack, without weights, so that one shape serves every selection.
// Node 0 is the root, and a parent comes before its children.
import { cached } from '#viewer/query/cache.js';
import { PairIndex } from '#viewer/query/pair_index.js';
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
 * @property {number} count  of nodes
 * @property {Uint32Array} parent
 * @property {Uint32Array} row
 * @property {Uint32Array} size  of its subtree, with itself
 * @property {Uint32Array} place  in `depthFirst`
 * @property {Uint32Array} depthFirst  the nodes, so that a subtree is a stretch
 * @property {Uint32Array} nodeOfStack
 * @property {Uint32Array} nodeOfPair  see selection.js
 * @property {Uint32Array} firstStack  by node: a list of the stacks that enter it
 * @property {Uint32Array} nextStack  by stack
 */

/**
 * @param {PairIndex} nodes
 * @param {Grouping} grouping
 * @param {Reshaped} stacks
 */
function placeStacks(nodes, { ofFrame, ofContext, isCoarse }, { count, parent, frame, tier }) {
  const nodeOfStack = new Uint32Array(count);
  if (ofContext) return nodeOfStack;
  for (let stack = 1; stack < count; stack++) {
    const row = ofFrame ? ofFrame[frame[stack]] : tier[stack] + 1;
    const above = nodeOfStack[parent[stack]];
    nodeOfStack[stack] = isCoarse && nodes.second[above] === row ? above : nodes.add(above, row);
  }
  return nodeOfStack;
}

/**
 * @param {Profile} profile
 * @param {PairIndex} nodes
 * @param {Grouping} grouping
 * @param {Reshaped} stacks
 * @param {Uint32Array} nodeOfStack
 */
function placePairs(profile, nodes, { ofFrame, ofContext }, stacks, nodeOfStack) {
  const pairs = pairsOf(profile);
  const nodeOfPair = new Uint32Array(pairs.count);
  for (let pair = 1; pair < pairs.count; pair++) {
    const node = nodeOfPair[pair] = nodeOfStack[pairs.stack[pair]];
    if (ofFrame) continue;
    // A thread's role may give the sample a tier that no frame has.
    const { role } = profile.threads[profile.contexts[pairs.context[pair]].thread];
    const row = ofContext
      ? ofContext[pairs.context[pair]] : tierServing(stacks.tier[pairs.stack[pair]], role) + 1;
    if (nodes.second[node] !== row) nodeOfPair[pair] = nodes.add(node, row);
  }
  return nodeOfPair;
}

/**
 * @param {number} count
 * @param {Uint32Array} parent
 */
function orderDepthFirst(count, parent) {
  const size = new Uint32Array(count).fill(1);
  const place = new Uint32Array(count);
  const depthFirst = new Uint32Array(count);
  for (let node = count - 1; node > 0; node--) {
    place[node] = size[parent[node]];
    size[parent[node]] += size[node];
  }
  for (let node = 1; node < count; node++) depthFirst[place[node] += place[parent[node]]] = node;
  return { size, place, depthFirst };
}

/**
 * @param {number} count
 * @param {Grouping} grouping
 * @param {Reshaped} stacks
 * @param {Uint32Array} nodeOfStack
 */
function listStacks(count, { isCoarse }, stacks, nodeOfStack) {
  const firstStack = new Uint32Array(count);
  const nextStack = new Uint32Array(stacks.count);
  for (let stack = 1; stack < stacks.count; stack++) {
    const node = nodeOfStack[stack];
    if (isCoarse && node === nodeOfStack[stacks.parent[stack]]) continue;
    nextStack[stack] = firstStack[node];
    firstStack[node] = stack;
  }
  return { firstStack, nextStack };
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
    const nodes = new PairIndex(stacks.count);
    const nodeOfStack = placeStacks(nodes, grouping, stacks);
    const nodeOfPair = placePairs(profile, nodes, grouping, stacks, nodeOfStack);
    const { count, first: parent, second: row } = nodes;
    return {
      grouping, stacks, count, parent, row, nodeOfStack, nodeOfPair,
      ...orderDepthFirst(count, parent), ...listStacks(count, grouping, stacks, nodeOfStack),
    };
  });
}
