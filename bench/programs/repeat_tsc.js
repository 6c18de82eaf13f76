// repeat_tsc.js SECONDS: type-checks the same file again and again. It runs beside typescript.js.
'use strict';

const ts = require(`${__dirname}/typescript.js`);

while (process.uptime() < Number(process.argv[2])) {
  const options = { noEmit: true, lib: ['lib.es2020.d.ts'], types: [] };
  ts.getPreEmitDiagnostics(ts.createProgram([`${__dirname}/typescript.d.ts`], options));
}
