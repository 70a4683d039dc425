import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cli } from '../helpers/cli.ts';
import { saved } from '../queries/helpers.ts';
import { auditLog, times } from '../queries/logs.ts';

const DEMO = fileURLToPath(new URL('../../templates/demo/audit.log', import.meta.url));
const INSERTS = auditLog(times(10, "insert into hr.staff values ('Ann Secret', 4111111111111111) -- token"));

test('--json has the findings, the worst first, and --fail-on picks the exit code', async () => {
  const { code, json } = await cli(['audit', DEMO, '--json', '--fail-on', 'critical']);
  expect(code).toBe(3);
  expect(json().findings.map(({ rule, evidence }) => [rule, evidence.count, evidence.users])).toEqual([
    ['global-invalidate', 2, ['etl']],
    ['statement-loop', 102, ['monitor']],
    ['repeated-refresh', 12, ['dashboard']],
    ['single-row-insert', 12, ['webapp']],
    ['table-invalidate', 4, ['flume']],
  ]);
});

test('no literal or comment is printed unless it is asked for', async () => {
  const file = saved(gzipSync(auditLog(times(100, "select * from hr.staff where name = 'Ann Secret' /* token */"))));
  const masked = await cli(['audit', file, saved(INSERTS), '--json']);
  expect(masked.json().findings[0].evidence.example).toBe('select * from hr.staff where name = ?');
  expect(masked.stdout).not.toMatch(/secret|4111|token/i);
  expect((await cli(['audit', file, '--show-literals'])).stdout).toContain('Secret');
});

test('a bad line marks the result incomplete', async () => {
  const { code, stdout, stderr } = await cli(['audit', saved(`${INSERTS}{"179876`), '--format', 'markdown']);
  expect(code).toBe(4);
  expect(stderr).toContain('skipped 1 record that could not be read; the first: line 11');
  expect(stdout).toContain('Incomplete');
});
