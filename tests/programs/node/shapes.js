// shapes.js [SECONDS]: a function of each shape and tier calls the next, and the last one works,
// as do a worker, a regular expression and WebAssembly. Needs --allow-natives-syntax.
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');
const { Worker, isMainThread } = require('node:worker_threads');

// (func (export "f") (param i32) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
const WASM = '0061736d0100000001050160017f000302010007050101660000'
  + '0a10010e000340200041016b22000d000b0b';
const compiled = new WebAssembly.Module(Buffer.from(WASM, 'hex'));
const countDown = new WebAssembly.Instance(compiled).exports.f;
const subject = 'ab'.repeat(100);
const end = Number(process.argv[2] ?? Infinity) * 1e6;

function spin() {
  let value = 1;
  for (let i = 0; i < 10000; i++) value = (value * 31 + i) % 1000003;
  return value;
}

function work() {
  // V8 makes the line tables of bytecode only when a stack trace needs them.
  Error.stackTraceLimit = Infinity;
  globalThis.trace = new Error().stack;
  if (isMainThread) new Worker(__filename, { argv: process.argv.slice(2) });
  else fs.writeSync(1, 'ready\n');
  while (process.cpuUsage().user < end) {
    spin();
    /(a|b)+c/.test(subject);
    countDown(200000);
  }
}

function optimised(next) {
  const one = Math.sign(next.length + 1);
  return next() + one; // the optimised call
}

function baseline() {
  const next = work;
  return optimised(next) + 1; // the baseline call
}

function interpreted() {
  const result = [];
  result.push(baseline()); // the interpreted call
}

const many = Array.from({ length: 80 }, (_, index) => `v${index}`);
const crowded = vm.runInThisContext(
  `// \u20ac\r\n\u2028(function crowded(next) { let ${many}; next(() => [${many}]); })`,
  { filename: '/a script.js', lineOffset: 100 });

const holder = {};
holder.inferred = function () {
  crowded(interpreted);
};

class Shape {
  field = Shape.größe;

  static get größe() {
    return Shape.函数().next();
  }

  static *函数() {
    yield [1].map(() => holder.inferred());
  }
}

function inWorker() {
  work();
}

const askV8 = (name, target) => vm.runInThisContext(`(f) => %${name}(f)`)(target);

for (const each of [work, spin]) askV8('NeverOptimizeFunction', each);
askV8('PrepareFunctionForOptimization', optimised);
optimised(() => 1);
optimised(() => 2);
askV8('OptimizeFunctionOnNextCall', optimised);
askV8('CompileBaseline', baseline);
if (isMainThread) new Shape();
else inWorker();
