// Small files that unpack to absurd sizes. A part is a Buffer, or [BYTE, COUNT] for a run.
'use strict';

const ZSTD_START = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]);
const ZSTD_BLOCK_BYTES = 1 << 17;
// A part for zstdFrame: one compressed block, which fills itself with the 8 bytes before it.
const REPEAT_8_BYTES = Buffer.from('000154000334fdff0b', 'hex');
const CHUNK_SYNC = 0x43534af7;
const [PRIME_1, PRIME_2, PRIME_3, PRIME_4, PRIME_5] = [
  2654435761, 2246822519, 3266489917, 668265263, 374761393,
];

function xxh32(bytes) {
  const mix = (sum, value, factor, bits, prime) => {
    const mixed = sum + Math.imul(value, factor);
    return Math.imul((mixed << bits) | (mixed >>> (32 - bits)), prime);
  };
  let lanes = [PRIME_1 + PRIME_2, PRIME_2, 0, -PRIME_1];
  let at = 0;
  for (; at + 16 <= bytes.length; at += 16) {
    lanes = lanes.map((lane, i) => mix(lane, bytes.readInt32LE(at + 4 * i), PRIME_2, 13, PRIME_1));
  }
  const joined = [1, 7, 12, 18].reduce((sum, bits, i) => sum + mix(lanes[i], 0, 0, bits, 1), 0);
  let hash = (at ? joined : PRIME_5) + bytes.length;
  for (; at + 4 <= bytes.length; at += 4) {
    hash = mix(hash, bytes.readInt32LE(at), PRIME_3, 17, PRIME_4);
  }
  for (; at < bytes.length; at++) hash = mix(hash, bytes[at], PRIME_5, 11, PRIME_1);
  hash = Math.imul(hash ^ (hash >>> 15), PRIME_2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME_3);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function u32(...numbers) {
  return Buffer.from(Uint32Array.from(numbers).buffer);
}

function varint(number) {
  const rest = Math.floor(number / 128);
  return Buffer.from(rest ? [128 + (number % 128), ...varint(rest)] : [number]);
}

function sizeOf(parts) {
  return parts.reduce((sum, part) => sum + (Array.isArray(part) ? part[1] : part.length), 0);
}

function zstdFrame(parts) {
  const block = (size, flags, bytes) => [u32((size << 3) | flags).subarray(0, 3), bytes];
  const blocks = parts.flatMap((part) => {
    if (part === REPEAT_8_BYTES) return block(part.length, 4, part);
    if (!Array.isArray(part)) return block(part.length, 0, part);
    const [byte, count] = part;
    return Array.from({ length: Math.ceil(count / ZSTD_BLOCK_BYTES) }, (_, i) =>
      block(Math.min(ZSTD_BLOCK_BYTES, count - i * ZSTD_BLOCK_BYTES), 2, Buffer.from([byte])),
    ).flat();
  });
  return Buffer.concat([ZSTD_START, ...blocks, ...block(0, 1, Buffer.alloc(0))]);
}

// The parts of a batch of `count` records of one type. `columns` has the parts of each by number.
function batch(type, count, columns = {}) {
  const rest = Object.entries(columns).flatMap(([number, parts]) => [
    Buffer.from([type, Number(number)]),
    varint(sizeOf(parts)),
    ...parts,
  ]);
  return [varint(count), [type, count], ...rest, Buffer.alloc(1)];
}

// A recording of `copies` chunks, each of which unpacks to these parts.
function recordingOf(parts, copies) {
  const body = zstdFrame(parts);
  const header = u32(CHUNK_SYNC, body.length, sizeOf(parts), 0, xxh32(body));
  const chunk = Buffer.concat([header, u32(xxh32(header)), body]);
  return Buffer.concat([Buffer.from('JITSIGHT'), u32(1), ...Array(copies).fill(chunk)]);
}

module.exports = { REPEAT_8_BYTES, batch, recordingOf, u32, varint, zstdFrame };
