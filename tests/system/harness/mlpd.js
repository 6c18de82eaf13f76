// Writes logs as Mono's log profiler does, for the orders and reuses that no run gives on demand.
'use strict';

function leb(value, isSigned) {
  const bytes = [];
  for (let rest = BigInt(value); ; ) {
    const byte = Number(rest & 0x7fn);
    rest >>= 7n;
    if (rest === (isSigned && byte & 0x40 ? -1n : 0n)) return [...bytes, byte];
    bytes.push(byte | 0x80);
  }
}

const unsigned = (value) => leb(BigInt.asUintN(64, BigInt(value)), false);
const signed = (value) => leb(value, true);
const text = (value) => [...Buffer.from(value), 0];
const fixed = (size, value) =>
  Array.from({ length: size }, (_, i) => Number((BigInt(value) >> BigInt(8 * i)) & 0xffn));

// Each gives an event's first byte and its data. `method` encodes a method's pointer.
const EVENTS = {
  image: (_, pointer, name) => [0x22, 2, signed(pointer), text(name), text('')],
  imageEnd: (_, pointer) => [0x42, 2, signed(pointer), text('')],
  class: (_, pointer, image, name) => [0x22, 1, signed(pointer), signed(image), text(name)],
  vtable: (_, pointer, domain, type) => [0x22, 7, [pointer, domain, type].map(signed)],
  domainEnd: (_, number) => [0x42, 4, signed(number)],
  threadName: (_, thread, name) => [0x02, 5, signed(thread), text(name)],
  threadEnd: (_, thread) => [0x42, 5, signed(thread)],
  method: (method, pointer, name) => [0x43, method(pointer), 0, 0, text(name)],
  enter: (method, pointer) => [0x23, method(pointer)],
  leave: (method, pointer) => [0x13, method(pointer)],
  alloc: (method, vtable, object, stack) =>
    stack
      ? [0x10, signed(vtable), signed(object), 16, stack.length, stack.map(method)]
      : [0x00, signed(vtable), signed(object), 16],
  throw: (_, object) => [0x04, signed(object)],
  move: (_, from, to) => [0x31, 2, signed(from), signed(to)],
  worldStopped: () => [0x0a, 1],
  symbol: (_, address, name) => [0x17, signed(address), 0, text(name)],
  sample: (method, thread, address, stack) => [
    [0x07, signed(thread), 1, signed(address)],
    [stack.length, [...stack].reverse().map(method)],
  ],
};

function buffer([thread, ...events]) {
  let lastTime = 0;
  let lastMethod = 0;
  const method = (pointer) => signed(-lastMethod + (lastMethod = pointer));
  const bytes = events.flatMap(([time, kind, ...fields]) => {
    const [tag, ...data] = EVENTS[kind](method, ...fields).flat(Infinity);
    return [tag, ...unsigned(-lastTime + (lastTime = time)), ...data];
  });
  const bases = [0, 0, 0, thread, 0].map((base) => fixed(8, base));
  return [fixed(4, 0x4d504c01), fixed(4, bytes.length), bases, bytes];
}

// A buffer is [thread, ...events], and an event is [time, kind, ...fields].
function monoLog(options, buffers) {
  const texts = [`log:${options}`, 'x86-64', 'linux'].map(text);
  const header = [fixed(4, 0x4d505a01), [3, 0, 17, 8], fixed(24, 0), fixed(4, 77), fixed(2, 0)];
  const rest = [texts.map((bytes) => [fixed(4, bytes.length), bytes]), buffers.map(buffer)];
  return Buffer.from([header, rest].flat(Infinity));
}

module.exports = { monoLog };
