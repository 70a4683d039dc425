import { describe, expect, test } from 'vitest';
import type { Table } from '../../src/model/table.ts';
import { GB, HOUR, MB, MINUTE } from '../../src/support/units.ts';
import { partition, table } from '../helpers/tables.ts';
import { audited, rulesOf } from './helpers.ts';
import { auditLog, type Logged, managerJson, times } from './logs.ts';

type Case = [log: string, inventory?: Table[]];

const logged = (statements: Logged[], ...inventory: Table[]): Case => [auditLog(statements), inventory];
const timed = (statements: Logged[]): Case => [managerJson(statements)];
const once = (...sql: string[]) => logged(sql.map((text) => ({ sql: text })));
const hourly = (count: number, sql: string) => times(count, sql, {}, HOUR);
const partitioned = (count: number, more?: Partial<Table>) =>
  table(
    Array.from({ length: count }, (_, day) => partition(`day=${day}`, [MB])),
    more,
  );
const KUDU = table([], { kind: 'kudu' });
const lookups = times(60, (id) => `select * from sales.orders where order_id = ${id}`);
const rowInserts = times(10, (id) => `INSERT INTO sales.orders (id, note) VALUES (${id}, concat('a), (', 'b'))`);
const LOAD = 'insert overwrite sales.orders partition (day) select * from staging.orders';
const JOINS = `${LOAD} o join a on o.a = a.id join b on o.b = b.id left join c on o.c = c.id`;
const named = { catalog_objects: [{ name: 'sales.orders', object_type: 'TABLE', privilege: 'REFRESH' }] };

/** For each rule, logs in which it alone fires, and lookalikes in which nothing does. */
const CASES: Record<string, { fires: Record<string, Case>; quiet: Record<string, Case> }> = {
  'global-invalidate': {
    fires: {
      once: once('INVALIDATE METADATA'),
      'however it is typed': once('/* nightly */ Invalidate\tMetadata ;'),
      'after a comment whose end the log lost': once("-- don't refresh t, it's not enough\nINVALIDATE METADATA"),
      'before a comment': once('invalidate metadata -- just in case'),
    },
    quiet: {
      'of a table': once('INVALIDATE METADATA `sales`.`orders`'),
      'in a literal or a comment': once("select 'invalidate metadata'", '-- invalidate metadata\nselect 1'),
      'a comment before a refresh': once('-- no more invalidate metadata\nREFRESH sales.orders'),
      'a comment before the name': logged([{ sql: 'invalidate metadata -- new\nsales.orders', event: named }]),
      refused: logged([{ sql: 'invalidate metadata', event: { authorization_failure: true } }]),
    },
  },
  'table-invalidate': {
    fires: { 'as a habit': logged(hourly(3, 'invalidate metadata sales.orders')) },
    quiet: { 'once for each new table': logged(times(20, (index) => `invalidate metadata sales.t${index}`)) },
  },
  'table-refresh': {
    fires: {
      'of a table with many partitions': logged(hourly(3, 'refresh sales.orders'), partitioned(100)),
      'of a table that the log shows to have partitions': logged([{ sql: LOAD }, ...hourly(3, 'refresh sales.orders')]),
      'all day, of a table that may have partitions': logged(hourly(24, 'refresh sales.orders')),
    },
    quiet: {
      'of a table without partitions': logged(hourly(24, 'refresh sales.orders'), table([partition('', [MB])])),
      'of a transactional table': logged(hourly(24, 'refresh sales.orders'), partitioned(100, { kind: 'acid' })),
      'of one partition': logged(hourly(24, 'refresh sales.orders partition (day=1)'), partitioned(100)),
      'of no table': logged([...hourly(24, 'refresh functions sales'), ...hourly(24, 'refresh authorization')]),
    },
  },
  'repeated-refresh': {
    fires: {
      'of a table': logged(times(10, 'refresh sales.orders')),
      'of a partition': logged(times(200, "REFRESH sales.orders PARTITION (day='1')")),
    },
    quiet: {
      'of many partitions': logged(times(200, (day) => `REFRESH sales.orders PARTITION (day='${day}')`)),
      'a few an hour': logged(times(20, 'refresh sales.orders', {}, 15 * MINUTE)),
    },
  },
  'statement-loop': {
    fires: {
      'of one statement': logged(times(100, 'select * from sales.orders where order_id = 5')),
      'over values': logged(times(100, (day) => `select sum(total) from sales.orders where day = ${day}`)),
      'over keys that each fetch many rows': timed(
        times(100, (id) => `select * from sales.orders where shop_id = ${id}`, { rows: 5000 }),
      ),
      'under a comment': logged(times(100, (day) => `-- job 7\nselect sum(total) from orders where day = ${day}`)),
    },
    quiet: {
      'a dashboard each minute': logged(times(300, 'select sum(total) from sales.orders', {}, MINUTE)),
      "drivers' statements": logged(
        ['use sales', 'SELECT 1', 'set a=1', 'GET_TABLES'].flatMap((sql) => times(100, sql)),
      ),
      'many users': logged(times(100, 'select sum(total) from t').map((run, user) => ({ ...run, user: `u${user}` }))),
      'different statements under one comment': logged(times(100, (index) => `-- job\nselect * from t${index}`)),
    },
  },
  'key-value-lookup': {
    fires: {
      'by key': logged([...lookups, ...lookups]),
      'of a computed result': logged(
        times(50, (id) => `select * from (select uid, sum(n) from sales.orders group by 1) t where uid in (${id}, 7)`),
      ),
      'by any column, if few rows come back': timed(
        times(50, (name) => `select a from t where b = '${name}'`, { rows: 1 }),
      ),
    },
    quiet: {
      'now and then': logged(lookups.slice(0, 20)),
      'of a partition': logged(times(60, (day) => `select * from sales.orders where day = ${day} and paid = 1`)),
      'of a range': logged(times(60, (id) => `select * from sales.orders where order_id > ${id}`)),
      'with an aggregate': logged(times(60, (id) => `select count(*) from sales.orders where shop_id = ${id}`)),
      'that returns many rows': timed(lookups.map((lookup) => ({ ...lookup, rows: 5000 }))),
      'in Kudu': logged(lookups, KUDU),
    },
  },
  'single-row-insert': {
    fires: {
      'by VALUES': logged(rowInserts),
      'by SELECT without a table': logged(
        times(10, (id) => `insert into table t partition (day=1) select ${id}, now()`),
      ),
      'into a partition that a call names': logged(
        times(10, (id) => `insert into t partition (day=to_date(now()), shop=1) values (${id})`),
      ),
      'under a comment': logged(rowInserts.map(({ sql }) => ({ sql: `-- the app\n${sql}` }))),
    },
    quiet: {
      'of several rows': logged([
        ...times(10, 'insert into t values (1), (2)'),
        ...times(10, 'insert into t values ((1), (2))'),
      ]),
      'that overwrites': logged(times(10, 'insert overwrite t values (1)')),
      'into Kudu': logged([...rowInserts, ...times(10, 'upsert into t values (1)')], KUDU),
    },
  },
  'heavy-insert': {
    fires: {
      long: timed([{ sql: LOAD, workMs: 80 * MINUTE }]),
      'large in memory': timed([{ sql: 'create table t stored as parquet as select * from u', hostBytes: 4 * GB }]),
      'after WITH': timed([{ sql: 'with s as (select * from u) insert into t select * from s', workMs: HOUR }]),
      'complex and frequent, in a log without figures': logged(hourly(10, JOINS)),
    },
    quiet: {
      'a heavy query': timed([{ sql: 'select * from sales.orders', workMs: HOUR, hostBytes: 9 * GB }]),
      'complex but quick': timed(hourly(10, JOINS)),
      'into Kudu': logged(hourly(10, JOINS), KUDU),
      'frequent but simple': logged(hourly(10, LOAD)),
    },
  },
  'left-open': {
    fires: { 'by an idle client': timed([{ sql: LOAD, idleMs: 30 * MINUTE }]) },
    quiet: { 'a long query that is closed at once': timed([{ sql: 'select * from t', workMs: HOUR, idleMs: 2000 }]) },
  },
};

