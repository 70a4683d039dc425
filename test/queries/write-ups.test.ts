import { expect, test } from 'vitest';
import { GB, MB, MINUTE } from '../../src/support/units.ts';
import { CLICKS, insertPlan, joinPlan, SLOW_INSERT, USERS } from './cases.ts';
import { profiled, rulesOf } from './helpers.ts';
import { asText, profile } from './profiles.ts';

const SCAN_EXCERPT = `HDFS_SCAN_NODE (id=3):(Total: 859.326ms, non-child: 859.326ms, % non-child: 100.00%)
Runtime filters: Not all filters arrived (arrived: [1], missing [4]), waited for 802ms
- BytesRead: 509.71 MB (534465620)
- BytesReadLocal: 499.15 MB (523393997)
- RowBatchQueuePutWaitTime: 5s774ms
- RowsRead: 6.81M (6809291)
- RowsReturned: 887.09K (887085)
- ScannerThreadsTotalWallClockTime: 8s369ms
- MaterializeTupleTime(*): 1s271ms
- TotalRawHdfsReadTime(*): 386.655ms
- TotalReadThroughput: 63.71 MB/sec
`;

test('a scan that reads 1.29 GB/s a thread and returns 1.03 M rows/s waits for a filter and its consumer', async () => {
  const report = await profiled(SCAN_EXCERPT);
  const [scan] = report.queries[0].scans;
  expect(scan.perThreadBytesPerSecond / GB).toBeCloseTo(1.29, 2);
  expect(scan.totalBytesPerSecond / MB).toBeCloseTo(63.71, 2);
  expect(scan.rowsPerSecond / 1e6).toBeCloseTo(1.03, 2);
  expect(scan).toMatchObject({ bytesRead: 534_465_620, rowsReturned: 887_085, filterWaitMs: 802 });
  expect(report.tables.at(-1).rows.map(({ value }) => value)).toEqual([
    '1.29 GB/s = 510 MB / 387 ms reading',
    '63.7 MB/s = 510 MB / 8 s open',
    '1.03 M rows/s = 887,085 rows (of 6,809,291 read) / 859 ms',
    'waiting for a runtime filter; a slow consumer',
  ]);
  expect(rulesOf(report)).toEqual(['slow-consumer', 'late-runtime-filter']);
});

test('a plan broadcasts 3.09 GB against 812 MB, and no longer once its sides are swapped', async () => {
  const { findings } = await profiled(joinPlan(CLICKS, USERS));
  expect(findings[0]).toMatchObject({ rule: 'large-broadcast', table: 'weblog.clicks' });
  expect(findings[0].message).toContain('3.09 GB (weblog.clicks) against 812 MB (weblog.users)');
  expect(findings[0].remedy).toMatch(/statistics first.*STRAIGHT_JOIN.*SHUFFLE.*plan stats --table weblog.clicks/);
  expect(rulesOf(await profiled(joinPlan(USERS, CLICKS)))).not.toContain('large-broadcast');
});

test('the sort dominates an insert of 816 MB into 19,376 partitions', async () => {
  const { findings } = await profiled(asText(profile(SLOW_INSERT)));
  expect(findings).toMatchObject([
    { rule: 'insert-sort', severity: 'critical', evidence: { costMs: 76 * MINUTE, partitions: 19_376 } },
    { rule: 'insert-small-files', evidence: { files: 38_656, bytes: 816 * MB } },
  ]);
  expect(findings[0].message).toContain("76 min, 95% of the insert's 80 min");
  expect(findings[0].command).toMatch(/^impala-ops plan repartition medium_data.tv_data --out /);
});

test("that insert's plan warns of the sort before it runs", async () => {
  expect(rulesOf(await profiled(insertPlan()))).toEqual(['insert-sort']);
});
