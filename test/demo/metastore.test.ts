import pg from 'pg';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { type Cluster, startCluster, statsParameters } from '../helpers/cluster.ts';

let cluster: Cluster;
let pool: pg.Pool;
beforeAll(async () => {
  cluster = await startCluster();
  pool = new pg.Pool({ connectionString: cluster.env.IMPALA_OPS_METASTORE, max: 4 });
});
beforeEach(() => cluster.reset());
afterAll(async () => {
  await pool.end();
  await cluster.close();
});

async function partitions() {
  const sql = 'SELECT "PART_NAME", "LOCATION" FROM "PARTITIONS" JOIN "SDS" USING ("SD_ID") ORDER BY "PART_ID"';
  return (await pool.query({ text: sql, rowMode: 'array' })).rows;
}

test('a client sees each change to the catalog at once', async () => {
  cluster.addTable('a.t', { keys: { k: 'string' } });
  cluster.addPartition('a.t', ['x\\y:运'], [1]);
  cluster.addPartition('a.t', 'k=2', [1]);
  expect((await partitions())[0]).toEqual(['k=x%5Cy%3A运', 'hdfs://demo/warehouse/a.db/t/k=x%5Cy%3A运']);
  cluster.catalog.dropPartition('a.t', ['x\\y:运']);
  cluster.catalog.alterPartition('a.t', 'k=2', { location: '/else\twhere' });
  expect(await partitions()).toEqual([['k=2', '/else\twhere']]);
  cluster.catalog.dropDatabase('a');
  expect(await partitions()).toEqual([]);
});

test('connections do not get each other’s statements', async () => {
  const numbers = Array.from({ length: 200 }, (_, n) => n);
  const answers = numbers.map(async (n) => (await pool.query(`SELECT $1::int + ${n} AS sum`, [n])).rows[0].sum);
  expect(await Promise.all(answers)).toEqual(numbers.map((n) => 2 * n));
});

test('clients cannot write, and a read-only session does not stop the catalog', async () => {
  await expect(pool.query('DELETE FROM "TBLS"')).rejects.toThrow('permission denied');
  await pool.query('SET default_transaction_read_only = on');
  cluster.addTable('a.t', { keys: { k: 'int' } });
  cluster.addPartition('a.t', ['1'], []);
  expect(await partitions()).toHaveLength(1);
});

test('statistics blobs are spelled as Impala spells them', () => {
  expect(statsParameters(0, 'plain').impala_intermediate_stats_chunk0).toBe('HBYAAAA=');
  expect(statsParameters(0, 'incremental').impala_intermediate_stats_chunk0).toBe('HBYAABsAAA==');
});
