import { execFileSync } from 'node:child_process';
import { beforeAll, expect, test } from 'vitest';
import { cli } from '../helpers/cli.ts';

let script: string;

beforeAll(async () => {
  script = (await cli(['completion', 'bash'], { env: { IMPALA_OPS_CONFIG: '/no/such/config' } })).stdout;
});

/** What bash offers for the last word of a line. Bash splits `--flag=value` into three words. */
function offered(line: string) {
  const driver = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _impala_ops; echo "${COMPREPLY[*]}"';
  const words = ['impala-ops', ...line.replace('=', ' = ').split(' ')];
  return execFileSync('bash', ['-c', `${script}\n${driver}`, 'bash', ...words], { encoding: 'utf8' }).trim();
}

test.each([
  ['sc', 'scan'],
  ['roles ', 'check render'],
  ['plan ref', 'refresh'],
  ['plan refresh --pa', '--path'],
  ['scan --table plan --max-r', '--max-rate'],
  ['completion ', 'bash zsh'],
  ['report --format m', 'markdown'],
  ['report --format=m', 'markdown'],
  ['scan --config ', ''],
  ['profile ', ''],
  ['$(echo scan) --ful', ''],
])('"%s" completes to "%s"', (line, expected) => {
  expect(offered(line)).toBe(expected);
});

test('another shell is refused', async () => {
  const { code, stderr } = await cli(['completion', 'fish']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('bash, zsh')]);
});
