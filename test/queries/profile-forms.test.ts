import { deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { profileReport } from '../../src/queries/profile/report.ts';
import { webPageText } from '../../src/queries/profile/text-form.ts';
import { GB, MB } from '../../src/support/units.ts';
import { CLICKS, HEALTHY, joinPlan, scanPlan, scanRan, USERS } from './cases.ts';
import { figuresOf, layouts, profiled, rulesOf, saved } from './helpers.ts';
import { asArchive, asJson, asText, asThrift, ID, type Node, profile } from './profiles.ts';

const TREE = profile({
  ...HEALTHY,
  sql: 'select count(*) from orders -- a < b & c\nwhere id > 7',
  plan: scanPlan('partitions=2/400 files=2000 size=2.00GB'),
  ran: { 0: scanRan({}, { rows: [999_999, 1_000_002] }) },
  ms: { metadata: 4000, queued: 2000 },
});
const TEXT = asText(TREE);
const html = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&#62;');

test('sums the instances, and leaves out their average', async () => {
  const [query] = (await profiled(TEXT)).queries;
  expect(query).toMatchObject({
    id: ID,
    statement: 'select count(*) from orders where id > ?',
    durationMs: 11_125,
    phasesMs: { metadata: 4000, planning: 20, queued: 2000, execution: 5100, client: 5 },
    scans: [{ table: 'sales.orders', instances: 2, bytesRead: 2 * GB, rowsReturned: 2_000_001 }],
  });
});

test.each(
  Object.entries({
    JSON: asJson(TREE),
    'indented JSON in a list': JSON.stringify([JSON.parse(asJson(TREE))], null, '\t'),
    'a profile log': asArchive(TREE),
    'base64 with zlib, in lines': deflateSync(asThrift(TREE)).toString('base64').replace(/.{76}/g, '$&\n'),
    'base64 without zlib': asThrift(TREE).toString('base64'),
    "text in Cloudera Manager's reply": JSON.stringify({ details: TEXT }),
    "Thrift in Cloudera Manager's reply": JSON.stringify({ details: asThrift(TREE).toString('base64') }),
    gzip: gzipSync(TEXT),
    'Windows line ends and a byte-order mark': `\ufeff${TEXT.replaceAll('\n', '\r\n')}`,
    'a profile log with Windows line ends': `\ufeff${asArchive(TREE).replace('\n', '\r\n')}`,
    'a shell transcript': `[host:21000] sales> profile;\nQuery Runtime Profile:\n${TEXT}\n[host:21000] sales> exit;\n`,
    'a saved web page': `<!DOCTYPE html>\n<html><body><h2>Profile</h2><pre id="text">${html(TEXT)}</pre></body></html>`,
    'a web page with non-breaking spaces': `<!DOCTYPE html>\n<html><pre>${html(TEXT).replaceAll(' ', '&nbsp;')}</pre></html>`,
    'a paste without indentation': TEXT.replace(/^ +/gm, ''),
    'a paste with squeezed and non-breaking spaces': TEXT.replace(/ +/g, '\u00a0').replaceAll('\n', '\n\n'),
  }),
)('%s reads as the text does', async (_, content) => {
  const report = await profiled(content);
  expect(report.warnings).toEqual([]);
  expect(figuresOf(report)).toEqual(figuresOf(await profiled(TEXT)));
});

test('any entity of a saved web page is decoded, and only once', () => {
  expect(webPageText('<pre>K&ouml;ln &#x1F600; &#128512; &amp;lt; a&copy=1</pre>')).toBe('Köln 😀 😀 &lt; a&copy=1');
});

describe('other printers', () => {
  const printers = {
    'raw values in brackets': [
      '5.00s (5000000000)',
      '1.0 GiB (1073741824)',
      '1,000,000 (1000000)',
      '1.5m (90000000000)',
    ],
    'raw values alone': ['5000000000', '1073741824', '1000000', '90000000000'],
  };
  test.each(Object.entries(printers))('%s', async (_, [time, bytes, rows, end]) => {
    const { queries, complete } = await profiled(`Query (id=${ID})
  Summary
    Query State: FINISHED
    Query Timeline
      Planning finished: ${time}
      Unregister query: ${end}
  ImpalaServer
    - ClientFetchWaitTimer: ${time}
  Execution Profile ${ID}
    Fragment F00
      Instance ${ID} (host=worker1:22000)
        HDFS_SCAN_NODE (id=0)
          - BytesRead: ${bytes}
          - RowsReturned: ${rows}
          - TotalRawHdfsReadTime(*): ${time}
          - TotalTime: ${time}\n`);
    expect(complete).toBe(true);
    expect(queries[0].phasesMs).toMatchObject({ planning: 5000, execution: 80_000, client: 5000 });
    expect(queries[0].scans).toMatchObject([{ bytesRead: GB, readMs: 5000, rowsPerSecond: 200_000 }]);
  });
});

describe('the aggregated form', () => {
  test('in text, a mean counts for each instance and a plain value for one', async () => {
    const { queries } = await profiled(`Fragment F00 [4 instances]:
    Instances:
      [0] Instance ${ID} (host=worker1:27000)
      HDFS_SCAN_NODE (id=0) [4 instances]:(Total: 1s000ms, non-child: 1s000ms, % non-child: 100.00%)
        Table Name[0-3]: sales.orders
         - BytesRead: mean=2.00 MB (2097152) min=1.00 MB (1048576) p50=2.00 MB (2097152) max=3.00 MB (3145728)
           [1.00 MB, 2.00 MB, 2.00 MB, 3.00 MB]
         - RowsReturned: 12 (12)`);
    expect(queries[0].scans).toMatchObject([
      { table: 'sales.orders', bytesRead: 8 * MB, rowsReturned: 12, nodeMs: 4000 },
    ]);
  });

  test('in Thrift, only the instances that have a counter count', async () => {
    const scan: Node = { name: 'HDFS_SCAN_NODE (id=0)', counters: { BytesRead: 5 * GB } };
    const tree = { name: `Query (id=${ID})`, children: [{ name: 'Fragment F00', children: [scan] }] };
    const { queries } = await profiled(asThrift(tree, [true, false, true]).toString('base64'));
    expect(queries[0].scans[0].bytesRead).toBe(10 * GB);
  });
});

test('a statement that imitates a profile stays a statement', async () => {
  const sql = `select 1 /*\ndb_user,sql\nQuery (id=1:2):\n    User: intruder\n    Plan: \nHDFS_SCAN_NODE (id=9):\n - BytesRead: 1 (1)\n*/ from t`;
  const { queries } = await profiled(asText(profile({ ...HEALTHY, sql })));
  expect(queries).toMatchObject([
    { id: ID, user: 'analyst', statement: 'select ? from t', scans: [{ bytesRead: 2 * GB }] },
  ]);
});

test('a file holds any number of profiles, and one can be picked by its id', async () => {
  const other = profile({ ...HEALTHY, id: 'beef:100' });
  for (const print of [asText, asJson, asArchive]) {
    const files = [saved(`${print(TREE)}\n${print(other)}`)];
    const ids = async (query?: string) =>
      ((await profileReport(files, { layouts: layouts(), query })).details.queries as { id: string }[]).map(
        ({ id }) => id,
      );
    expect(await ids()).toEqual([ID, 'beef:100']);
    expect(await ids('be')).toEqual(['beef:100']);
    await expect(ids('c0')).rejects.toThrow("No query's id starts with c0");
  }
});

describe('plans', () => {
  const plan = joinPlan(CLICKS, USERS);
  const rule = `+${'-'.repeat(62)}+`;
  const boxed = (text: string) =>
    [
      rule,
      `| ${'Explain String'.padEnd(60)} |`,
      rule,
      ...text.split('\n').map((line) => `| ${line.padEnd(60)} |`),
      rule,
    ].join('\n');

  test("read the same in the shell's box, one after another", async () => {
    const { queries, findings } = await profiled(`> explain a;\n${boxed(plan)}\n> explain b;\n${boxed(scanPlan())}\n`);
    const [bare] = (await profiled(plan)).queries;
    expect(queries.map(({ scans }) => scans.length)).toEqual([2, 1]);
    expect(queries[0].scans).toEqual(bare.scans);
    expect(findings[0].rule).toBe('large-broadcast');
  });

  test('are joined across fragments that are drawn apart', async () => {
    const verbose = `F00:PLAN FRAGMENT [RANDOM]
  02:HASH JOIN [INNER JOIN, BROADCAST]
  |--03:EXCHANGE [BROADCAST]
  01:SCAN HDFS [weblog.users u]
     ${USERS}
F01:PLAN FRAGMENT [RANDOM]
  DATASTREAM SINK [FRAGMENT=F00, EXCHANGE=03, BROADCAST]
  00:SCAN HDFS [weblog.clicks c]
     ${CLICKS}`;
    expect(rulesOf(await profiled(verbose))).toContain('large-broadcast');
  });

  test('say so when they are cut', async () => {
    expect(await profiled(plan.slice(0, plan.indexOf('01:SCAN')))).toMatchObject({ complete: false });
  });
});

describe('bad input', () => {
  test.each(Object.entries({ text: TEXT, JSON: asJson(TREE), archived: asArchive(TREE) }))(
    'a truncated %s profile gives what can be read, and says so',
    async (_, content) => {
      const report = await profiled(content.slice(0, Math.floor(content.length * 0.93)));
      expect(report.complete).toBe(false);
      expect(report.warnings.join()).toContain(`${ID} is truncated`);
      expect(report.queries[0].durationMs).toBe(11_125);
      expect(rulesOf(report)).toContain('small-files');
    },
  );

  test('where instances are cut off, their average stands in', async () => {
    const { queries } = await profiled(TEXT.slice(0, TEXT.lastIndexOf('Instance ')));
    expect(queries[0]).toMatchObject({ truncated: true, scans: [{ bytesRead: 2 * GB }] });
  });

  test('a bad line of a profile log is counted and skipped', async () => {
    const { queries, warnings } = await profiled(`${asArchive(TREE)}1 a:b AAAA\nnonsense\n${asArchive(TREE)}`);
    expect(queries).toHaveLength(2);
    expect(warnings).toEqual([expect.stringContaining('skipped 2 records that could not be read; the first: line 2')]);
  });

  test.each([
    ['prose', 'Dear team,\nthe cluster is slow.', /no known kind.*text profile.*JSON profile.*profile log.*EXPLAIN/],
    ['nothing', '', /is empty/],
    ['an audit log', '{"1798761600000":{"user":"a"}}', /an audit log, which "impala-ops audit" reads/],
    ['deep JSON', `{"profile_name":"x","child_profiles":${'['.repeat(2000)}`, /deeper than the limit of 1000/],
    ['a huge plan', Array.from({ length: 5001 }, (_, id) => `0${id}:SELECT`).join('\n'), /limit of 5,000/],
  ])('%s is refused', async (_, content, message) => {
    await expect(profiled(content)).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
  });

  test('what inflates past the limit is refused', async () => {
    const bomb = Buffer.alloc(129 * MB, ' ');
    const archived = `1798761600000 ${ID} ${deflateSync(bomb, { level: 1 }).toString('base64')}\n`;
    await expect(profiled(archived)).rejects.toThrow(/line 1 .* over the limit of 128 MB/);
    const member = gzipSync(bomb.subarray(0, MB));
    const zipped = Buffer.concat([gzipSync(TEXT), ...Array(129).fill(member)]);
    await expect(profiled(zipped)).rejects.toThrow(/over the limit of 128 MB/);
  });
});
