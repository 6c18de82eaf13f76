// Trees that are a column of parents, in which a parent comes before its children.

/**
 * @param {Uint32Array} values
 * @param {Uint32Array} indices
 * @param {number} count
 */
export function pick(values, indices, count) {
  const picked = new Uint32Array(count);
  for (let i = 0; i < count; i++) picked[i] = values[indices[i]];
  return picked;
}

/**
 * A subtree is the `size` nodes of `depthFirst` from its root's `place` on.
 * @param {number} count
 * @param {Uint32Array} parent
 */
export function orderDepthFirst(count, parent) {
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
 * Numbers the stacks depth first, so that every later walk over them reads memory in order.
 * @param {{count: number, parent: Uint32Array, frame: Uint32Array}} stacks  changed in place
 * @param {Uint32Array} uses  of stacks, changed in place
 * @returns {Uint32Array} by stack: the number that it had
 */
export function renumberStacks({ count, parent, frame }, uses) {
  const { place, depthFirst } = orderDepthFirst(count, parent);
  parent.set(pick(pick(place, parent, count), depthFirst, count));
  frame.set(pick(frame, depthFirst, count));
  uses.set(pick(place, uses, uses.length));
  return depthFirst;
}
