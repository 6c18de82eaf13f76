// The strip above every view: an axis, a track for each thread, and lanes of markers and counters.
// It shows all threads and all time, so that there is something to choose from.

import { mergeTimes } from '#viewer/query/choice.js';
import { runsOf } from '#viewer/query/runs.js';
import { setOptions } from '#viewer/views/panel_parts.js';
import { TimeWindow } from '#viewer/views/time_window.js';
import { Lanes } from '#viewer/views/timeline_lanes.js';
import { TimeSelection } from '#viewer/views/timeline_range.js';
import { ThreadTracks } from '#viewer/views/timeline_threads.js';
import { createCanvas } from '#viewer/widgets/canvas.js';
import { element } from '#viewer/widgets/dom.js';
import { hideTooltip } from '#viewer/widgets/tooltip.js';

/**
 * @import { Context, Panel } from '#viewer/types.js'
 * @typedef {(pen: CanvasRenderingContext2D, height: number) => void} Painter
 * @typedef {{under: Painter, over: Painter}} Backdrop  what is drawn across the rows of a list
 */

const SIZE = 'timeline.size';
const SCROLL_BAR_PIXELS = 12;
const LEAST_DRAG_PIXELS = 4;

/**
 * All the time that the view's profile has, of which an export may hold a part.
 * @param {import('#viewer/query/view.js').View} view
 * @returns {[number, number]}
 */
export function wholeTime(view) {
  const held = mergeTimes(view.profile.limits?.times ?? []);
  const recorded = Math.max(view.profile.duration, runsOf(view).end);
  const end = Math.min(held[held.length - 1][1], recorded);
  return [Math.min(held[0][0], end - 1), end];
}

class Timeline {
  #context;
  #window;
  #selection;
  #threads;
  #lanes;
  #axis;
  #corner;
  #buttons;
  #body;
  /** @type {{x: number, isInPlot: boolean} | null} while the button is down */
  #press = null;

