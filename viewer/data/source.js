// Lines of source: those of one function from a server, or all that an exported page holds.
import { loadJsonPart } from '#viewer/data/json_part.js';

/**
 * @typedef {object} SourceFile
 * @property {string} path  as recorded
 * @property {'missing' | 'changed' | 'newer' | 'unchecked' | 'same' | 'embedded'} state
 * @property {boolean} isNewerThanCode
 * @property {string} place  where it was found; an exported page does not say
 * @property {string} trouble  why a file that was found is of no use; likewise
 * @property {Map<number, string>} lines  only some
 */

/**
 * @typedef {object} Sources
 * @property {Map<string, SourceFile>} files  by path
 * @property {Map<number, [number, number]>} extents  the first and last line of each function
 *   whose source was looked for
 */

/**
 * @param {[number, ...string[]][]} runs
 */
function decodeLines(runs) {
  const lines = new Map();
  for (const [first, ...texts] of runs) texts.forEach((text, i) => lines.set(first + i, text));
  return lines;
}

/**
 * @param {{functions: number[][], files: any[]}} json
 * @returns {Sources}
 */
function decodeSources({ functions, files }) {
  return {
    files: new Map(files.map(({ runs, ...file }) =>
      [file.path, { ...file, lines: decodeLines(runs) }])),
    extents: new Map(functions.map(([index, first, last]) => [index, [first, last]])),
  };
}

/**
 * Null if the page was exported without source.
 * @param {import('#viewer/data/json_part.js').Origin} origin
 * @param {number} functionIndex
 */
export async function loadSources(origin, functionIndex) {
  return await loadJsonPart(origin, `source/${functionIndex}`, decodeSources) ??
    loadJsonPart(origin, 'sources', decodeSources);
}
