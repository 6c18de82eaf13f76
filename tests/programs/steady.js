// Works and allocates for ever. Prints a round's sum 50 times a second, and whenever it changes.
'use strict';

const fs = require('node:fs');

function steadyRound() {
  const items = [];
  for (let i = 0; i < 2000; i++) items.push({ text: String((i * i) % 1009) });
  let sum = 0;
  for (const { text } of items) sum += Number(text);
  return sum;
}

for (let last = 0, due = 0; ; ) {
  const sum = steadyRound();
  if (sum === last && performance.now() < due) continue;
  fs.writeSync(1, `sum ${sum}\n`);
  last = sum;
  due = performance.now() + 20;
}
