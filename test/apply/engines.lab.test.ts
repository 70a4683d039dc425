import { gzipSync } from 'node:zlib';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { RealWarehouse, sortedLines } from './real.ts';

/** Each column's type, and three of its values. A fourth row is all NULL. */
const SCALARS: Record<string, [type: string, ...values: string[]]> = {
  flag: ['boolean', 'true', 'false', 'true'],
  tiny: ['tinyint', '-128', '0', '127'],
  small: ['smallint', '-32768', '0', '32767'],
  id: ['int', '1', '2', '3'],
  big: ['bigint', "'-9223372036854775808'", '0', "'9223372036854775807'"],
  ratio: ['float', "'NaN'", "'-0.0'", "'1.1754944E-38'"],
  real_: ['double', "'NaN'", "'-Infinity'", "'0.30000000000000004'"],
  price: ['decimal(9,2)', '-0.01', '0', '9999999.99'],
  wide: ['decimal(38,10)', "'-1234567890123456789012345678.0123456789'", '0', "'0.0000000001'"],
  note: ['string', "''", "'N'", "'Köln, 运 \\\\N'"],
  blob: ['binary', "unhex('00ff80')", "unhex('')", "unhex('4e')"],
};
const TIMES: typeof SCALARS = {
  day: ['date', "'1900-01-01'", "'1970-01-01'", "'9999-12-31'"],
  at: ['timestamp', "'2021-11-07 01:02:03.123456789'", "'1970-01-01 00:00:00'", "'1950-06-01 23:59:59.000000001'"],
};
const PADDED: typeof SCALARS = {
  code: ['char(4)', "'a'", "''", "'abcd'"],
  label: ['varchar(5)', "'a '", "''", "'abcde'"],
};
const NESTED: typeof SCALARS = {
  tags: ['array<string>', "array('a', '', NULL)", "array('a,b')", "split('x', ',')"],
  scores: ['map<string,int>', "map('a', 1, 'b', cast(NULL AS int))", "map('', 0)", "map('c', 3)"],
  point: [
    'struct<x:int,names:array<struct<n:string>>>',
    ...[1, 2, 3].map(
      (x) => `named_struct('x', ${x}, 'names', array(named_struct('n', 'v${x}'), named_struct('n', '')))`,
    ),
  ],
};
const ODD_VALUES = ["'a:b c%é+1'", "'o\\'x\\073\\044{y}/运'", 'cast(NULL AS string)'];

function create(table: string, format: string, columns: typeof SCALARS, properties = '') {
  const quoted = Object.entries(columns).map(([name, [type]]) => `\`${name}\` ${type}`);
  const cells = Object.entries(columns).map(([name, [type, ...values]]) => {
    const cast = (value: string) => (type.includes('<') ? value : `cast(${value} AS ${type})`);
    return `CASE r ${values.map((value, row) => `WHEN ${row} THEN ${cast(value)}`).join(' ')} END AS \`${name}\``;
  });
  const key = `CASE p ${ODD_VALUES.map((value, index) => `WHEN ${index} THEN ${value}`).join(' ')} END`;
  return `CREATE TABLE ${table} (${quoted.join(', ')}) PARTITIONED BY (k string) STORED AS ${format} ${properties};
    INSERT INTO TABLE ${table} PARTITION (k) SELECT ${cells.join(', ')}, ${key} FROM (SELECT 1) one
    LATERAL VIEW explode(array(0, 1, 2, 3)) a AS r LATERAL VIEW explode(array(0, 1, 2)) b AS p;\n`;
}

/** Every value of every table, as each engine reads it, and as the raw bytes of Parquet and text files spell it. */
async function readAll(warehouse: RealWarehouse, readers: { hive: string[]; spark: string[]; parquet: string[] }) {
  const select = (tables: string[]) => tables.map((table) => `SELECT '${table}', * FROM ${table};`).join('\n');
  const [hive, spark] = await Promise.all([
    warehouse.hive(select(readers.hive)),
    warehouse.spark(select(readers.spark)),
  ]);
  const raw: string[] = [];
  for (const table of [...readers.parquet, 'lines']) {
    for (const { path } of await warehouse.files(table)) {
      if (path.endsWith('.gz')) continue;
      const bytes = (await warehouse.fs.read(path))!;
      const rows = table === 'lines' ? bytes.toString('latin1').split('\n').slice(0, -1) : await rawRows(bytes);
      raw.push(...rows.map((row) => `${path.replace(/[^/]*$/, '')} ${row}`));
    }
  }
  return { hive: sortedLines(hive), spark: sortedLines(spark), raw: raw.sort() };
}

