import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { cli } from '../helpers/cli.ts';
import { startCluster } from '../helpers/cluster.ts';
import { HEALTHY } from '../queries/cases.ts';
import { saved } from '../queries/helpers.ts';
import { asArchive, asText, ID, profile } from '../queries/profiles.ts';

const demo = (name: string) => fileURLToPath(new URL(`../../templates/demo/${name}`, import.meta.url));
const TEXT = asText(profile(HEALTHY));

test('prints where the time went, then the findings, and fails on request', async () => {
  const { code, stdout } = await cli(['profile', demo('profile.txt'), '--fail-on', 'critical']);
  expect(code).toBe(3);
  expect(stdout).toMatch(/Where the time went.*PerReadThreadRawHdfsThroughput.*too-many-partitions.*large-broadcast/s);
  expect(stdout).toContain('impala-ops plan repartition medium_data.tv_data --out ');
});

test('--json has each query with its scans, and masks literals unless they are asked for', async () => {
  const file = saved(asArchive(profile(HEALTHY)));
  const { code, stdout, stderr, json } = await cli(['profile', file, '--json', '--fail-on', 'info']);
  expect([code, stderr]).toEqual([0, '']);
  expect(json()).toMatchObject({
    complete: true,
    findings: [],
    queries: [{ id: ID, scans: [{ table: 'sales.orders', bytesRead: 2 ** 31, rowsReturned: 2_000_000 }] }],
  });
  expect(stdout).not.toContain('4111111111111111');
  expect((await cli(['profile', file, '--show-literals'])).stdout).toContain('4111111111111111');
});

test('exits with 4 for a truncated profile, and with 2 for a file that is not there', async () => {
  const cut = await cli(['profile', saved(TEXT.slice(0, -600))]);
  expect(cut).toMatchObject({ code: 4, stderr: expect.stringContaining('is truncated') });
  expect(await cli(['profile', 'absent.txt'])).toMatchObject({
    code: 2,
    stderr: 'Error: Cannot read absent.txt: there is no such file\n',
  });
});

test('after a scan, the findings of both commands show the real layout, and their plan commands run', async () => {
  const cluster = await startCluster();
  try {
    cluster.addTable('weblog.clicks', {}, ['a', 'bb', 'ccc']);
    expect((await cluster.cli('scan')).code).toBe(0);
    for (const args of [
      ['profile', demo('profile.txt')],
      ['audit', demo('audit.log')],
    ]) {
      const { findings } = (await cluster.cli(...args, '--json')).json();
      const finding = findings.find(({ table, command }) => table === 'weblog.clicks' && /stats|refresh/.test(command));
      expect(finding.evidence).toMatchObject({ inventoryFiles: 3, inventoryBytes: 6 });
      expect(await cluster.cli(...finding.command.split(' ').slice(1))).toMatchObject({ code: 0 });
    }
  } finally {
    await cluster.close();
  }
});
