// The theme's colours, for canvases. They are defined once, as the variables of base.css.

import { TIER_NAMES } from '#viewer/data/profile.js';
import { element } from '#viewer/widgets/dom.js';

/** By enum tier. */
const TIER_VARIABLES = TIER_NAMES.map((name) => `tier-${name}`);

const DARK_INK = '#14171c';
const LIGHT_INK = '#ffffff';
const LEAST_LUMINANCE_FOR_DARK_INK = 0.19;

/** @type {Map<string, string>} */
const known = new Map();

/**
 * `themeColour('accent')` is the present value of `--accent`.
 * @param {string} name
 */
export function themeColour(name) {
  const root = document.documentElement;
  const key = `${root.dataset.theme} ${name}`;
  let colour = known.get(key);
  if (!colour) known.set(key, colour = getComputedStyle(root).getPropertyValue(`--${name}`).trim());
  return colour;
}

/** @param {number | string} tier  its number or its name */
function tierVariable(tier) {
  const name = typeof tier === 'number' ? TIER_VARIABLES[tier] : `tier-${tier}`;
  return TIER_VARIABLES.includes(name) ? name : TIER_VARIABLES[0];
}

/**
 * As '#rrggbb'.
 * @param {number | string} tier  its number or its name
 */
export function tierColour(tier) {
  return themeColour(tierVariable(tier));
}

/**
 * A small square of a tier's colour, which follows the theme.
 * @param {number | string} tier  its number or its name
 */
export function tierSwatch(tier) {
  const swatch = element('span.swatch');
  swatch.style.background = `var(--${tierVariable(tier)})`;
  return swatch;
}

/** @param {string} colour  '#rrggbb' */
function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * The colour of text that can be read on this one.
 * @param {string} background  '#rrggbb'
 */
export function inkOn(background) {
  const [red, green, blue] = channels(background).map((value) => (value / 255) ** 2.2);
  const luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  return luminance >= LEAST_LUMINANCE_FOR_DARK_INK ? DARK_INK : LIGHT_INK;
}

/**
 * @param {string} from  '#rrggbb', as are `to` and the result
 * @param {string} to
 * @param {number} share  of `to`, from 0 to 1
 */
export function mixColours(from, to, share) {
  const target = channels(to);
  const mixed = channels(from).map((value, i) => Math.round(value + (target[i] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, '0')).join('')}`;
}
