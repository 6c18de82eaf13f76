// known_split.js SECONDS: three callers take 50, 30 and 20 percent of the time of one callee.
'use strict';

const LEAST_UNIT = 10000;

function shared(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (Math.imul(value, 1664525) + 1013904223) | 0;
  return value & 0xffff;
}

function idle() {
  return 0;
}

function caller50(callee, unit) {
  return callee(5 * unit) + 1;
}

function caller30(callee, unit) {
  return callee(3 * unit) + 1;
}

function caller20(callee, unit) {
  return callee(2 * unit) + 1;
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

function main(seconds) {
  let seed = 1;
  let sum = 0;
  for (const end = cpuSeconds() + seconds; cpuSeconds() < end;) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    const unit = LEAST_UNIT + ((seed >>> 8) % LEAST_UNIT);
    // V8 does not inline at a call that has seen several functions.
    for (const callee of [shared, idle]) {
      for (const caller of [caller50, caller30, caller20]) sum += caller(callee, unit);
    }
  }
  return sum;
}

main(Number(process.argv[2] ?? 1));
