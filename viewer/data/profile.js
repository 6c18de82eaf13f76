// A profile in the browser: the tables of src/profile/profile.h, with the same indices but for
// stacks. Item 0 of each table that others refer to is blank. Small tables are arrays of objects,
// and large ones are columns. Times are nanoseconds from the start.
import { renumberStacks } from '#viewer/data/depth_first.js';
import { readTables, toObjects } from '#viewer/data/tables.js';

/** By `enum tier`. */
export const TIER_NAMES = [
  'unknown', 'native', 'kernel', 'interpreter', 'baseline', 'optimised', 'precompiled', 'jit',
  'runtime', 'gc', 'compiler',
];
export const TIER_COUNT = TIER_NAMES.length;
export const TIER = {
  unknown: 0, native: 1, kernel: 2, interpreter: 3, baseline: 4, optimised: 5, precompiled: 6,
  jit: 7, runtime: 8, gc: 9, compiler: 10,
};

export const STATE_NAMES = ['running', 'runnable', 'blocked'];
export const STATE_BLOCKED = 2;
export const PROBLEM_NAMES = [
  'note', 'lost', 'throttled', 'unnamed', 'no-symbols', 'truncated', 'estimated',
];

export const FUNCTION_FLAG = { managed: 1, unknown: 2, generated: 4 };
export const CODE_FLAG = {
  counted: 1, bytecode: 2, osr: 4, piece: 8, extern: 16, static: 32, label: 64,
};
export const FRAME_FLAG = { restored: 2 };
export const CONTEXT_FLAG = { truncated: 1, uncounted: 0x8000 };
export const EVENT_FLAG = { seesKernel: 1, isAmount: 2 };

/** The end of a range of time that has none, and of code that was not seen to end. */
export const NEVER = Number.MAX_SAFE_INTEGER;

/**
 * @typedef {object} ProfileFunction
 * @property {string} name  plain
 * @property {string} shownName  as `report` shows it; no two sampled functions share one
 * @property {string} signature
 * @property {string} module
 * @property {string} file
 * @property {number} line
 * @property {number} column
 * @property {number} flags  FUNCTION_FLAG
 */

/**
 * One compilation, or one native function.
 * @typedef {object} Code
 * @property {number} time
 * @property {number} endTime
 * @property {bigint} address
 * @property {number} size
 * @property {string} compiler
 * @property {number} process  0 for native code
 * @property {number} function
 * @property {number} tier
 * @property {number} flags  CODE_FLAG
 * @property {number} compilations  how many the `jit` section counts for it
 */

/**
 * @typedef {object} Frames
 * @property {number} count
 * @property {BigUint64Array} address  an offset into the code, if there is one
 * @property {string[]} file  that `line` is in
 * @property {Uint32Array} function
 * @property {Uint32Array} line
 * @property {Uint32Array} code
 * @property {Uint32Array} problem
 * @property {Uint8Array} tier
 * @property {Uint8Array} flags  FRAME_FLAG
 * @property {Uint32Array} inlineDepth  0 for a physical frame
 */

/**
 * Depth first.
 * @typedef {object} Stacks
 * @property {number} count
 * @property {Uint32Array} parent
 * @property {Uint32Array} frame
 * @property {Uint32Array} ordinal  its index for `report`, which settles ties
 */

/**
 * Not in the order of time. `period` and `repeats` may be shorter than the rest, and are then 0.
 * @typedef {object} Samples
 * @property {number} count
 * @property {Float64Array} time
 * @property {Uint32Array} stack
 * @property {Uint32Array} context
 * @property {Float64Array} period  0 for that of its event
 * @property {Float64Array} repeats  how many more it stands for, `sampleSpacing` apart
 */

/**
 * @typedef {object} SampleContext
 * @property {number} thread
 * @property {number} event
 * @property {number} problem
 * @property {number} flags  CONTEXT_FLAG
 * @property {number} state
 * @property {string} call  of a blocked thread, if known
 * @property {string} tags  a line KEY=VALUE for each
 */

/**
 * @typedef {{pid: number, name: string, command: string, start: number, end: number}} Process
 * @typedef {{tid: number, name: string, process: number, role: number, start: number,
 *   isWholeProcess: boolean}} Thread  `role` is a tier, or 0
 * @typedef {{name: string, unit: string, period: number, flags: number, activity: number,
 *   ofMarkers: boolean}} ProfileEvent  `activity` is 0 unless it was traced
 * @typedef {{cause: string, fix: string, kind: number}} Problem  see PROBLEM_NAMES
 * @typedef {{time: number, samples: number, problem: number}} Loss
 */

