// The VMs of scripts/vms.txt.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { IS_SANITIZED, SOURCE } = require('./stage');

function vmFolder() {
  if (process.env.JITSIGHT_VMS) return process.env.JITSIGHT_VMS;
  if (process.getuid() === 0) return '/var/cache/jitsight/vms';
  return path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'jitsight/vms');
}

function describeVm([name, , program]) {
  const home = path.join(vmFolder(), name);
  const file = path.resolve(home, program);
  const skip = !fs.existsSync(file) && `${name} is not installed: run scripts/test`;
  assert(!(skip && process.env.CI === 'true'), skip);
  return { name, home, path: file, skip };
}

// Each VM whose name starts with `prefix`, as { name, home, path, skip }. In CI none may be absent.
// One that is marked `by-name` needs its whole name.
function allVms(prefix) {
  const rows = fs
    .readFileSync(path.join(SOURCE, 'scripts/vms.txt'), 'utf8')
    .split('\n')
    .map((line) => line.split(/\s+/))
    .filter(([name, , , use]) => (use === 'by-name' ? name === prefix : name.startsWith(prefix)));
  assert(rows.length > 0, `scripts/vms.txt lists no ${prefix}`);
  return rows.map(describeVm);
}

// The same; but the slow, sanitized build gets only the newest.
function vms(prefix) {
  return allVms(prefix).slice(IS_SANITIZED ? -1 : 0);
}

function vm(name) {
  return allVms(name)[0];
}

module.exports = { allVms, vm, vms };
