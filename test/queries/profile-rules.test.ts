import { describe, expect, test } from 'vitest';
import { GB, MB, MINUTE } from '../../src/support/units.ts';
import { partition, TEXT, table } from '../helpers/tables.ts';
import { CLICKS, HEALTHY, insertPlan, joinPlan, SLOW_INSERT, scanPlan, scanRan, USERS } from './cases.ts';
import { profiled, rulesOf } from './helpers.ts';
import { asText, profile, type Ran, type Spec } from './profiles.ts';

const scan = (counters: Ran['counters'], more?: Ran): Spec => ({ ...HEALTHY, ran: { 0: scanRan(counters, more) } });
const reading = (layout: string, notes?: string, more?: Ran): Spec => ({
  ...scan({}, more),
  plan: scanPlan(layout, notes),
});
const aggregate = (ran: Ran): Spec => ({ ...HEALTHY, ran: { 0: scanRan(), 1: ran } });
const filters = (report: string) => scan({}, { info: { 'Runtime filters': report } });
const estimated = (rows: string, notes?: string): Spec => ({ ...HEALTHY, plan: scanPlan(undefined, notes, rows) });
const warned = (warning: string): Spec => ({ ...HEALTHY, plan: `WARNING: ${warning}\nsales.orders\n\n${scanPlan()}` });
const waiting = { ScannerIoWaitTime: 7000, MaterializeTupleTime: 1000, TotalRawHdfsReadTime: 40_000 };
const text = { info: { 'File Formats': 'TEXT/NONE:8' } };
const allPartitions = 'partitions=400/400 files=400 size=90.00GB';
const joined = (buildRows: number, probeRows: number, kind?: string): Spec => ({
  plan: joinPlan(
    `${USERS}\nrow-size=100B cardinality=unavailable`,
    `${USERS}\nrow-size=100B cardinality=unavailable`,
    kind,
  ),
  ran: { 0: { rows: buildRows }, 1: { rows: probeRows }, 2: { ms: [9000, 9000] } },
});
const fewFiles = { FilesCreated: 4, PartitionsCreated: 4, BytesWritten: GB };

