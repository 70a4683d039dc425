import { expect, it } from 'vitest';
import { runScript } from '../../src/engines/client.ts';

function hive(shell: string, statementTimeout = 60_000, ...more: string[]) {
  return runScript(
    'hive',
    { engines: { hive: { command: ['sh', '-c', shell, 'beeline', ...more] } }, statementTimeout },
    'a\tb\n\nc\n',
  );
}

it('gives the client the script as a file, and reads its rows', async () => {
  expect(await hive('shift $(($# - 1)); cat "$1"')).toEqual([['a', 'b'], ['c']]);
});

it('reports the line that says what went wrong, without a secret', async () => {
  const client =
    'echo "INFO hello" >&2; echo "Error: denied for $2 at jdbc:hive2://h/;password=s3cret" >&2; echo "  at Main" >&2; exit 2';
  await expect(hive(client, 60_000, '-p', 'hunter2')).rejects.toThrow(
    /^beeline failed: Error: denied for \*\*\* at jdbc:hive2:\/\/h\/;password=\*\*\*$/,
  );
});

it("ends a statement that takes too long, with its wrapper's children", async () => {
  await expect(hive('sleep 600 & wait', 100)).rejects.toThrow(/longer than --statement-timeout/);
});

it.each([
  [{}, /Set engines.impala.command/],
  [{ impala: { command: ['impala-shell', '-c'] } }, /Remove -c/],
  [{ impala: { command: ['/no/such/impala-shell'] } }, /Cannot run .*ENOENT/],
])('refuses the client %j', async (engines, message) => {
  await expect(runScript('impala', { engines, statementTimeout: 1000 }, '')).rejects.toThrow(message);
});

it("takes a failed statement for a failure, even if the client's own settings let it exit 0", async () => {
  const impala = { command: ['sh', '-c', 'echo "Could not execute command: REFRESH t" >&2'] };
  await expect(runScript('impala', { engines: { impala }, statementTimeout: 60_000 }, '')).rejects.toThrow(/REFRESH t/);
});

function impalaSaying(shell: string) {
  const impala = { command: ['sh', '-c', `{ ${shell}; } >&2`] };
  return runScript('impala', { engines: { impala }, statementTimeout: 60_000 }, '');
}

it('remembers a failure, however much the client prints after it', async () => {
  const client = 'echo "ERROR: denied"; echo "Could not execute command: REFRESH t"; seq 100000';
  await expect(impalaSaying(client)).rejects.toThrow(/failed: ERROR: denied$/);
});

it.each([
  'WARNINGS: Memory limit exceeded',
  'ERROR: Memory limit exceeded',
  '2025-01-01 00:00:00 [Exception]  ERROR: Query 1a:2b failed:\nMemory limit exceeded',
])("gives Impala's reason, and not the end of the statement, for %j", async (error) => {
  const client = `echo "${error}"; echo "Could not execute command: INSERT"; echo "FROM t"; exit 1`;
  await expect(impalaSaying(client)).rejects.toThrow(/Memory limit exceeded$/);
});

it("keeps the first row whole where an old beeline prints its prompts, and overrides the site's --force", async () => {
  const client = `printf '\\rnull  \\rnull'
    for flag; do case $flag in --showHeader=true) echo _c0;; --force=*) force=$flag;; esac; done
    echo "$force"`;
  expect(await hive(client, 60_000, '--force=true')).toContainEqual(['--force=false']);
});
