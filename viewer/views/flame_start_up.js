// Every stack starts with the same dull frames of the C library and the VM. They fold into the
// root, so that the program's own stand at the foot of the graph.

/**
 * @import { Row, View } from '#viewer/query/view.js'
 * @import { FlameTree } from '#viewer/views/flame_layout.js'
 */

const C_LIBRARY_START = /^(?:_start|_*clone3?|start_thread|__libc_start_(?:call_)?main(?:_impl)?)$/;
/** The source of a module that is built into its runtime: 'vm:loader' or '<frozen loader>'. */
const BUILT_IN_FILE = /^(?:[a-z]{2,}:[a-z]|<frozen )/;
/** A frame that passes on less to one callee, or keeps more, is worth seeing. */
const LEAST_SHARE_PASSED_ON = 0.6;
const MOST_OWN_SHARE = 0.05;

/** @param {Row} row */
function isOfProgram({ managed, file }) {
  return managed && !BUILT_IN_FILE.test(file);
}

/**
 * The frames from `node` on that do little but lead to the program's managed code; or none.
 * @param {View} view
 * @param {number} node
 */
function wayToProgram({ topDown: tree, rows }, node) {
  const way = [];
  for (let at = node; !isOfProgram(rows[tree.row(at)]);) {
    const [next] = tree.children(at);
    const isMark = rows[tree.row(at)].name.startsWith('[');
    if (!next || isMark || tree.self(at) > MOST_OWN_SHARE * tree.total(at)) return [];
    if (tree.total(next) < LEAST_SHARE_PASSED_ON * tree.total(at)) return [];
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
      else for (const step of wayToProgram(view, node)) folded.add(step);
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
