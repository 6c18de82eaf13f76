// waits.js futex|loop MILLISECONDS SECONDS: half of the time is `working`. The other half is in
// `waiting`, or in the event loop. It starts when its input ends.
'use strict';

const [kind, least, seconds] = process.argv.slice(2);
const cell = new Int32Array(new SharedArrayBuffer(4));

function waiting(milliseconds) {
  Atomics.wait(cell, 0, 0, milliseconds);
}

function working(end) {
  let value = 1;
  while (performance.now() < end) {
    for (let step = 0; step < 2000; step++) value = (value * 5 + 1) & 1023;
  }
  return value;
}

async function main() {
  const start = performance.now();
  let waited = 0;
  for (let before = start; before < start + 1000 * seconds; before = performance.now()) {
    const length = least * (1 + Math.random());
    if (kind === 'futex') waiting(length);
    else await new Promise((resolve) => setTimeout(resolve, length));
    waited += performance.now() - before;
    working(start + 2 * waited);
  }
}

require('node:fs').readFileSync(0);
main();