/**
 * @typedef {object} Markers
 * @property {number} count
 * @property {Float64Array} time
 * @property {Float64Array} duration
 * @property {string[]} name
 * @property {string[]} category
 * @property {string[]} text
 * @property {Uint32Array} context
 * @property {Uint8Array} hasStack
 * @property {Uint8Array} ofRuntime  1 for a pause, a compilation or a deoptimisation
 */

/**
 * Each is a counter's value from its time on.
 * @typedef {object} Readings
 * @property {number} count
 * @property {Float64Array} time
 * @property {Float64Array} value
 * @property {string[]} name
 * @property {string[]} unit
 * @property {Uint32Array} process
 */

/**
 * The `header` of `report --format json`.
 * @typedef {{command: string, duration_ns: number, paused_ns: number, sampler: string,
 *   runtimes: {name: string, version: string}[], events: string[], attached: boolean,
 *   from_inside: boolean, imported: boolean, start_unix_ms: number, user_ns: number,
 *   kernel_ns: number, system: string, cpus: number, stack_size: number, tool_version: string,
 *   recordings: number}} Header
 */

/**
 * @typedef {object} Profile
 * @property {Header} header
 * @property {number} duration
 * @property {boolean} isTimeless  imported from a format that has no times
 * @property {string[]} files  as they were typed
 * @property {string} beforeFile  '' unless there is a part "before"
 * @property {{positions: boolean, signatures: boolean}} naming  --sourcepos and --signatures
 * @property {import('#viewer/types.js').Query} query  to open with
 * @property {import('#viewer/types.js').Query | null} limits  what an export was cut down to
 * @property {ProfileFunction[]} functions  the last is `[hidden]`, which transforms use
 * @property {Code[]} code
 * @property {Frames} frames  the last is that of `[hidden]`
 * @property {Stacks} stacks
 * @property {Samples} samples
 * @property {SampleContext[]} contexts
 * @property {Process[]} processes
 * @property {Thread[]} threads
 * @property {ProfileEvent[]} events
 * @property {Problem[]} problems
 * @property {Loss[]} losses
 * @property {Markers} markers
 * @property {Readings} readings
 */

/**
 * @param {ArrayBuffer} part  "profile" or "before"; the result keeps it, changed
 * @returns {Profile}
 */
export function decodeProfile(part) {
  const { head, tables } = readTables(part);
  return {
    ...head,
    duration: head.header.duration_ns,
    functions: toObjects(tables.functions),
    code: toObjects(tables.code),
    frames: tables.frames,
    stacks: { ...tables.stacks, ordinal: renumberStacks(tables.stacks, tables.samples.stack) },
    samples: { ...tables.samples, period: tables.periods.value, repeats: tables.repeats.value },
    contexts: toObjects(tables.contexts),
    processes: toObjects(tables.processes),
    threads: toObjects(tables.threads, ['isWholeProcess']),
    events: toObjects(tables.events, ['ofMarkers']),
    problems: toObjects(tables.problems),
    losses: toObjects(tables.losses),
    markers: tables.markers,
    readings: tables.readings,
  };
}

/**
 * Whether a sampler took its samples.
 * @param {ProfileEvent} event
 */
export function isSampled(event) {
  return !event.ofMarkers && !event.activity;
}

/**
 * Whether the repeats of its samples lie a period apart, and not all at one time.
 * @param {ProfileEvent} event
 */
export function isSampledByTime(event) {
  return !event.activity && !(event.flags & EVENT_FLAG.isAmount) && event.unit === 'nanoseconds';
}

/**
 * @param {Samples} samples
 * @param {number} sample
 * @param {ProfileEvent} event  the sample's
 */
export function samplePeriod(samples, sample, event) {
  return (sample < samples.period.length && samples.period[sample]) || event.period;
}

/**
 * With its repeats.
 * @param {Samples} samples
 * @param {number} sample
 */
export function sampleCount(samples, sample) {
  return sample < samples.repeats.length ? samples.repeats[sample] + 1 : 1;
}

/**
 * The time from a sample to its next repeat.
 * @param {Samples} samples
 * @param {number} sample
 * @param {ProfileEvent} event  the sample's
 */
export function sampleSpacing(samples, sample, event) {
  return isSampledByTime(event) ? samplePeriod(samples, sample, event) : 0;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}