/** For each rule, profiles in which it alone fires, and lookalikes in which nothing does. */
const CASES: Record<string, { fires: Record<string, Spec | string>; quiet: Record<string, Spec | string> }> = {
  'slow-storage': {
    fires: {
      'reads at 26 MB/s': scan(waiting),
      "a wait that Parquet's decoding timer includes": scan({ ...waiting, MaterializeTupleTime: 9000, RowsRead: 30e6 }),
      'opens that outlast the reads': scan({ ScannerIoWaitTime: 7000, TotalRawHdfsOpenFileTime: 6000 }),
    },
    quiet: {
      'waiting for fast storage': scan({ ...waiting, TotalRawHdfsReadTime: 4000 }),
      'a slow read that nothing waits for': scan({ TotalRawHdfsReadTime: 40_000 }),
    },
  },
  'remote-reads': {
    fires: { 'waiting for the network': scan({ ...waiting, BytesReadLocal: 0 }) },
    quiet: {
      'remote reads that nothing waits for': scan({ BytesReadLocal: 0 }),
      'reads from the data cache': scan({ ScannerIoWaitTime: 7000, BytesReadLocal: 0, DataCacheHitBytes: GB }),
    },
  },
  'slow-decoding': {
    fires: { 'few rows a second': scan({ MaterializeTupleTime: 7000 }) },
    quiet: {
      'busy decoding at the usual speed': scan({ MaterializeTupleTime: 7000, RowsRead: 90e6 }),
      "decompression, which Parquet's timer includes": scan({ NumRowGroups: 4, DecompressionTime: 2500 }),
    },
  },
  'slow-consumer': {
    fires: {
      'a busy aggregate': {
        ...HEALTHY,
        ran: { 0: scanRan({ RowBatchQueuePutWaitTime: 6000 }), 1: { ms: [4000, 4000] } },
      },
    },
    quiet: { 'a full queue under quick operators': scan({ RowBatchQueuePutWaitTime: 6000 }) },
  },
  'late-runtime-filter': {
    fires: {
      'from 2.10': filters(
        'Not all filters arrived (arrived: [1], missing [0]), waited for 1s002ms. Arrival delay: 1s.',
      ),
      'before 2.10': filters('Only following filters arrived: 1, waited 998ms'),
    },
    quiet: { 'a long wait that paid off': filters('All filters arrived. Waited 2s500ms. Maximum arrival delay: 3s.') },
  },
  'small-files': {
    fires: {
      'in a profile': reading('partitions=2/400 files=2000 size=2.00GB'),
      'in a plan': scanPlan('partitions=2/400 files=2000 size=2.00GB'),
      'in an old Iceberg snapshot': scanPlan('partitions=2/unknown files=2000 size=2.00GB'),
      'in an excerpt':
        'HDFS_SCAN_NODE (id=0):\nHdfs split stats (<volume id>:<# splits>/<split lengths>): 0:300/3.00 MB 1:200/2.00 MB\n- ScanRangesComplete: 500 (500)',
    },
    quiet: {
      'many large files': reading('partitions=2/400 files=2000 size=400.00GB'),
      'a few small files': reading('partitions=2/400 files=20 size=1.00MB'),
    },
  },
  'too-many-partitions': {
    fires: { 'over the limit': reading('partitions=2/10001 files=8 size=2.00GB') },
    quiet: { 'at the limit': reading('partitions=2/10000 files=8 size=2.00GB') },
  },
  'no-partition-pruning': {
    fires: { 'all of a large table': reading(allPartitions) },
    quiet: {
      'all of a small table': reading('partitions=24/24 files=24 size=900.00MB'),
      'an unpartitioned table': reading('partitions=1/1 files=400 size=90.00GB'),
      'a limit': reading(allPartitions, 'limit: 10'),
      'pruning at run time': reading(allPartitions, '', {
        children: [
          { name: 'Filter 0 (1.00 MB)', counters: { 'Files rejected': 0 } },
          { name: 'Filter 2 (1.00 MB)', counters: { 'Files rejected': 190 } },
        ],
      }),
      'a plan that may prune at run time': scanPlan(allPartitions, 'runtime filters: RF000 -> day'),
    },
  },
  'text-format': {
    fires: {
      'gigabytes of text': scan({ MaterializeTupleTime: 7000 }, text),
      'a plan that names the format': scanPlan(undefined, 'file formats: [TEXT]'),
    },
    quiet: {
      'a small text table': scan({ BytesRead: MB, BytesReadLocal: MB }, text),
      'one text file among Parquet': scan({}, { info: { 'File Formats': 'PARQUET/SNAPPY:99 TEXT/NONE:1' } }),
    },
  },
  'missing-stats': {
    fires: {
      missing: warned('The following tables are missing relevant table and/or column statistics.'),
      corrupt: warned(
        'The following tables have potentially corrupt table statistics.\nDrop and re-compute statistics.',
      ),
      'named in the Summary': { ...HEALTHY, info: { 'Tables Missing Stats': 'sales.orders' } },
    },
    quiet: { 'another warning': warned('The following tables have scan ranges with missing disk id information.') },
  },
  'bad-estimate': {
    fires: { 'far too low': estimated('1.00K'), 'far too high': estimated('3.00G') },
    quiet: {
      'off by a little': estimated('500.00K'),
      'rows dropped by a runtime filter': estimated('3.00G', 'runtime filters: RF000 -> id'),
      'rows cut off by a limit': estimated('3.00G', 'limit: 2000000'),
      'no estimate': estimated('unavailable'),
    },
  },
  'large-broadcast': {
    fires: { 'by the rows that came': joined(5e6, 1e6) },
    quiet: {
      'the smaller side': joined(2e6, 5e6),
      'the larger of two small sides': joined(5000, 10),
      'a partitioned join': joined(5e6, 1e6, 'INNER JOIN, PARTITIONED'),
      'a join that must broadcast': joined(5e6, 1e6, 'NULL AWARE LEFT ANTI JOIN, BROADCAST'),
      "a table's own deletes": joinPlan(CLICKS.replace('976', '12'), USERS, 'LEFT ANTI JOIN, BROADCAST').replace(
        'HASH JOIN',
        'DELETE EVENTS HASH JOIN',
      ),
      'a large table filtered to a few rows': joinPlan(
        `${CLICKS.replace('976', '12')}\nrow-size=20B cardinality=1.00K`,
        `${USERS}\nrow-size=20B cardinality=9.00M`,
      ),
    },
  },
  'insert-sort': {
    fires: {
      'most of the time': { ...SLOW_INSERT, writer: fewFiles },
      'a plan for many partitions': insertPlan('ds', '19.38K'),
    },
    quiet: {
      'a quick sort': { ...SLOW_INSERT, ran: { 2: { ms: [MINUTE, MINUTE] } }, writer: fewFiles },
      'a plan for a few partitions': insertPlan('ds', '24'),
      'a plan with constant keys': insertPlan("2027,'north'"),
      'a plan with constants that have a type': insertPlan("DATE '2027-01-01',CAST('n' AS VARCHAR(5))"),
    },
  },
  'insert-small-files': {
    fires: { 'thousands of small files': { ...SLOW_INSERT, ran: {} } },
    quiet: {
      'thousands of large files': { ...SLOW_INSERT, ran: {}, writer: { FilesCreated: 2000, BytesWritten: 400 * GB } },
    },
  },
  spilling: {
    fires: {
      'an aggregator': aggregate({ children: [{ name: 'GroupingAggregator 0', counters: { SpilledPartitions: 3 } }] }),
      'a buffer pool': aggregate({ children: [{ name: 'Buffer pool', counters: { WriteIoBytes: GB } }] }),
      "a join's builder": {
        ...joined(1e6, 5e6),
        ran: { 2: { children: [{ name: 'Hash Join Builder (join_node_id=2)', counters: { SpilledPartitions: 1 } }] } },
      },
    },
    quiet: { 'spill counters at zero': aggregate({ counters: { SpilledPartitions: 0, WriteIoBytes: 0 } }) },
  },
  skew: {
    fires: { 'one slow host': scan({}, { ms: [2000, 9000, 2100, 1900], rows: 5e5 }) },
    quiet: {
      'an even spread': scan({}, { ms: [4000, 5000, 4500] }),
      'an uneven but quick operator': aggregate({ ms: [1, 300] }),
      'one host': scan({}, { ms: [5000] }),
    },
  },
  'slow-metadata': {
    fires: { 'a long load': { ...HEALTHY, ms: { metadata: 8000 } } },
    quiet: {
      'a short load': { ...HEALTHY, ms: { metadata: 1500 } },
      'long planning': { ...HEALTHY, ms: { metadata: 3000, planning: 9000 } },
    },
  },
  queued: {
    fires: { 'a long queue': { ...HEALTHY, ms: { queued: 30_000 } } },
    quiet: { 'a short queue before a long query': { ...HEALTHY, ms: { queued: 3000, execution: 10 * MINUTE } } },
  },
  'slow-client': {
    fires: { 'an idle client': { ...scan({ RowBatchQueuePutWaitTime: 6000 }), ms: { client: 3 * MINUTE } } },
    quiet: { 'a moment to close a quick query': { ms: { client: 2000 } } },
  },
};