async function rawRows(bytes: Buffer) {
  const parsers = {
    timestampFromNanoseconds: String,
    stringFromBytes: (text: Uint8Array) => Buffer.from(text).toString('hex'),
  };
  const rows = await parquetReadObjects({ file: new Uint8Array(bytes).buffer, parsers });
  return rows.map((row) =>
    JSON.stringify(row, (_, value) =>
      ['bigint', 'number'].includes(typeof value) ? (Object.is(value, -0) ? '-0' : `${value}`) : value,
    ),
  );
}

/** Lines that no column type would keep: a padded number, a field too many, a NULL mark, an empty line. */
async function createLines(warehouse: RealWarehouse, more: string) {
  await warehouse.hive(`CREATE TABLE lines (n int, s string) PARTITIONED BY (k string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';
    ALTER TABLE lines ADD PARTITION (k='flume') PARTITION (k='flink');`);
  const content = Buffer.from(`007,a,extra\nx,\\N\n\\N\n\n1,\u0001\n${more}`, 'latin1');
  for (const file of [1, 2, 3]) {
    await warehouse.fs.create(`${warehouse.root}/lines/k=flume/events.170000000000${file}`, content);
    await warehouse.fs.create(`${warehouse.root}/lines/k=flink/part-0-${file}.gz`, gzipSync(content));
  }
}

async function codecsOf(warehouse: RealWarehouse, table: string) {
  const footers = await Promise.all(
    (await warehouse.files(table)).map(async ({ path }) =>
      parquetMetadata(new Uint8Array((await warehouse.fs.read(path))!).buffer),
    ),
  );
  return new Set(footers.map(({ row_groups }) => row_groups[0]?.columns[0]?.meta_data?.codec));
}

describe('Hive', () => {
  let warehouse: RealWarehouse;
  const tables = ['pq', 'orcs', 'avros', 'whole'];
  const readers = { hive: [...tables, 'lines'], spark: [...tables, 'lines'], parquet: ['pq', 'whole'] };

  beforeAll(async () => {
    warehouse = await RealWarehouse.create('by_hive');
    await warehouse.hive(
      `SET parquet.compression=SNAPPY; SET hive.exec.compress.output=true; SET avro.output.codec=deflate;
      ${create('pq', 'PARQUET', { ...SCALARS, ...TIMES, ...PADDED })}
      ${create('orcs', 'ORC', { ...SCALARS, ...TIMES, ...PADDED, ...NESTED }, "TBLPROPERTIES ('orc.compress'='SNAPPY')")}
      ${create('avros', 'AVRO', { ...SCALARS, ...TIMES, ...NESTED })}
      SET parquet.compression=UNCOMPRESSED;
      CREATE TABLE whole STORED AS PARQUET TBLPROPERTIES ('sort.columns'='id') AS
      SELECT id, md5(cast(id AS string)) AS text FROM (SELECT 1) one LATERAL VIEW posexplode(split(space(2999), ' ')) a AS id, s;`,
    );
    await Promise.all([
      ...tables.map((table) => warehouse.multiply(table, table === 'whole' ? 8 : 3)),
      createLines(warehouse, '2,\u00b9\u00fe not UTF-8\n'),
    ]);
  });
  afterAll(() => warehouse.drop());

  it('compacts every format and type, and every reader gets the same values', async () => {
    const whole = `${warehouse.root}/whole`;
    await warehouse.fs.create(`${whole}/_SUCCESS`, '');
    await warehouse.fs.setAcl(whole, [
      'user::rwx',
      'user:analyst:r-x',
      'group::---',
      'other::---',
      'default:user:analyst:r-x',
    ]);
    await warehouse.fs.setOwner(whole, { owner: 'etl', group: 'staff' });
    await warehouse.fs.setStoragePolicy(whole, 5);
    const attributes = async () => {
      const { owner, group, permission, storagePolicy } = (await warehouse.fs.status(whole))!;
      return [owner, group, permission, storagePolicy, await warehouse.fs.acl(whole)];
    };
    const [before, attributesBefore] = [await readAll(warehouse, readers), await attributes()];
    expect(before.hive.filter((row) => row.includes('01:02:03.123456789'))).toHaveLength(18);

    const plan = await warehouse.plan('compact', '--engine', 'hive', '--target-size', '400KB');
    expect([plan.targets.length, plan.skipped]).toEqual([12, []]);
    expect((await warehouse.run(['apply', plan.dir, '--execute'])).counts.done).toBe(12);

    expect(await readAll(warehouse, readers)).toEqual(before);
    for (const table of ['pq', 'orcs', 'avros']) expect(await warehouse.files(table)).toHaveLength(3);
    expect((await warehouse.files('lines')).map(({ path }) => path.endsWith('.gz'))).toEqual([true, false]);
    expect([await codecsOf(warehouse, 'pq'), await codecsOf(warehouse, 'whole')]).toEqual([
      new Set(['SNAPPY']),
      new Set(['UNCOMPRESSED']),
    ]);
    const pieces = (await warehouse.files('whole')).map(({ status }) => status.length);
    expect(pieces.length).toBeGreaterThan(1);
    expect(Math.max(...pieces) / Math.min(...pieces)).toBeLessThan(1.3);
    expect([await attributes(), (await warehouse.fs.status(`${whole}/_SUCCESS`))?.length]).toEqual([
      attributesBefore,
      0,
    ]);
    expect(warehouse.impalaLog).toContain(`REFRESH \`${warehouse.db}\`.\`whole\`;`);
    expect((await warehouse.plan('compact', '--target-size', '400KB')).targets).toEqual([]);
    expect((await warehouse.run(['status'])).items.map(({ kind }: { kind: string }) => kind)).toEqual(
      Array(5).fill('backup'),
    );
  });
});

