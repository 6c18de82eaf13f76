// Overflows the channel while the recorder is stopped, then runs code that was compiled before.
'use strict';

const { runInThisContext } = require('node:vm');

function veteran() {
  const end = process.cpuUsage().user + 20_000;
  for (let sum = 0; process.cpuUsage().user < end; ) {
    for (let i = 0; i < 1e5; i++) sum = (sum + i) | 0;
  }
}

function flood() {
  const filename = 'f'.repeat(4000);
  for (let i = 0; i < 3000; i++) runInThisContext(`${i}`, { filename });
  // Were the flood still alive, it would overflow the next list too.
  for (let i = 0; i < 8; i++) globalThis.gc();
}

function afterwards() {
  for (let i = 0; i < 30; i++) {
    (0, eval)(`(function fresh${i}() {})()`);
    veteran();
  }
}

for (let i = 0; i < 5; i++) veteran();
process.kill(process.ppid, 'SIGSTOP');
try {
  flood();
} finally {
  process.kill(process.ppid, 'SIGCONT');
}
setTimeout(afterwards, 300);
