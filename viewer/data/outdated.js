/** The server has moved on to a newer profile, which the page is about to load and show. */
export class Outdated extends Error {}
