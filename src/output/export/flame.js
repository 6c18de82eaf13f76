// The script of a flame graph: zoom, search, details and keys, over the frames that flame_svg.c
// has drawn. Names only ever pass through textContent.
'use strict';

const MARGIN = 12;
const PADDING = 3;
const LETTER_WIDTH = 6.65;
const BASELINE = 12;
const LEAST_LETTERS = 3;
const LEAST_WIDTH = 400;
const QUALIFIER = /^…?([\w$]+|\(anonymous namespace\))(\.|::|\/)(?!so\b)/;
const HINT = 'Click or Enter zooms · arrows move · / searches · n finds the next · Esc resets';

/**
 * @typedef {object} Frame
 * @property {Element} element
 * @property {string} name
 * @property {string} details
 * @property {number} depth
 * @property {number} start
 * @property {number} size
 * @property {number} index Its descendants follow it, up to `end`.
 * @property {number} end
 * @property {Frame | undefined} parent
 */

/** @param {string} id */
function byId(id) {
  return /** @type {Element} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function addHtml(parent, tag, properties) {
  const element = document.createElementNS('http://www.w3.org/1999/xhtml', tag);
  parent.append(Object.assign(element, properties));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

function readFrames() {
  /** @type {Frame[]} */
  const path = [];
  const elements = [...byId('frames').children];
  return elements.map((element, index) => {
    const [depth, start, size] = `${element.getAttribute('data-place')}`.split(' ').map(Number);
    const [name, details] = `${element.children[0].textContent}`.split('\n');
    for (const ended of path.splice(depth)) ended.end = index;
    const parent = path.at(-1);
    path.push({ element, name, details, depth, start, size, index, end: elements.length, parent });
    return path[depth];
  });
}

/**
 * Drops packages and namespaces before it cuts the end.
 * @param {string} name
 * @param {number} width
 */
function shorten(name, width) {
  const letters = Math.floor((width - 2 * PADDING) / LETTER_WIDTH);
  if (letters < LEAST_LETTERS) return '';
  let rest = name;
  for (let outer; rest.length > letters && (outer = QUALIFIER.exec(rest)); ) {
    rest = `…${rest.slice(outer[0].length)}`;
  }
  return rest.length > letters ? `${rest.replace(/^…/, '').slice(0, letters - 1)}…` : rest;
}

/**
 * A frame too narrow for a label has no element for one: those are what a browser is slow at.
 * @param {Frame} frame
 * @param {number} x
 * @param {number} width
 */
function place({ element, name }, x, width) {
  const box = element.children[1];
  box.setAttribute('x', `${x}`);
  box.setAttribute('width', `${width - Math.min(1, width / 4)}`);
  element.children[2]?.remove();
  const textContent = shorten(name, width);
  if (!textContent) return;
  const label = document.createElementNS(element.namespaceURI, 'text');
  label.setAttribute('x', `${x + PADDING}`);
  label.setAttribute('y', `${Number(box.getAttribute('y')) + BASELINE}`);
  element.append(Object.assign(label, { textContent }));
}

/**
 * A substring in any case, or a regular expression between slashes.
 * @param {string} pattern
 * @returns {(name: string) => boolean}
 */
function matcherFor(pattern) {
  if (!/^\/.+\/$/.test(pattern)) {
    return (name) => name.toLowerCase().includes(pattern.toLowerCase());
  }
  const expression = new RegExp(pattern.slice(1, -1));
  return (name) => expression.test(name);
}

class FlameGraph {
  picture = document.documentElement;
  frames = readFrames();
  root = this.frames[0];
  zoomed = this.root;
  current = this.root;
  /** @type {Frame[]} */
  matches = [];
  inverted = this.picture.classList.contains('inverted');

  constructor() {
    const holder = document.createElementNS(this.picture.namespaceURI, 'foreignObject');
    holder.setAttribute('width', '100%');
    holder.setAttribute('height', '42');
    byId('header').append(holder);
    const tools = addHtml(addHtml(holder, 'div', { id: 'tools' }), 'div', {});
    this.found = addHtml(tools, 'span', { id: 'found', role: 'status' });
    this.reset = addHtml(tools, 'button', { id: 'reset', textContent: 'Reset zoom' });
    this.input = addHtml(tools, 'input', {
      id: 'search', type: 'search', placeholder: 'Search: text or /regex/', ariaLabel: 'Search',
    });
    this.listen();
    this.draw();
    this.describe();
    if (!this.inverted) window.scrollTo(0, Number(this.picture.getAttribute('height')));
  }

  listen() {
    const frameOf = new Map(this.frames.map((frame) => [frame.element, frame]));
    /** @param {Event} event */
    const target = (event) =>
      frameOf.get(/** @type {Element} */ (/** @type {Element} */ (event.target).parentNode));
    byId('frames').addEventListener('click', (event) => this.zoom(target(event) ?? this.root));
    byId('frames').addEventListener('mousemove', (event) => this.describe(target(event)));
    byId('frames').addEventListener('mouseleave', () => this.describe());
    this.reset.addEventListener('click', () => this.zoom(this.root));
    this.input.addEventListener('input', () => this.search());
    window.addEventListener('keydown', (event) => this.press(event));
    window.addEventListener('resize', () => this.draw());
    window.addEventListener('scroll', () => this.pinBars());
  }

