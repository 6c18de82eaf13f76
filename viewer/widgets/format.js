// Numbers and names as people read them, the same in every locale.

const COUNTS = new Intl.NumberFormat('en-GB', { maximumFractionDigits: 0 });
const TIME_UNITS = ['ns', 'µs', 'ms', 's'];
const SIZE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
const UNPRINTABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/**
 * 1,234,567
 * @param {number} count
 */
export function formatCount(count) {
  return COUNTS.format(count);
}

/**
 * 12.3%. What is not nothing or everything never looks like it.
 * @param {number} part
 * @param {number} whole
 */
export function formatPercent(part, whole) {
  const text = (whole > 0 ? (100 * part) / whole : 0).toFixed(1);
  if (text === '0.0' && part > 0) return '<0.1%';
  return text === '100.0' && part < whole ? '>99.9%' : `${text}%`;
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function formatScaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/**
 * 1.25 s, 830 µs
 * @param {number} nanoseconds
 */
export function formatTime(nanoseconds) {
  return formatScaled(nanoseconds, 1000, TIME_UNITS);
}

/**
 * 1.50 MiB
 * @param {number} bytes
 */
export function formatSize(bytes) {
  return formatScaled(bytes, 1024, SIZE_UNITS);
}

/**
 * A time, a size or a count, by its unit.
 * @param {number} amount
 * @param {string} unit
 */
export function formatAmount(amount, unit) {
  if (unit === 'ns' || unit === 'nanoseconds') return formatTime(amount);
  return unit === 'bytes' ? formatSize(amount) : formatCount(amount);
}

/**
 * 1 sample, 2 samples
 * @param {number} count
 * @param {string} noun
 */
export function formatCounted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * With `?` for control characters, and for those that would reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(UNPRINTABLE, '?');
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
