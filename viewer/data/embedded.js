// The parts inside an exported page: see src/output/viewer/page.c.
import { readWhole } from '#viewer/data/streams.js';

/** Of base64, so a multiple of 4. */
const CHUNK_LETTERS = 1 << 20;

/** Whether the page came from `jitsight view`, and so holds no parts. */
export function isServed() {
  return document.documentElement.hasAttribute('data-served');
}

/** @param {string} letters */
function fromBase64(letters) {
  const native = /** @type {{fromBase64?: (text: string) => Uint8Array}} */ (Uint8Array);
  if (native.fromBase64) return native.fromBase64(letters);
  const text = atob(letters);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {string} letters */
function unpack(letters) {
  let offset = 0;
  return new ReadableStream({
    pull(controller) {
      controller.enqueue(fromBase64(letters.slice(offset, offset += CHUNK_LETTERS)));
      if (offset >= letters.length) controller.close();
    },
  }).pipeThrough(new DecompressionStream('gzip'));
}

/** @type {import('#viewer/types.js').Source} */
export const embeddedSource = {
  async part(name, progress) {
    const holder = document.getElementById(`part:${name}`);
    if (!holder) return null;
    return readWhole(unpack(holder.textContent ?? ''), Number(holder.dataset.size), progress);
  },
};