  /** Keeps the header and the footer in the window. */
  pinBars() {
    const { top, bottom } = this.picture.getBoundingClientRect();
    const rise = Math.min(0, window.innerHeight - bottom);
    byId('header').setAttribute('transform', `translate(0 ${Math.max(0, -top)})`);
    byId('footer').setAttribute('transform', `translate(0 ${rise})`);
  }

  /** @param {Frame} frame */
  isInZoom(frame) {
    return frame.index >= this.zoomed.index && frame.index < this.zoomed.end;
  }

  draw() {
    if (this.picture.classList.contains('fluid')) this.picture.setAttribute('width', '100%');
    const room = Math.max(this.picture.getBoundingClientRect().width, LEAST_WIDTH) - 2 * MARGIN;
    const { zoomed } = this;
    const scale = room / (zoomed.size || 1);
    for (const frame of this.frames) {
      const isBelow = frame.index < zoomed.index && zoomed.index < frame.end;
      frame.element.classList.toggle('below', isBelow);
      if (frame.element.classList.toggle('outside', !isBelow && !this.isInZoom(frame))) continue;
      const x = MARGIN + (isBelow ? 0 : (frame.start - zoomed.start) * scale);
      const width = isBelow ? room : frame.size * scale;
      place(frame, x, width);
    }
    this.reset.hidden = zoomed === this.root;
    this.pinBars();
  }

  /** @param {Frame} [frame] */
  describe(frame = this.current === this.root ? undefined : this.current) {
    byId('name').textContent = frame?.name ?? '';
    byId('details').textContent = frame?.details ?? HINT;
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = frame;
    this.draw();
    this.select(frame);
  }

  /** @param {Frame | undefined} frame */
  select(frame) {
    if (!frame) return;
    if (!this.isInZoom(frame)) {
      this.zoomed = this.zoomed.parent === frame ? frame : this.root;
      this.draw();
    }
    this.current.element.classList.remove('current');
    this.current = frame;
    frame.element.classList.toggle('current', frame !== this.root);
    this.describe();
    const { top, bottom } = frame.element.getBoundingClientRect();
    const hiddenAbove = byId('header').getBoundingClientRect().bottom - top;
    const hiddenBelow = bottom - byId('footer').getBoundingClientRect().top;
    window.scrollBy(0, Math.max(0, hiddenBelow) - Math.max(0, hiddenAbove));
  }

  search() {
    const pattern = this.input.value;
    try {
      const isMatch = matcherFor(pattern);
      this.matches = pattern ? this.frames.slice(1).filter(({ name }) => isMatch(name)) : [];
    } catch {
      this.found.textContent = 'not a regular expression';
      return;
    }
    const matches = new Set(this.matches);
    for (const frame of this.frames) frame.element.classList.toggle('match', matches.has(frame));
    byId('frames').classList.toggle('searching', matches.size > 0);
    // A match that stands on another is counted with it.
    let [size, end] = [0, 0];
    for (const frame of this.matches) {
      if (frame.index >= end) [size, end] = [size + frame.size, frame.end];
    }
    const share = `${((100 * size) / this.root.size).toFixed(1)}% matches`;
    this.found.textContent = pattern && (matches.size > 0 ? share : 'no match');
  }

  /** @param {string} key */
  neighbour(key) {
    const { current } = this;
    if (key === (this.inverted ? 'ArrowUp' : 'ArrowDown')) return current.parent;
    if (key === 'ArrowUp' || key === 'ArrowDown') {
      return this.frames.filter(({ parent }) => parent === current)
        .sort((a, b) => b.size - a.size)[0];
    }
    const row = this.frames.filter((one) => one.depth === current.depth && this.isInZoom(one));
    return row[row.indexOf(current) + (key === 'ArrowLeft' ? -1 : 1)];
  }

  selectNextMatch() {
    this.select(this.matches.find(({ index }) => index > this.current.index) ?? this.matches[0]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, target } = event;
    if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== 'f')) return;
    if (key === 'Escape') {
      if (this.input.value === '') this.zoom(this.root);
      this.input.value = '';
      this.input.blur();
      this.search();
    } else if (target === this.input) {
      if (key !== 'Enter') return;
      this.input.blur();
      this.selectNextMatch();
    } else if (key === '/' || key === 'f') {
      this.input.focus({ preventScroll: true });
      this.input.select();
    } else if (key === 'n') {
      this.selectNextMatch();
    } else if (key === 'Enter' && target !== this.reset) {
      this.zoom(this.current);
    } else if (key.startsWith('Arrow')) {
      this.select(this.neighbour(key));
    } else {
      return;
    }
    event.preventDefault();
  }
}

new FlameGraph();