describe.each(Object.entries(CASES))('%s', (rule, { fires, quiet }) => {
  test.each(Object.entries(fires))('fires: %s', async (_, input) => {
    const { findings } = await audited(...input);
    expect(findings.map((finding) => finding.rule)).toEqual([rule]);
    expect(findings[0].evidence).toMatchObject({
      users: ['etl'],
      example: expect.any(String),
      replacement: expect.any(String),
    });
  });
  test.each(Object.entries(quiet))('stays quiet: %s', async (_, input) => {
    expect(await audited(...input)).toMatchObject({ complete: true, findings: [] });
  });
});

test('a finding has counts, users, an example, the replacement and the real layout', async () => {
  const statements = [...times(3, 'REFRESH orders', { user: 'ann', event: named }), { sql: 'refresh SALES.orders' }];
  const [finding] = (await audited(auditLog(statements), [partitioned(120)])).findings;
  expect(finding).toMatchObject({
    table: 'sales.orders',
    command: 'impala-ops plan refresh --table sales.orders --out refresh-sales.orders',
    evidence: {
      count: 4,
      users: ['ann', 'etl'],
      userCounts: [3, 1],
      example: 'refresh orders',
      replacement: 'REFRESH `sales`.`orders` PARTITION (`day`=...)',
      inventoryPartitions: 120,
    },
  });
  expect(finding.message).toContain('120 partitions by day');
});

test('a loop and a rare statement are both found among more shapes than are kept', async () => {
  const noise = times(25_000, (index) => `select c${index} from t`, {}, 100);
  const loop = times(125, 'select max(id) from sales.orders', {}, 20_000);
  const report = await audited(
    auditLog([{ sql: 'invalidate metadata', at: 0 }, ...noise, ...loop].sort((a, b) => a.at - b.at)),
  );
  expect(rulesOf(report)).toEqual(['global-invalidate', 'statement-loop']);
  expect(report.findings[1]).toMatchObject({ table: 'sales.orders', evidence: { count: 125 } });
  expect(report.tables[1].note).toContain('a count may be too low');
});

test('a column after FROM in a function is not taken for the table', async () => {
  const sql = (id: number) => `select extract(year from made), trim(both ' ' from a) from orders where id = ${id}`;
  expect((await audited(managerJson(times(50, sql)))).findings).toMatchObject([{ table: 'sales.orders' }]);
});

test("a loop names its table by the session's database", async () => {
  const { findings } = await audited(managerJson(times(100, 'select max(id) from orders')));
  expect(findings).toMatchObject([{ rule: 'statement-loop', table: 'sales.orders' }]);
});