  /**
   * @param {HTMLElement} root
   * @param {Context} context
   */
  constructor(root, context) {
    this.#context = context;
    const timeWindow = this.#window = new TimeWindow(context, 'timeline.zoom');
    const selection = this.#selection = new TimeSelection(context, timeWindow);
    /** @type {Backdrop} */
    const backdrop = {
      under: (pen, height) => {
        this.#measure();
        timeWindow.paintGrid(pen, height);
      },
      over: (pen, height) => selection.paintVeil(pen, height),
    };
    this.#threads = new ThreadTracks(context, timeWindow, backdrop);
    this.#lanes = new Lanes(context, timeWindow, backdrop);
    this.#axis = createCanvas('Time', (pen, _, height) => {
      this.#measure();
      timeWindow.paintAxis(pen, height);
      selection.paintBadges(pen, height);
    });
    this.#buttons = this.#createButtons();
    this.#corner = element('div.corner', {}, ...Object.values(this.#buttons));
    this.#body = element('div.timeline', {
      onpointerdown: (event) => this.#onPress(event),
      onpointermove: (event) => this.#onMove(event),
      onpointerup: (event) => this.#onRelease(event),
      onpointercancel: () => this.#letGo(false),
      onpointerleave: hideTooltip,
      onwheel: (event) => {
        hideTooltip();
        timeWindow.onWheel(event, this.#axis.pointOf(event).x);
      },
      onkeydown: (event) => this.#onKey(event),
    }, element('div.axis', {}, this.#axis.element, this.#corner),
    this.#threads.list.element, this.#lanes.list.element);
    root.append(this.#body);
  }

  #createButtons() {
    /** @type {(text: string, title: string, onclick: () => void) => HTMLButtonElement} */
    const button = (text, title, onclick) => element('button.quiet', { title, onclick }, text);
    return {
      size: button('Taller', 'Show more tracks at once', () =>
        setOptions(this.#context, { [SIZE]: this.#context.state.options[SIZE] ? '' : 'tall' })),
      zoomIn: button('Zoom in', 'Zoom to the selected time (z)', () => this.#zoomIn()),
      zoomOut: button('Zoom out', 'Show all the time (Escape)', () => this.#window.reset()),
    };
  }

  #measure() {
    this.#window.left = this.#corner.offsetWidth;
    const room = this.#body.clientWidth - this.#window.left - SCROLL_BAR_PIXELS;
    this.#window.width = Math.max(1, room);
  }

  update() {
    const isTall = Boolean(this.#context.state.options[SIZE]);
    this.#window.bounds = wholeTime(this.#context.view);
    this.#body.classList.toggle('tall', isTall);
    const { hull } = this.#selection;
    this.#buttons.size.setAttribute('aria-pressed', `${isTall}`);
    this.#buttons.zoomIn.disabled = !hull || `${hull}` === `${this.#window.range}`;
    this.#buttons.zoomOut.disabled = !this.#window.isZoomed;
    this.#threads.update();
    this.#lanes.update();
    this.#axis.draw();
  }

  #draw() {
    for (const part of [this.#axis, this.#threads.list, this.#lanes.list]) part.draw();
  }

  #zoomIn() {
    const { hull } = this.#selection;
    if (hull) this.#window.show(hull);
  }

  /** @param {PointerEvent} event */
  #onPress(event) {
    const { x } = this.#axis.pointOf(event);
    const { left, width } = this.#window;
    const isOnButton = event.target instanceof Node && this.#corner.contains(event.target);
    if (event.button !== 0 || isOnButton || x > left + width) return;
    this.#press = { x, isInPlot: x >= left };
    this.#body.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    const { x } = this.#axis.pointOf(event);
    const press = this.#press;
    const selection = this.#selection;
    if (press?.isInPlot && !selection.isDragged && Math.abs(x - press.x) >= LEAST_DRAG_PIXELS) {
      selection.startDrag(press.x, event.shiftKey);
    }
    const isAtEdge = x >= this.#window.left && selection.gripAt(x) !== undefined;
    this.#body.classList.toggle('at-edge', selection.isDragged || isAtEdge);
    const [track, lane] = [this.#threads, this.#lanes].map(({ list }) => list.indexAt(event));
    if (selection.isDragged) {
      selection.dragTo(x);
      hideTooltip();
      this.#draw();
    } else if (track >= 0) {
      this.#threads.describe(event, track, x);
    } else if (lane >= 0) {
      this.#lanes.describe(event, lane, x);
    } else {
      hideTooltip();
    }
  }

  /** @param {PointerEvent} event */
  #onRelease(event) {
    const press = this.#press;
    const isClick = press && !this.#selection.isDragged;
    this.#letGo(true);
    if (!press) return;
    this.#threads.list.scroller.focus({ preventScroll: true });
    if (!isClick) return;
    const [track, lane] = [this.#threads, this.#lanes].map(({ list }) => list.indexAt(event));
    if (track >= 0) this.#threads.choose(track, event.ctrlKey || event.metaKey || event.shiftKey);
    else if (lane >= 0) this.#lanes.choose(lane, press.x);
    else this.#context.select({ times: [] });
  }

  /** @param {boolean} isKept */
  #letGo(isKept) {
    this.#selection.endDrag(isKept);
    this.#press = null;
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    const isOnButton = event.target instanceof HTMLButtonElement;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { hull } = this.#selection;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (direction) this.#selection.nudge(direction, event.shiftKey);
    else if (key === 'z') this.#zoomIn();
    else if (key === 'Escape') this.#escape();
    else if (!this.#window.onKey(key, hull && (hull[0] + hull[1]) / 2) &&
      (isOnButton || !this.#threads.onKey(key))) return;
    event.preventDefault();
  }

  #escape() {
    if (this.#press) this.#letGo(false);
    else if (this.#window.isZoomed) this.#window.reset();
    else this.#context.select({ times: [] });
  }
}

/** @type {Panel} */
export const timelinePanel = {
  id: 'timeline',
  title: 'Timeline',
  isOffered: ({ isTimeless, duration, samples, markers, readings }) =>
    !isTimeless && duration > 0 && samples.count + markers.count + readings.count > 0,
  keys: [
    ['Drag', 'Select a time; with Shift, one more'],
    ['← →', 'Move the selected time; with Shift, its end'],
    ['↑ ↓', 'To another thread'],
    ['Enter', 'Choose the thread alone; Space adds it'],
    ['z', 'Zoom to the selected time'],
    ['+ -', 'Zoom, as Ctrl and the wheel do'],
    ['Escape', 'Zoom out, and then select all time'],
  ],
  create(root, context) {
    const timeline = new Timeline(root, context);
    return () => timeline.update();
  },
};
