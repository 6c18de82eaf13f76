// Reads a part as it arrives.

/**
 * @param {ReadableStream<Uint8Array>} stream
 * @param {number} size  of all its bytes
 * @param {(done: number, total: number) => void} [progress]
 */
export async function readWhole(stream, size, progress) {
  const bytes = new Uint8Array(size);
  const reader = stream.getReader();
  for (let done = 0; ;) {
    const { value } = await reader.read();
    if (!value) return bytes.buffer;
    bytes.set(value, done);
    done += value.length;
    progress?.(done, size);
  }
}
