// The parts of an exported page, under plain Node.
'use strict';

const assert = require('node:assert/strict');
const { gunzipSync } = require('node:zlib');
const { importViewer } = require('./viewer_query');

// `source` and `profile` are as a panel has them. `parts` has each part's bytes by its name.
async function exportedParts(recording, ...options) {
  const run = recording.box.jitsight(['export', '--to=html', ...options, recording.file]);
  assert.equal(run.status, 0, run.stderr);
  const parts = new Map([...run.stdout.matchAll(/id="part:([^"]*)"[^>]*>([^<]*)</g)]
    .map(([, name, letters]) => [name, gunzipSync(Buffer.from(letters, 'base64'))]));
  const part = async (name) => (parts.has(name) ? new Uint8Array(parts.get(name)).buffer : null);
  const { decodeProfile } = await importViewer('data/profile.js');
  const profile = decodeProfile(await part('profile'));
  return { source: { part }, profile, parts, stderr: run.stderr };
}

// A .cpuprofile with one sample in each function, given as [name, file], at its first line.
function cpuProfileOf(functions) {
  const frame = (functionName, url) => ({ functionName, url, lineNumber: 0, columnNumber: 0 });
  const nodes = functions.map(([name, file], i) => ({ id: i + 2, callFrame: frame(name, file) }));
  const ids = nodes.map(({ id }) => id);
  return JSON.stringify({
    nodes: [{ id: 1, callFrame: frame('(root)', ''), children: ids }, ...nodes],
    startTime: 0,
    endTime: 1000 * ids.length,
    samples: ids,
    timeDeltas: ids.map(() => 1000),
  });
}

module.exports = { cpuProfileOf, exportedParts };
