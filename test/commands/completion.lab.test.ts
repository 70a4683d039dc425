import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { folderOf } from '../hdfs/helpers.ts';
import { cli } from '../helpers/cli.ts';
import { ensurePackages, run } from '../lab/index.ts';

let folder: string;

beforeAll(async () => {
  await ensurePackages('zsh');
  folder = folderOf({ '_impala-ops': (await cli(['completion', 'zsh'])).stdout, 'some-profile.txt': '' });
});

/** Types the lines into a real zsh on a terminal, each followed by Tab, and gives what they became. */
async function completed(setUp: string, lines: string[]) {
  const driver = `
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'impala-ops() { print -r -- "$*" >> typed }; autoload -U compinit; ${setUp}'
    for line in "$@"; do zpty -w shell "impala-ops $line"$'\\t'; done
    zpty -w shell exit
    while zpty -r shell screen; do :; done
    cat typed; rm typed`;
  return (await run(['zsh', '-f', '-c', driver, 'zsh', ...lines], { cwd: folder })).trimEnd().split('\n');
}

test.each([
  ['sourced', () => `compinit -u -D; source ${join(folder, '_impala-ops')}`],
  ['found in $fpath', () => `fpath+=(${folder}); compinit -u -D`],
])('zsh completes commands, flags, values and files when the script is %s', async (_how, setUp) => {
  expect(await completed(setUp(), ['plan ref', 'scan --max-r', 'report --format m', 'profile some'])).toEqual([
    'plan refresh',
    'scan --max-rate',
    'report --format markdown',
    'profile some-profile.txt',
  ]);
});
