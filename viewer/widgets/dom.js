// Elements are built, never parsed, so a stranger's text cannot become markup.

/** @typedef {Node | string | null | undefined | false} Child  a string becomes text */

/**
 * `element('button.primary', { title: 'Go', onclick }, 'Text', child)`. A function is a listener,
 * and the rest are attributes, left out if false or undefined. Set styles through `.style`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector  a tag, and classes after dots
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} [given]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(selector, given = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const made = document.createElement(/** @type {Tag} */ (tag));
  if (classes.length > 0) made.className = classes.join(' ');
  for (const [name, value] of Object.entries(given)) {
    if (typeof value === 'function') made.addEventListener(name.slice('on'.length), value);
    else if (value === true) made.setAttribute(name, '');
    else if (value !== false && value !== undefined) made.setAttribute(name, `${value}`);
  }
  if (children.length > 0) fill(made, ...children);
  return made;
}

/**
 * Replaces what an element holds.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * What stands in place of a view that has nothing to show.
 * @param {string} title  what is the matter
 * @param {Child[]} advice  what to do about it
 */
export function emptyState(title, ...advice) {
  return element('div.empty', { role: 'status' },
    element('h2', {}, title), element('p', {}, ...advice));
}

/**
 * Gives a function that runs `work` once before the next paint, however often it is called.
 * @param {() => void} work
 */
export function oncePerFrame(work) {
  let isAsked = false;
  return () => {
    if (isAsked) return;
    isAsked = true;
    requestAnimationFrame(() => {
      isAsked = false;
      work();
    });
  };
}
