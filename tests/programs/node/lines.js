// All the time goes to one line of `outer`, which calls a function that V8 likes to inline.
// `outer` is called once, so it is never inlined itself.
'use strict';

function inner(value) {
  for (let i = 0; i < 200; i++) value = (value * 31 + i) % 1000003; // the inner line
  return value;
}

function outer() {
  const start = process.cpuUsage();
  let value = 1;
  while (process.cpuUsage(start).user < 700_000) {
    for (let i = 0; i < 500; i++) value = inner(value); // the outer line
  }
  return value;
}

outer();
