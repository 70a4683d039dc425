import fc from 'fast-check';
import { expect, it } from 'vitest';
import { statsParameters } from '../../src/demo/metastore/catalog.ts';
import { locationOf, parametersOf, statsOf } from '../../src/hms/values.ts';

it("tells Impala's plain statistics from its incremental ones", () => {
  expect(statsOf('0', 'HBYAAAA=')).toEqual({ rows: 0, computed: 'plain', computedRows: 0 });
  expect(statsOf('0', 'HBYAABsAAA==')).toEqual({ rows: 0, computed: 'incremental', computedRows: 0 });
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2 ** 50 }), fc.constantFrom('plain', 'incremental'), (rows, computed) => {
      const blob = statsParameters(rows, computed).impala_intermediate_stats_chunk0;
      expect(statsOf('7', blob)).toEqual({ rows: 7, computed, computedRows: rows });
    }),
  );
});

it.each([null, '', '-1', '-5', 'many'])('takes numRows %j for unknown', (numRows) => {
  expect(statsOf(numRows, 'not a blob')).toEqual({ rows: null, computed: 'none' });
});

it('keeps no secret of a table, and leaves HDFS paths alone', () => {
  const rows = [
    [1, 'hive.sql.dbcp.password', 'hunter2'],
    [1, 'kafka.consumer.sasl.jaas.config', 'hunter2'],
    [1, 'url', 'jdbc:mysql://db/x?password=hunter2'],
    [1, 'avro.schema.url', 'hdfs://nn:8020/user/a@b/s.avsc'],
  ];
  expect(parametersOf(rows)).toEqual({
    'avro.schema.url': 'hdfs://nn:8020/user/a@b/s.avsc',
    url: 'jdbc:mysql://db/x?password=***',
  });
  expect(locationOf('s3a://KEY:hunter2@bucket/t')).toBe('s3a://KEY:***@bucket/t');
  expect(locationOf('hdfs://nn:8020/t/mail=a@b')).toBe('hdfs://nn:8020/t/mail=a@b');
});
