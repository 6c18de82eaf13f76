// Node runs this first, in every thread and child process, because NODE_OPTIONS says so.
'use strict';

try {
  delete require.cache[__filename];
  if (process.env.JITSIGHT_CHANNEL) process.dlopen({ exports: {} }, `${__dirname}/hook.node`);
} catch {
  // Addons may be forbidden. The program runs on, and the report says what is unnamed.
}
