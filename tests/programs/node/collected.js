// An idle thread and a worker that never returns to its event loop, until the input ends.
'use strict';

const { Worker } = require('node:worker_threads');

const worker = new Worker('require("fs").writeSync(1, "ready\\n"); for (;;);', { eval: true });
process.stdin.resume().on('end', () => worker.terminate());
