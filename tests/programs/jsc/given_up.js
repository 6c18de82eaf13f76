// given_up.js: optimised code gives up within a call that it inlined, and the callee then works.
/* global noInline */

function work(steps) {
  let value = 1;
  for (let i = 0; i < steps; i++) value = (Math.imul(value, 31) + i) | 0;
  return value;
}

function inlined(steps) {
  return steps === 0 ? 0 : work(steps) + 1;
}

function spreader(all) {
  return inlined(...all) + 1;
}

function main() {
  for (let round = 0; round < 2e4; round++) spreader([0]);
  spreader([1e8]);
}

for (const each of [work, spreader]) noInline(each);
main();
