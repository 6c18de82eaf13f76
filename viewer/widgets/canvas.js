// A canvas that fills its element, is sharp at any pixel density, and is drawn in CSS pixels.

import { element, oncePerFrame } from '#viewer/widgets/dom.js';

const CANVAS_FONT =
  '11.5px -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Noto Sans", sans-serif';

/**
 * @typedef {object} Canvas
 * @property {HTMLElement} element  give it a size with CSS; in a flex box it takes what is left
 * @property {HTMLCanvasElement} canvas
 * @property {number} width
 * @property {number} height
 * @property {() => void} draw  now
 * @property {() => void} drawSoon  before the next paint
 * @property {(event: MouseEvent) => { x: number, y: number }} pointOf
 */

/**
 * `paint` gets a clear canvas with the font set, and is called too when the size has changed.
 * @param {string} label  what it shows, for those who cannot see it
 * @param {(pen: CanvasRenderingContext2D, width: number, height: number) => void} paint
 * @returns {Canvas}
 */
export function createCanvas(label, paint) {
  const canvas = element('canvas', { role: 'img', 'aria-label': label });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  const made = {
    element: element('div.canvas', {}, canvas),
    canvas,
    width: 0,
    height: 0,
    draw,
    drawSoon: oncePerFrame(draw),
    /** @param {MouseEvent} event */
    pointOf(event) {
      const { left, top } = canvas.getBoundingClientRect();
      return { x: event.clientX - left, y: event.clientY - top };
    },
  };

  function draw() {
    const { clientWidth: width, clientHeight: height } = made.element;
    if (width === 0 || height === 0) return;
    Object.assign(made, { width, height });
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    pen.save();
    pen.scale(across / width, down / height);
    pen.clearRect(0, 0, width, height);
    pen.font = CANVAS_FONT;
    pen.textBaseline = 'middle';
    paint(pen, width, height);
    pen.restore();
  }

  function followDensity() {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', () => {
      draw();
      followDensity();
    }, { once: true });
  }

  new ResizeObserver(draw).observe(made.element);
  followDensity();
  return made;
}

/**
 * `text`, or as much of its start as fits with an ellipsis, or '' if that would say nothing.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
export function fitText(pen, text, width) {
  const whole = pen.measureText(text).width;
  if (whole <= width) return text;
  for (let length = Math.floor((text.length * width) / whole); length >= 2; length--) {
    const start = `${text.slice(0, length)}…`;
    if (pen.measureText(start).width <= width) return start;
  }
  return '';
}
