// The installed manual pages and completions, in the programs that read them.
'use strict';

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { installed, needsProgram, sandbox } = require('./harness');

// What is typed, and the one word that it completes to.
const COMPLETIONS = [
  ['jitsight histo', 'histogram'],
  ['jitsight help anno', 'annotate'],
  ['jitsight record --embed', '--embed-source'],
  ['jitsight record -e page', 'page-faults'],
  ['jitsight export --to spee', 'speedscope'],
  ['jitsight report --by compi', 'compilation'],
  ['jitsight control heap', 'heapshot'],
];

function output(box, command) {
  const { status, stdout, stderr } = box.run(command);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return stdout;
}

test('each command has a page with all its options, and no warning', needsProgram('man'), (t) => {
  const box = sandbox(t);
  const read = (name) => output(box, ['man', '--warnings', '-M', installed('share/man'), name]);
  const overview = read('jitsight');
  const commands = box.jitsight(['help']).stdout.split('\n\n')[2].match(/(?<=^ {2})\w+/gm);
  assert(commands.includes('record') && commands.includes('doctor'));
  for (const command of commands) {
    assert(overview.includes(`jitsight-${command}(1)`), command);
    const options = (text) => [...new Set(text.match(/(?<=^ +(?:-\w, )?)--[\w-]+/gm))];
    const page = options(read(`jitsight-${command}`));
    const help = options(box.jitsight(['help', command]).stdout);
    assert.deepEqual(help.filter((option) => !page.includes(option)), []);
  }
});

test('bash completes commands, options and choices', (t) => {
  const box = sandbox(t);
  const script = 'source "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); ' +
    '_jitsight; echo "${COMPREPLY[@]}"';
  const file = installed('share/bash-completion/completions/jitsight');
  for (const [typed, word] of [...COMPLETIONS, ['jitsight record -- basena', 'basename']]) {
    assert(output(box, ['bash', '-c', script, file, typed]).trim().split(' ').every(
      (offered) => offered === word), typed);
  }
});

test('fish does too', needsProgram('fish'), (t) => {
  const file = installed('share/fish/vendor_completions.d/jitsight.fish');
  const script = 'source $argv[1]; for line in $argv[2..]; complete -C $line | head -n 1; end';
  const box = sandbox(t);
    const env = { PATH: `${installed('bin')}:/usr/bin:/bin` };
  const { stdout } = box.run(['fish', '--no-config', '-c', script, file,
    ...COMPLETIONS.map(([typed]) => typed)], { env });
  assert.deepEqual(stdout.match(/^\S+/gm), COMPLETIONS.map(([, word]) => word));
});

// Its completion runs only at a terminal, so each line is typed into a shell whose jitsight echoes.
test('and zsh', needsProgram('zsh'), (t) => {
  const script = `
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell "fpath=($0 \\$fpath); autoload -U compinit; compinit -u -D"
    zpty -w shell 'jitsight() { print -r "<<$@[-1]>""><" }'
    for line; do
      zpty -w shell "$line"$'\\t'
      zpty -r -m shell seen '*>><*'
      print -r -- $seen
    done`;
  const cases = [...COMPLETIONS, ['jitsight record -- basenam', 'basename']];
  const seen = output(sandbox(t), ['zsh', '-f', '-c', script,
    installed('share/zsh/vendor-completions'), ...cases.map(([typed]) => typed)]);
  assert.deepEqual(seen.match(/(?<=<<)[\w-]+(?==?>><)/g), cases.map(([, word]) => word));
});
