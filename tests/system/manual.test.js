// The manual's commands, options and links exist, and its tutorial works as it is written.
'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { SOURCE, installed, sandbox, vm } = require('./harness');

const PAGES = ['README.md', ...fs.readdirSync(`${SOURCE}/docs`).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith('.md'));

function read(page) {
  return fs.readFileSync(path.join(SOURCE, page), 'utf8');
}

test('every command that a page shows has the options that it is given', (t) => {
  const box = sandbox(t);
  const commands = box.jitsight(['help']).stdout.split('\n\n')[2].match(/(?<=^ {2})\w+/gm);
  const helps = new Map(commands.map((name) => [name, box.jitsight(['help', name]).stdout]));
  const shown = new RegExp(`jitsight (${commands.join('|')})\\b([^\`\\n#|&]*)`, 'g');
  const uses = PAGES.flatMap((page) => [...read(page).matchAll(shown)].flatMap(([, name, rest]) =>
    (rest.split(' -- ')[0].match(/(?<= )--?[a-zA-Z][a-z-]*/g) ?? []).map(
      (option) => ({ page, name, option }))));
  assert(uses.length > 100);
  assert.deepEqual(uses.filter(({ name, option }) =>
    !new RegExp(`^ +(-\\w, )?${option}[ ,\\n]`, 'm').test(helps.get(name))), []);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorOf = (heading) => heading.toLowerCase().replace(/[^\w -]/g, '').replace(/ /g, '-');
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? path.join(path.dirname(page), file) : page;
        if (!fs.existsSync(path.join(SOURCE, target))) return true;
        return anchor && !read(target).match(/(?<=^#+ ).*/gm).map(anchorOf).includes(anchor);
      })
      .map(([link]) => `${page}: ${link}`));
  assert.deepEqual(broken, []);
  const readme = read('README.md');
  assert.deepEqual(PAGES.slice(1).filter((page) => !readme.includes(`(${page})`)), []);
});

const node = vm('node20');

test('the tutorial finds the slow line, and its fix shows in diff', { skip: node.skip }, (t) => {
  const box = sandbox(t);
  const env = { PATH: `${installed('bin')}:${path.dirname(node.path)}` };
  const source = read('examples/word_count.js');
  box.write('word_count.js', source);
  const printed = {};
  for (const [, kind, block] of read('docs/tutorial.md').matchAll(/^```(\w+)\n([^]*?)^```/gm)) {
    if (kind === 'diff') {
      const side = (sign) => block.match(new RegExp(`(?<=^[${sign}]).*\\n`, 'gm')).join('');
      box.write('word_count.js', source.replace(side('-'), side('+')));
    }
    for (const line of block.match(/(?<=^\$ ).*/gm) ?? []) {
      const { status, stdout, stderr } = box.run(['/bin/sh', '-c', line], { env });
      assert.equal(status, 0, `${line}: ${stderr}`);
      (printed[line.split(' ')[1]] ??= []).push(stdout);
    }
  }
  assert.equal(printed.record[0], printed.record[1]);
  assert.match(printed.report[0], /├ Builtins_StringEqual.*\n.*countWords/);
  assert.match(printed.annotate[0], /Hottest lines\n.*word_count\.js:42 +while/);
  assert.match(printed.diff[0], /^ +-[89]\d\.\d% .*countWords/m);
  assert(box.files().includes('fix.html'));
});
