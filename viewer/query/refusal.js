const MOST_OFFERED = 12;

/** A query that cannot be answered. It never leaves this folder: see `View.message`. */
export class Refusal extends Error {
  /**
   * @param {string} cause
   * @param {string} fix
   */
  constructor(cause, fix) {
    super(cause);
    this.fix = fix;
  }
}

/**
 * What there is to choose from, as a fix.
 * @param {string[]} names
 */
export function offer(names) {
  const all = [...new Set(names)];
  const more = all.length > MOST_OFFERED ? ` and ${all.length - MOST_OFFERED} more` : '';
  return `The profile has ${all.slice(0, MOST_OFFERED).join(', ') || 'none'}${more}.`;
}
