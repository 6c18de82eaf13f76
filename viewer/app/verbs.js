// What can be done to a function, from the menu and by a key.

import { offeredPanels } from '#viewer/app/panels.js';
import { functionPattern, modulePattern, patternLabel } from '#viewer/query/pattern.js';

/**
 * @import { Context, Transform } from '#viewer/types.js'
 * @typedef {object} Verb
 * @property {string} key
 * @property {string} title
 * @property {string} meaning
 * @property {(context: Context, functionIndex: number) => Deed | null} prepare  if it applies
 * @typedef {{run: () => void, detail?: string, isOn?: boolean}} Deed
 */

/**
 * @param {Context} context
 * @param {Transform['kind']} kind
 * @param {string} pattern
 * @returns {Deed | null}
 */
function adding(context, kind, pattern) {
  const { transforms } = context.state.query;
  const isThere = transforms.some((other) => other.kind === kind && other.pattern === pattern);
  if (!pattern || isThere) return null;
  return { run: () => context.select({ transforms: [...transforms, { kind, pattern }] }) };
}

/**
 * @param {Transform['kind']} kind
 * @returns {Verb['prepare']}
 */
function onFunction(kind) {
  return (context, index) => {
    // The last function stands for hidden frames, and no pattern names it.
    const isNamed = index > 0 && index < context.profile.functions.length - 1;
    return isNamed ? adding(context, kind, functionPattern(context.profile, index)) : null;
  };
}

/**
 * @param {Transform['kind']} kind
 * @returns {Verb['prepare']}
 */
function toggling(kind) {
  return (context) => {
    const { transforms } = context.state.query;
    const others = transforms.filter((transform) => transform.kind !== kind);
    const isOn = others.length < transforms.length;
    const next = isOn ? others : [...others, { kind }];
    return { isOn, run: () => context.select({ transforms: next }) };
  };
}

/** @type {Verb['prepare']} */
function flattening(context, index) {
  const pattern = modulePattern(context.profile, index);
  const deed = adding(context, 'flatten', pattern);
  return deed && { ...deed, detail: patternLabel(pattern) };
}

/** @type {Verb['prepare']} */
function showingCode(context, index) {
  const hasCode = offeredPanels(context.profile).some(({ id }) => id === 'code');
  return index && hasCode ? { run: () => context.showCode(index) } : null;
}

/** @type {Verb[][]} in the groups of the menu */
export const VERBS = [
  [
    { key: 'c', title: 'Show code', meaning: 'its source and machine code', prepare: showingCode },
  ],
  [
    {
      key: 'f',
      title: 'Focus',
      meaning: 'keep the stacks that pass through it, and make it their root',
      prepare: onFunction('focus'),
    },
    {
      key: 'x',
      title: 'Exclude',
      meaning: 'drop the stacks that pass through it',
      prepare: onFunction('exclude'),
    },
    {
      key: 'h',
      title: 'Hide',
      meaning: 'remove its frames, and give its time to its caller',
      prepare: onFunction('hide'),
    },
    {
      key: 'l',
      title: 'Flatten',
      meaning: 'charge time in its library to the function that entered it',
      prepare: flattening,
    },
  ],
  [
    {
      key: 'r',
      title: 'Collapse recursion',
      meaning: 'fold direct calls of itself, for every function',
      prepare: toggling('collapse-recursion'),
    },
    {
      key: 'i',
      title: 'No inlined frames',
      meaning: 'show physical frames only',
      prepare: toggling('no-inline'),
    },
  ],
];
