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
  expect(await hive('cat "$5"')).toEqual([['a', 'b'], ['c']]);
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