describe('Spark', () => {
  let warehouse: RealWarehouse;
  const tables = ['pq', 'orcs', 'avros'];
  const readers = { hive: ['orcs', 'avros', 'lines'], spark: [...tables, 'lines'], parquet: ['pq'] };

  beforeAll(async () => {
    warehouse = await RealWarehouse.create('by_spark');
    const empties: typeof SCALARS = {
      none: ['map<string,array<int>>', 'map()', "map('a', array())", "map('a', NULL)"],
    };
    await Promise.all([
      warehouse.spark(
        `${create('pq', 'PARQUET', { ...SCALARS, ...TIMES, ...NESTED, ...empties })} ${create('orcs', 'ORC', { ...SCALARS, ...NESTED })}`,
      ),
      warehouse.hive(`${create('avros', 'AVRO', { ...SCALARS, ...NESTED })} ${create('nanos', 'PARQUET', TIMES)}`),
    ]);
    await Promise.all([
      ...[...tables, 'nanos'].map((table) => warehouse.multiply(table, 3)),
      createLines(warehouse, ''),
    ]);
  });
  afterAll(() => warehouse.drop());

  it('compacts what it can keep, and skips the rest with the reason', async () => {
    const before = await readAll(warehouse, readers);
    const plan = await warehouse.plan('compact', '--engine', 'spark');
    expect(plan.skipped).toMatchObject(
      Array(3).fill({ table: `${warehouse.db}.nanos`, reason: expect.stringMatching(/timestamps that Hive wrote/) }),
    );
    expect((await warehouse.run(['apply', plan.dir, '--execute'])).counts.done).toBe(11);

    expect(await readAll(warehouse, readers)).toEqual(before);
    for (const table of tables) expect(await warehouse.files(table)).toHaveLength(3);
    expect((await warehouse.plan('compact', '--engine', 'spark')).targets).toEqual([]);
  });

  it("does not let Spark cut Hive's nanoseconds when the file names hide the writer", async () => {
    for (const { path } of await warehouse.files('nanos'))
      await warehouse.fs.rename(path, path.replace(/[^/]*$/, 'data-$&'));
    const plan = await warehouse.plan('compact', '--engine', 'spark', '--table', `${warehouse.db}.nanos`);
    const { targets } = await warehouse.run(['apply', plan.dir, '--execute'], 4);
    expect(targets).toMatchObject(
      Array(3).fill({ state: 'skipped', detail: expect.stringMatching(/timestamps written by hive/) }),
    );
    expect((await warehouse.plan('compact', '--engine', 'spark', '--table', `${warehouse.db}.nanos`)).targets).toEqual(
      [],
    );
  });
});
