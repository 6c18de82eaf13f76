// Reads the text of `jitsight dump`, without applying its corrections.
'use strict';

const SAMPLE_TRUNCATED = 1;
const CODE_OSR = 4;

function parseFields(line) {
  const fields = line.matchAll(/ (\w+)=(?:"((?:[^"\\]|\\.)*)"|(\S*))/g);
  return Object.fromEntries([...fields].map(([, key, text, word]) => [key, text ?? word]));
}

// Gives `codes`, each { name, address, tier, compiler, isOsr, hasBytes }, and `samples`, each
// { time, isComplete, tags, frames }. Frames are root first, each
// { name, line, tier, code, isInlined }. `markers` are each { name, isComplete, frames }.
function parseDump(text) {
  const codes = [];
  const samples = [];
  const markers = [];
  const byId = { name: [], code: [], location: [], stack: [[]] };
  const readers = {
    function({ id, name }) {
      byId.name[id] = name;
    },
    code({ id, function: owner, address, tier, compiler, flags }) {
      const isOsr = Boolean(flags & CODE_OSR);
      byId.code[id] = { name: byId.name[owner], address, tier, compiler, isOsr, hasBytes: false };
      codes.push(byId.code[id]);
    },
    code_bytes({ code }) {
      byId.code[code].hasBytes = true;
    },
    location({ id, code, tier, scopes }) {
      byId.location[id] = scopes.split(',').map((scope, depth) => {
        const [owner, line] = scope.split(':').map(Number);
        return { name: byId.name[owner], line, tier, code: byId.code[code], isInlined: depth > 0 };
      });
    },
    stack({ id, parent, locations }) {
      locations.split(',').forEach((location, at) => {
        const outer = byId.stack[at === 0 ? parent : Number(id) + at - 1];
        byId.stack[Number(id) + at] = outer.concat(byId.location[location]);
      });
    },
    sample({ time, stack, flags, tags = '' }) {
      const isComplete = !(flags & SAMPLE_TRUNCATED);
      samples.push({ time: BigInt(time), isComplete, tags, frames: byId.stack[stack] });
    },
    marker({ name, stack = 0, flags }) {
      markers.push({ name, isComplete: !(flags & SAMPLE_TRUNCATED), frames: byId.stack[stack] });
    },
  };
  for (const line of text.split('\n')) readers[line.split(' ', 1)[0]]?.(parseFields(line));
  return { codes, markers, samples };
}

module.exports = { parseDump };
