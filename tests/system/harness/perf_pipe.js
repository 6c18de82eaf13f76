// A hand-made perf.data in its pipe form, and a jitdump to go with it. All is of one process.
'use strict';

const PID = 5_000_000; // higher than any real one
const SAMPLE_IP_TID_TIME = 7;
const SAMPLE_ID_ALL = 1 << 18;
const USER_MODE = 2;
const BY_FILTER = 1 << 15;

// Little-endian, from pairs of a size and a value.
function numbers(...pairs) {
  return Buffer.concat(
    pairs.map(([size, value]) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes.subarray(0, size);
    }),
  );
}

const u32 = (...values) => numbers(...values.map((value) => [4, value]));
const u64 = (...values) => numbers(...values.map((value) => [8, value]));
const padded = (text) => Buffer.from(text.padEnd((text.length & ~7) + 8, '\0'));

function record(type, ...parts) {
  const body = Buffer.concat(parts);
  return Buffer.concat([numbers([4, type], [2, USER_MODE], [2, 8 + body.length]), body]);
}

const stamped = (type, time, ...parts) => record(type, ...parts, u32(PID, PID), u64(time));

function withFlags(flags, bytes) {
  bytes.writeUInt16LE(flags, 4);
  return bytes;
}

const perfPipe = {
  PID,
  // One event, cpu-clock, and then the records.
  of: (...records) =>
    Buffer.concat([
      Buffer.from('PERFILE2'),
      u64(16),
      record(64, u32(1, 64), u64(0, 1000, SAMPLE_IP_TID_TIME, 0, SAMPLE_ID_ALL, 0, 0)),
      ...records,
    ]),
  mapping: (time, start, size, file) =>
    stamped(1, time, u32(PID, PID), u64(start, size, 0), padded(file)),
  lost: (time, count) => stamped(2, time, u64(0, count)),
  filtered: (count) => withFlags(BY_FILTER, stamped(13, 0, u64(count))),
  buildId: (id, file) => record(67, u32(0), Buffer.concat([id], 24), padded(file)),
  sample: (time, address) => record(9, u64(address), u32(PID, PID), u64(time)),
  endOfRound: () => record(68),
  tickRate: (shift, multiplier, zero) => record(79, u64(shift, multiplier, zero)),

  // Stamped with the processor's ticks. Each load is [ticks, address, name], of 16 bytes.
  jitdump: (...loads) =>
    Buffer.concat([
      u32(0x4a695444, 1, 40, 62, 0, PID),
      u64(0, 1),
      ...loads.flatMap(([ticks, address, name], index) => [
        u32(0, 56 + name.length + 1 + 16),
        u64(ticks),
        u32(PID, PID),
        u64(address, address, 16, index),
        Buffer.from(`${name}\0`),
        Buffer.alloc(16),
      ]),
    ]),
};

module.exports = { perfPipe };
