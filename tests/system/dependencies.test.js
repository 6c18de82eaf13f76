// The linter's check of dependencies, on a tree that breaks each of its rules.
'use strict';

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { sandbox } = require('./harness');
const { SOURCE } = require('./harness/stage');

const ALLOWED = {
  'src/query/down.c': '#include "base/map.h"',
  'src/runtime/node/own.c': '#include "runtime/node/node.h"',
  'src/runtime/table.c': '#include "runtime/node/node.h"',
  'viewer/data/typed.js': "/** @type {import('#viewer/types.js').Source} */",
  'viewer/main.js': "import { a } from '#viewer/live/live.js';",
  'viewer/views/down.js': "import { a } from '#viewer/data/profile.js';",
};
const REFUSED = {
  'src/base/up.h': '#include "trace/record.h"',
  'src/query/across.c': '#include <runtime/runtime.h>',
  'src/query/round.c': '#include "base/../cli/command.h"',
  'src/record/into_vm.c': '#include "runtime/node/node.h"',
  'src/runtime/mono/into_other_vm.c': '#include "runtime/node/node.h"',
  'src/undeclared/any.c': '#include "base/map.h"',
  'viewer/app/top.js': "import '#viewer/main.js';",
  'viewer/data/round.js': "import { a } from '../app/app.js';",
  'viewer/data/up.js': "} from '#viewer/query/view.js';",
  'viewer/query/typed.js': "/** @type {import('#viewer/widgets/dom.js').Child} */",
  'viewer/undeclared/any.js': "import { a } from '#viewer/data/profile.js';",
};

test('lint names each file that depends the wrong way, and no other', (t) => {
  const box = sandbox(t);
  for (const file of ['scripts/lint', 'scripts/lib/includes.awk', 'src/CMakeLists.txt']) {
    fs.cpSync(path.join(SOURCE, file), box.path(file));
  }
  const lintWith = (files) => {
    for (const [file, line] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(box.path(file)), { recursive: true });
      box.write(file, `${line}\n`);
    }
    const { status, stdout } =
      spawnSync('bash', [box.path('scripts/lint'), '--only', 'includes'], { encoding: 'utf8' });
    return { status, named: (stdout.match(/^[^:\n]+(?=:1: )/gm) ?? []).sort() };
  };
  assert.deepEqual(lintWith(ALLOWED), { status: 0, named: [] });
  assert.deepEqual(lintWith(REFUSED), { status: 1, named: Object.keys(REFUSED) });
});
