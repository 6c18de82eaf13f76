// The table of docs/performance.md.
'use strict';

const { printTable } = require('../table');
const { comparing, repeating } = require('./compilers');
const { measureIdle, measureSpin, measureTrue } = require('./floor');
const { measureFlood, measureGrowth } = require('./growth');
const { cellsOf, meetsBar } = require('./rows');

/** @type {Record<string, import('./rows').Part>} */
const PARTS = {
  'table/tsc': comparing('tsc', true),
  'table/javac': comparing('javac25', true),
  'table/mcs': comparing('mcs', false),
  'table/steady': repeating('tsc', 'javac25'),
  'table/spin': measureSpin,
  'table/idle': measureIdle,
  'table/true': measureTrue,
  'table/flood': measureFlood,
  'table/growth': measureGrowth,
};

/**
 * Rows are also shown as they come, and a part that fails does not cost the others theirs.
 * @param {string} stage
 * @param {string[]} parts
 * @param {number} rounds
 * @returns {boolean} Whether all parts ran and met their bars.
 */
function measureTable(stage, parts, rounds) {
  let hasFailed = false;
  const rows = parts.flatMap((name) => {
    console.error(`==> ${name}, at ${process.uptime().toFixed(0)} s`);
    try {
      const measured = PARTS[name](stage, rounds);
      for (const cells of cellsOf(measured).slice(1)) console.error(`| ${cells.join(' | ')} |`);
      return measured;
    } catch (error) {
      console.error(error);
      hasFailed = true;
      return [];
    }
  });
  printTable(cellsOf(rows));
  return !hasFailed && rows.every(meetsBar);
}

module.exports = { TABLE_PARTS: Object.keys(PARTS), measureTable };
