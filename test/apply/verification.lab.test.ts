import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { lab, RealWarehouse } from './real.ts';

let warehouse: RealWarehouse;

/** What goes wrong in each partition, whose number in the batch is its place here, and what must be said of it. */
const FAULTS = [
  ['a row is dropped', /10 rows, and the new ones 9/],
  ['a row is doubled', /10 rows, and the new ones 11/],
  ['a value changes', /checksums/],
  ['two columns swap', /checksums/],
  ['NULL becomes empty', /checksums/],
  ['two elements swap', /checksums/],
  ['half of the rows go unseen, in the check too', /old files hold 10 rows, but the engine saw 5/],
  ['nothing', /5 files became 1/],
] as const;

const FAULTY_ROWS = `(SELECT id,
    CASE WHEN n = 3 AND id = 5 THEN 'other' WHEN n = 4 THEN b WHEN n = 5 THEN coalesce(a, '') ELSE a END AS a,
    CASE WHEN n = 4 THEN a ELSE b END AS b,
    CASE WHEN n = 6 AND id = 5 THEN array(tags[1], tags[0]) ELSE tags END AS tags, impala_ops_n, impala_ops_pieces
  FROM (SELECT x.*, impala_ops_n AS n FROM $1 x) y LATERAL VIEW explode(array(1, 2)) v AS copy
  WHERE (copy = 1 OR (n = 2 AND id = 5)) AND NOT (n = 1 AND id = 5) AND NOT (n = 7 AND id < 5))`;
const HALF_SEEN = '(SELECT h.* FROM $1 h WHERE NOT (impala_ops_n = 7 AND id < 5))';

beforeAll(async () => {
  warehouse = await RealWarehouse.create('faults');
  const rows = `SELECT id, IF(id = 3, NULL, concat('a', id)) AS a, concat('b', id) AS b, array('x', 'y') AS tags, k FROM (SELECT 1) one
    LATERAL VIEW posexplode(split(space(9), ' ')) i AS id, s LATERAL VIEW posexplode(split(space(${FAULTS.length - 1}), ' ')) p AS k, t`;
  const tables = ['hive', 'spark'].map(
    (
      table,
    ) => `CREATE TABLE ${table} (id int, a string, b string, tags array<string>) PARTITIONED BY (k int) STORED AS ORC;
      INSERT INTO TABLE ${table} PARTITION (k) SELECT /*+ REPARTITION_BY_RANGE(5, id) */ * FROM (${rows}) r;`,
  );
  await warehouse.spark(tables.join('\n'));
});
afterAll(() => warehouse.drop());

/** A client that has the real engine read other rows than the script says. */
function saboteur(engine: 'hive' | 'spark', numbers: string[]) {
  const renumbered = (sql: string) =>
    sql.replace(/\b(n|impala_ops_n) = (\d)/g, (_, key, fault) => `${key} = ${numbers.indexOf(`k=${fault - 1}`) + 1}`);
  const file = join(warehouse.dir, `${engine}.cjs`);
  const [program, ...args] = lab.engineCommand(engine);
  writeFileSync(
    file,
    `const fs = require('node:fs');
    const script = process.argv.at(-1);
    const sql = fs.readFileSync(script, 'utf8');
    const rows = [${JSON.stringify(renumbered(FAULTY_ROWS))}, ${JSON.stringify(renumbered(HALF_SEEN))}];
    const oldRows = /\\(SELECT h\\.\\* FROM (\\S+_old\`) h\\s+WHERE .*\\s+\\)/g;
    const parts = sql.split(/(?=^SELECT 'impala-ops)/m).map((part, index) => part.replace(oldRows, rows[index]));
    fs.writeFileSync(script, parts.join(''));
    const args = [...${JSON.stringify(args)}, ...process.argv.slice(2)];
    process.exitCode = require('node:child_process').spawnSync(${JSON.stringify(program)}, args, { stdio: 'inherit' }).status;`,
  );
  return { command: [process.execPath, file] };
}

it.each(['hive', 'spark'] as const)('%s: no faulty rewrite is swapped in', async (engine) => {
  const before = await warehouse.files(engine);
  const plan = await warehouse.plan('compact', '--engine', engine, '--table', `${warehouse.db}.${engine}`);
  warehouse.configure({
    [engine]: saboteur(
      engine,
      plan.targets.map(({ partition }: { partition: string }) => partition),
    ),
  });
  const { targets } = await warehouse.run(['apply', plan.dir, '--execute'], 4);

  const details = Object.fromEntries(
    targets.map(({ partition, detail }: Record<string, string>) => [partition, detail]),
  );
  expect(details).toEqual(
    Object.fromEntries(FAULTS.map(([, detail], index) => [`k=${index}`, expect.stringMatching(detail)])),
  );
  const untouched = ({ path }: { path: string }) => !path.includes(`/k=${FAULTS.length - 1}/`);
  const ids = (files: typeof before) => files.filter(untouched).map(({ status }) => status.fileId);
  expect(ids(await warehouse.files(engine))).toEqual(ids(before));
});
