// transpile.js -- TYPESCRIPT FILE...: has TypeScript's compiler translate each file.
/* global load, read, ts */
'use strict';

load(arguments[0]);
for (const file of arguments.slice(1)) ts.transpileModule(read(file), {});
