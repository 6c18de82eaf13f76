// What inlining.js has V8 inline from another script.
'use strict';

// Each product waits for the last, so every inlined copy is as fast, however it is laid out.
function shared(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (((value * 9973 + i) & 4095) * 9967) & 4095; // the loop
  return value;
}

function litter(bin) {
  bin.last = { bin }; // the allocation
}

// V8 infers the name of the first, and has none for the second.
const helpers = {};
helpers.inferred = function (steps) {
  return shared(steps) + 1; // the call in inferred
};
const nameless = (() => (steps) => shared(steps) + 2)();

module.exports = { inferred: helpers.inferred, litter, nameless, shared };
