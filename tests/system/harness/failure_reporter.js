// For run_file.js: a line of JSON for each outermost test that ran.
'use strict';

const FINAL = /sanitizer|: runtime error: /i;

module.exports = async function* report(events) {
  for await (const { type, data } of events) {
    if ((type !== 'test:pass' && type !== 'test:fail') || data.nesting > 0 || data.skip) continue;
    const { error } = data.details;
    const isFinal = FINAL.test(`${error?.cause?.message ?? error?.message ?? ''}`);
    yield `${JSON.stringify({ name: data.name, passed: type === 'test:pass', isFinal })}\n`;
  }
};
