'use strict';

// Calls `work` until the process has used so much more CPU time.
module.exports = function repeat(seconds, work) {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < seconds * 1e6) work();
};
