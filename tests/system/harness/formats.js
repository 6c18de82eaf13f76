// Public files in other tools' formats, which lie beside the checkout and are no part of it.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { SOURCE } = require('./stage');

const FOLDER = path.join(SOURCE, '../shared/formats');

const NEEDS_FORMATS = {
  skip: !fs.existsSync(FOLDER) && 'needs the public files of ../shared/formats',
};

// The contents of one.
function publicFile(name) {
  return fs.readFileSync(path.join(FOLDER, name));
}

module.exports = { NEEDS_FORMATS, publicFile };
