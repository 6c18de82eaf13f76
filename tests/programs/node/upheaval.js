// Makes, runs and drops functions that differ only in their names, while the collector moves and
// frees them. Generation N is `outer_N` > `middle_N` > `inner_N` in `made_N.js`, and only lane
// N % 7 calls it. Needs --expose-gc and --allow-natives-syntax; runs until it is ended.
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

const lanes = {
  lane0: (outer) => outer() + 1,
  lane1: (outer) => outer() + 1,
  lane2: (outer) => outer() + 1,
  lane3: (outer) => outer() + 1,
  lane4: (outer) => outer() + 1,
  lane5: (outer) => outer() + 1,
  lane6: (outer) => outer() + 1,
};
const TIERS = [
  () => '',
  (name) => `%CompileBaseline(${name});`,
  (name) => `%PrepareFunctionForOptimization(${name}); ${name}(1);
    %OptimizeFunctionOnNextCall(${name});`,
];

function source(n) {
  const tier = (step) => TIERS[Math.floor(n / step) % TIERS.length];
  return `(() => {
    function inner_${n}(count) {
      for (let i = 0; i < count; i++) globalThis.litter = [i, () => i];
      return count;
    }
    function middle_${n}(count) { return inner_${n}(count) + 1; }
    ${tier(1)(`inner_${n}`)} ${tier(3)(`middle_${n}`)}
    return () => function outer_${n}() { return middle_${n}(4000) + 1; };
  })()`;
}

fs.writeSync(1, 'ready\n');
for (let n = 0; ; n++) {
  const makeOuter = vm.runInThisContext(source(n), `made_${n}.js`);
  for (let round = 0; round < 16; round++) lanes[`lane${n % 7}`](makeOuter());
  if (n % 2) globalThis.gc();
}
