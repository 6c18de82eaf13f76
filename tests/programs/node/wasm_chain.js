// wasm_chain.js SECONDS: each WebAssembly function only calls the next, so that most samples fall
// into prologues and the jumps between them. The last calls JavaScript.
'use strict';

const repeat = require('./repeat');

const LINKS = [1, 2, 3, 4, 5];
const [TYPES, IMPORTS, FUNCTIONS, EXPORTS, BODIES, CUSTOM] = [1, 2, 3, 7, 10, 0];
const [CALL, END, FUNCTION_NAMES] = [0x10, 0x0b, 1];

const sized = (...bytes) => [bytes.length, ...bytes];
const text = (name) => sized(...Buffer.from(name));
const list = (item) => [LINKS.length, ...LINKS.flatMap(item)];

// Function 0 is the import.
const MODULE = new Uint8Array([
  0, ...Buffer.from('asm'), 1, 0, 0, 0,
  TYPES, ...sized(1, 0x60, 0, 0),
  IMPORTS, ...sized(1, ...text('js'), ...text('link6'), 0, 0),
  FUNCTIONS, ...sized(...list(() => 0)),
  EXPORTS, ...sized(1, ...text('link1'), 0, 1),
  BODIES, ...sized(...list((link) => sized(0, CALL, (link + 1) % (LINKS.length + 1), END))),
  CUSTOM, ...sized(...text('name'),
    FUNCTION_NAMES, ...sized(...list((link) => [link, ...text(`link${link}`)]))),
]);

function link6() {}

const wasm = new WebAssembly.Instance(new WebAssembly.Module(MODULE), { js: { link6 } }).exports;
repeat(Number(process.argv[2]), function drive() {
  for (let i = 0; i < 1e4; i++) wasm.link1();
});
