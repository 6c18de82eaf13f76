// The way to `jitsight view`. Every request carries the token that the page's own URL has.

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
function request(path, options) {
  const token = new URLSearchParams(location.search).get('token') ?? '';
  return fetch(path, { ...options, headers: { 'Jitsight-Token': token } });
}

/** @type {import('#viewer/types.js').Source} */
export const serverSource = {
  async part(name) {
    const response = await request(`/parts/${name}`);
    return response.ok ? response.arrayBuffer() : null;
  },
};