const run = (input: Spec | string) => profiled(typeof input === 'string' ? input : asText(profile(input)));

test('a healthy query gets no finding', async () => {
  expect(await run(HEALTHY)).toMatchObject({ complete: true, warnings: [], findings: [] });
});

describe.each(Object.entries(CASES))('%s', (rule, { fires, quiet }) => {
  test.each(Object.entries(fires))('fires: %s', async (_, input) => {
    expect(rulesOf(await run(input))).toEqual([rule]);
  });
  test.each(Object.entries(quiet))('stays quiet: %s', async (_, input) => {
    expect(await run(input)).toMatchObject({ complete: true, findings: [] });
  });
});

test('findings are ranked by the time that they cost', async () => {
  const report = await run({ ...reading(allPartitions), ms: { metadata: 8000, queued: 20_000, client: 15_000 } });
  expect(report.findings.map(({ rule, evidence }) => [rule, evidence.costMs])).toEqual([
    ['queued', 20_000],
    ['slow-client', 15_000],
    ['slow-metadata', 8000],
    ['no-partition-pruning', 5000],
  ]);
});

test('skew names the host, and tells uneven data from a slow machine', async () => {
  const ms = [2000, 9000, 2100];
  const [machine] = (await run(scan({}, { ms, rows: 1e6 }))).findings;
  const [data] = (await run(scan({}, { ms, rows: [5e5, 2e6, 5e5] }))).findings;
  expect(machine).toMatchObject({
    evidence: { host: 'worker2.example.com:27000' },
    remedy: expect.stringContaining('disks'),
  });
  expect(data).toMatchObject({ evidence: { rowsRatio: 4 }, remedy: expect.stringContaining('unsplittable') });
});

test('small files lead to compaction only where a partition has enough of them to merge', async () => {
  const commandFor = async (layout: string) => (await run(scanPlan(layout))).findings[0].command;
  expect(await commandFor('partitions=20/400 files=2000 size=1.00GB')).toContain('plan compact --table sales.orders');
  expect(await commandFor('partitions=300/400 files=300 size=1.00GB')).toContain('plan repartition sales.orders');
});

