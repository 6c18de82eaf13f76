// Stands in for Firefox: it is busy, and writes a profile that has its main thread in `scripted`
// for all of that time. Its argument is the JSON of such a profile, with places to fill in.
'use strict';

const fs = require('node:fs');

const start = process.hrtime.bigint();
const samples = [];
for (let used = process.cpuUsage(); samples.length < 400; ) {
  while (process.cpuUsage(used).user + process.cpuUsage(used).system < 1000);
  used = process.cpuUsage();
  samples.push([1, Number(process.hrtime.bigint() - start) / 1e6, 1e6]);
}
fs.writeFileSync(
  process.env.MOZ_PROFILER_SHUTDOWN,
  process.argv[2]
    .replaceAll('"PID"', process.pid)
    .replace('"DATE"', Date.now() - Number(process.hrtime.bigint() - start) / 1e6)
    .replace('"START"', start)
    .replace('"SAMPLES"', JSON.stringify(samples)),
);
