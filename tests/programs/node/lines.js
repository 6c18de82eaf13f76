// All the time goes to one line of `outer`, which calls a function that V8 likes to inline.
'use strict';

const repeat = require('./repeat');

function inner(value) {
  for (let i = 0; i < 200; i++) value = (value * 31 + i) % 1000003; // the inner line
  return value;
}

function outer() {
  let value = 1;
  for (let i = 0; i < 100; i++) value = inner(value); // the outer line
  return value;
}

repeat(0.6, outer);
