// One interpreted frame lives throughout, and makes a comparison for the first time in each phase,
// which newer releases of V8 note in its bytecode. So much code comes that jitsight looks for dead.
'use strict';

const FUNCTIONS = 2500;
const PHASE_MICROSECONDS = 400_000;

const kept = [];

function cpuTime() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

function phase() {
  const end = cpuTime() + PHASE_MICROSECONDS;
  for (let i = 0; i < FUNCTIONS; i++) kept.push(new Function(`return ${kept.length};`));
  while (cpuTime() < end);
  return kept.length;
}

function throughout() {
  return [phase() < 1, phase() < 2, phase() < 3, phase() < 4, phase() < 5, phase() < 6];
}

throughout();
