// Keeps three blocks of 16 MiB from malloc.
'use strict';

function leakBlocks() {
  return [1, 2, 3].map(() => Buffer.allocUnsafeSlow(16 << 20));
}

globalThis.kept = leakBlocks();
process.exit();
