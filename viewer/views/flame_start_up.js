// Every stack starts with the same dull frames of the C library and the VM. They fold into the
// root, so that the program's own stand at the foot of the graph.

/**
 * @import { View } from '#viewer/query/view.js'
 * @import { FlameTree } from '#viewer/views/flame_layout.js'
 */

const C_LIBRARY_START = /^(?:_start|_*clone3?|start_thread|__libc_start_(?:call_)?main(?:_impl)?)$/;
/** A frame with more than this of its total elsewhere than in one callee is worth seeing. */
const LEAST_SHARE_PASSED_ON = 0.9;

/**
 * The unmanaged frames from `node` on that do little but lead to a managed one; or none.
 * @param {View} view
 * @param {number} node
 */
function wayToManagedCode({ topDown: tree, rows }, node) {
  const way = [];
  for (let at = node; !rows[tree.row(at)].managed;) {
    const [next] = tree.children(at);
    const isMark = rows[tree.row(at)].name.startsWith('[');
    if (!next || isMark || tree.total(next) < LEAST_SHARE_PASSED_ON * tree.total(at)) return [];
    way.push(at);
    at = next;
  }
  return way;
}

/**
 * The top-down tree with the same nodes, where what start-up frames call hangs from the root.
 * @param {View} view
 * @returns {FlameTree & {folded: Set<number>}}
 */
export function withoutStartUp(view) {
  const { topDown: tree, rows, profile } = view;
  /** @type {Set<number>} */
  const folded = new Set();
  /** @type {number[]} */
  const roots = [];
  // What the user has made the root is wanted there.
  const isFocused = view.query.transforms.some(({ kind }) => kind === 'focus');
  const open = [...tree.children(0)];
  for (const node of open) {
    const index = rows[tree.row(node)].function;
    if (index && !isFocused && !folded.has(node)) {
      if (C_LIBRARY_START.test(profile.functions[index].name)) folded.add(node);
      else for (const step of wayToManagedCode(view, node)) folded.add(step);
    }
    if (!folded.has(node)) roots.push(node);
    else for (const child of tree.children(node)) open.push(child);
  }
  roots.sort((a, b) => tree.total(b) - tree.total(a));
  return {
    folded,
    children: (node) => (node ? tree.children(node) : roots),
    parent: (node) => (folded.has(tree.parent(node)) ? 0 : tree.parent(node)),
    total: (node) => tree.total(node),
  };
}
