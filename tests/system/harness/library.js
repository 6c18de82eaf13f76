// Programs that use jitsight.h, built against the installed and moved tree.
'use strict';

const path = require('node:path');
const { buildNative } = require('./programs');
const { jitsightPath } = require('./stage');

function installed(...parts) {
  return path.join(jitsightPath(), '../..', ...parts);
}

// As `buildNative`, with the shared library or the static one.
function buildWithLibrary(sources, { flags = [], isStatic = false } = {}) {
  const library = isStatic
    ? [installed('lib/libjitsight.a')]
    : [`-L${installed('lib')}`, '-ljitsight', `-Wl,-rpath,${installed('lib')}`];
  return buildNative(sources, { flags: [`-I${installed('include')}`, ...library, ...flags] });
}

module.exports = { buildWithLibrary, installed };