test('blocks that moved are fixed by reloading their locations', async () => {
  const { findings } = await run(scan({ ...waiting, BytesReadLocal: 0, BytesReadRemoteUnexpected: GB }));
  expect(findings[0].command).toBe('INVALIDATE METADATA `sales`.`orders`;');
});

test("the inventory tells a plan's format, and a finding shows the table's real layout", async () => {
  const unread = partition('day=3', [], { listing: { state: 'unread', reason: 'denied' } });
  const orders = table([partition('day=1', [MB, GB], { storage: TEXT }), partition('day=2', [MB]), unread]);
  const { findings } = await profiled(scanPlan(), [orders]);
  expect(findings).toMatchObject([{ rule: 'text-format', evidence: { inventoryFiles: 3, inventorySmallFiles: 2 } }]);
  expect(findings[0].message).toContain(
    '3 partitions by day, and 1 GB in 3 text files, 2 of them small, not counting 1',
  );
});

test("before 3.2, a scan's wait for storage is that of its instance", async () => {
  const { ScannerIoWaitTime: _, ...counters } = scanRan({ ...waiting, MaterializeTupleTime: 9000 }).counters;
  const old = asText(profile({ ...HEALTHY, ran: { 0: { ...scanRan(), counters: { ...counters, RowsRead: 30e6 } } } }));
  const report = await run(old.replace(/^ *Instance .*\n/gm, '$& - TotalStorageWaitTime: 7s000ms\n'));
  expect(report.queries[0].scans[0]).toMatchObject({ storageWaitMs: 14_000, decodeMs: 5000 });
  expect(rulesOf(report)).toEqual(['slow-storage']);
});

test('a local catalog loads its tables before it calls them cached', async () => {
  const local = asText(profile({ ...HEALTHY, ms: { metadata: 8000 } }))
    .replace(/^.*Metadata load started.*\n/m, '')
    .replace(/Metadata load finished[^:]*/, 'Metadata of all 1 tables cached');
  expect((await run(local)).findings).toMatchObject([{ rule: 'slow-metadata', evidence: { metadataMs: 8000 } }]);
});

test.each(['LEFT OUTER', 'LEFT SEMI', 'LEFT ANTI'])('the sides of a %s JOIN are not to be swapped', async (kind) => {
  const [{ remedy }] = (await run(joined(5e6, 1e6, `${kind} JOIN, BROADCAST`))).findings;
  expect(remedy).toContain('SHUFFLE');
  expect(remedy).not.toContain('larger table first');
});

test('an exchange for an aggregate or a join is no shuffle of the insert', async () => {
  const plan = insertPlan().replace('SORT', 'AGGREGATE [FINALIZE]');
  const [finding] = (await run({ ...SLOW_INSERT, plan, ran: {} })).findings;
  expect(finding).toMatchObject({ evidence: { shuffled: false }, remedy: expect.stringContaining('SHUFFLE') });
});

test('a partition that every host writes to counts once', async () => {
  const plan = insertPlan().replace(/01:EXCHANGE.*\n\|\n/, '');
  const writer = { ...fewFiles, PartitionsCreated: 600 };
  const [finding] = (await run({ ...SLOW_INSERT, plan, writer })).findings;
  expect(finding).toMatchObject({ rule: 'insert-sort', evidence: { partitions: 600 }, command: undefined });
});

test('a name that a summary has cut short is not taken for a table', async () => {
  const { queries } =
    await run(`Operator  #Hosts  Avg Time  Max Time  #Rows  Est. #Rows  Peak Mem  Est. Peak Mem  Detail
00:SCAN HDFS  2  1s000ms  1s000ms  5.00M  1.00K  1.00 MB  1.00 MB  warehouse_sales.order_...`);
  expect(queries[0].scans).toMatchObject([{ table: null, rowsReturned: 5e6 }]);
});

test('a query that still runs has lasted as long as its slowest operator, or its wait for the client', async () => {
  const running = async (spec: Spec) =>
    await run(asText(profile({ ...spec, info: { 'Query State': 'RUNNING' } })).replace(/^.*Unregister.*\n/m, ''));
  expect((await running({ ...HEALTHY, ms: { client: 0 } })).queries[0]).toMatchObject({
    durationMs: 5020,
    phasesMs: { execution: 5000 },
  });
  expect(rulesOf(await running({ ...HEALTHY, ms: { client: 3 * MINUTE } }))).toEqual(['slow-client']);
});
