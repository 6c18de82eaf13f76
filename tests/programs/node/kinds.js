// kinds.js KIND: keeps one kind of code busy.
'use strict';

const { execFileSync } = require('node:child_process');
const { Worker, isMainThread } = require('node:worker_threads');
const repeat = require('./repeat');

function section(id, ...bytes) {
  return [id, bytes.length, ...bytes];
}

function text(name) {
  return [name.length, ...Buffer.from(name)];
}

// (func $countDown (export "run") (param i32)
//   (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) 1)))))
const COUNT_DOWN = [0, 0x03, 0x40, 0x20, 0, 0x41, 1, 0x6b, 0x22, 0, 0x0d, 0, 0x0b, 0x0b];
const MODULE = new Uint8Array([
  0, ...Buffer.from('asm'), 1, 0, 0, 0,
  ...section(1, 1, 0x60, 1, 0x7f, 0),
  ...section(3, 1, 0),
  ...section(7, 1, ...text('run'), 0, 0),
  ...section(10, 1, COUNT_DOWN.length, ...COUNT_DOWN),
  ...section(0, ...text('name'), ...section(1, 1, 0, ...text('countDown'))),
]);

function spin() {
  let value = 1;
  for (let i = 0; i < 1e6; i++) value = (value * 31 + i) % 1000003;
  return value;
}

const kinds = {
  plain: () => repeat(0.4, spin),
  pid() {
    console.log(process.pid);
    kinds.plain();
  },
  worker: () => new Worker(__filename),
  child: () => execFileSync(process.execPath, [__filename, 'plain']),
  wasm() {
    const { run } = new WebAssembly.Instance(new WebAssembly.Module(MODULE)).exports;
    repeat(0.4, () => run(1e6));
  },
  regexp() {
    const subject = 'ab'.repeat(500);
    repeat(0.4, () => /(a|b)+c/.test(subject));
  },
  garbage: () => repeat(0.8, globalThis.gc),
};

kinds[isMainThread ? process.argv[2] : 'plain']();
