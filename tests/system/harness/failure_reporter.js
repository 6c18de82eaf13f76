// For run_file.js: a line of JSON for each outermost test that ran, and for each final failure.
'use strict';

const FINAL = /sanitizer|: runtime error: /i;

module.exports = async function* report(events) {
  for await (const { type, data } of events) {
    if ((type !== 'test:pass' && type !== 'test:fail') || data.skip) continue;
    const { error } = data.details;
    const isFinal = FINAL.test(`${error?.cause?.message ?? error?.message ?? ''}`);
    if (data.nesting > 0 && !isFinal) continue;
    yield `${JSON.stringify({ name: data.name, passed: type === 'test:pass', isFinal })}\n`;
  }
};
