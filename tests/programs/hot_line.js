// One line takes nearly all the time of `work`. The argument is seconds of CPU time.
'use strict';

function work(d) {
  let x = d + 1;
  for (let i = 0; i < 100000; i++) {
    x = (((x / d + 3.5) / d + 7.5) / d + 9.5) / d + 1.5; // planted
  }
  return x;
}

let sum = 0;
const start = process.cpuUsage();
while (process.cpuUsage(start).user < Number(process.argv[2]) * 1e6) sum += work(3.25);
process.exitCode = sum > 0 ? 0 : 1;
