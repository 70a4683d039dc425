import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectHdfs } from '../src/hdfs/connect.ts';
import type { Filesystem } from '../src/hdfs/filesystem.ts';
import { walk } from '../src/hdfs/walk.ts';
import { Lab, listens } from '../test/lab/index.ts';
import { formatSeconds, measure, PRODUCT, printTable } from './measure.ts';

const PARTITIONS = 100;
const FILES = 20;
const ROWS = 500;
const TARGET = 3;

/** Two tables with the same small Parquet files, which Hive itself wrote. */
async function createTables(lab: Lab, filesystem: Filesystem, db: string): Promise<void> {
  const partitions = Array.from({ length: PARTITIONS }, (_, day) => `PARTITION (day=${day})`).join(' ');
  const table = (name: string): string =>
    `CREATE TABLE ${name} (id bigint, url string, cost double) PARTITIONED BY (day int) STORED AS PARQUET;`;
  await lab.hive(`CREATE DATABASE ${db}; USE ${db}; SET hive.exec.dynamic.partition.mode=nonstrict; SET parquet.compression=SNAPPY;
    ${['seed', 'product', 'runbook'].map(table).join('\n')}
    ALTER TABLE product ADD ${partitions}; ALTER TABLE runbook ADD ${partitions};
    INSERT INTO TABLE seed PARTITION (day) SELECT f * ${ROWS} + r, md5(concat(f, '/', r)), r / 7, f FROM (SELECT 1) one
    LATERAL VIEW posexplode(split(space(${FILES - 1}), ' ')) a AS f, s LATERAL VIEW posexplode(split(space(${ROWS - 1}), ' ')) b AS r, t;`);
  const root = `/warehouse/${db}.db`;
  for (let file = 0; file < FILES; file++) {
    const content = (await filesystem.read(`${root}/seed/day=${file}/000000_0`)) ?? '';
    const paths = ['product', 'runbook'].flatMap((name) =>
      Array.from({ length: PARTITIONS }, (_, day) => `${root}/${name}/day=${day}/000000_0_copy_${file}`),
    );
    await Promise.all(paths.map((path) => filesystem.create(path, content)));
  }
}

/** Compaction with every check, against the usual runbook: one INSERT OVERWRITE for each partition, in one client run. */
export async function run(): Promise<void> {
  const lab = new Lab();
  const wasUp = await listens(lab.ports.hive);
  await lab.up({ engines: true });
  const hdfs = await connectHdfs({ webhdfs: [lab.hdfs.url], hdfsUser: lab.user });
  const db = `bench_${randomBytes(3).toString('hex')}`;
  const dir = mkdtempSync(join(tmpdir(), 'impala-ops-bench-'));
  try {
    await createTables(lab, hdfs.primary, db);
    const config = {
      stateDir: dir,
      table: `${db}.product`,
      olderThan: '0',
      workDir: `/work/${db}`,
      engines: { hive: { command: lab.engineCommand('hive') } },
    };
    writeFileSync(join(dir, 'impala-ops.yaml'), JSON.stringify(config));
    const statements = Array.from(
      { length: PARTITIONS },
      (_, day) =>
        `INSERT OVERWRITE TABLE ${db}.runbook PARTITION (day=${day}) SELECT id, url, cost FROM ${db}.runbook WHERE day=${day};`,
    );
    writeFileSync(join(dir, 'runbook.sql'), ['SET parquet.compression=SNAPPY;', ...statements].join('\n'));

    // The product goes first, so that a HiveServer2 that is still warming up counts against it.
    let seconds = 0;
    for (const args of ['scan', 'plan compact --out plan', 'apply plan --execute --no-refresh']) {
      seconds += (await measure([...PRODUCT, ...args.split(' ')], { cwd: dir, env: lab.env })).seconds;
    }
    const runbook = await measure([...lab.engineCommand('hive'), '--silent=true', '-f', 'runbook.sql'], { cwd: dir });

    const sums = await lab.hive(
      ['product', 'runbook'].map((name) => `SELECT count(id), sum(id), sum(crc32(url)) FROM ${db}.${name};`).join('\n'),
    );
    if (new Set(sums.trim().split('\n')).size !== 1) throw new Error(`The two tables differ:\n${sums}`);
    const filesIn = async (name: string): Promise<string> => {
      const entries = (await walk(hdfs.primary, `/warehouse/${db}.db/${name}`)) ?? [];
      return String(entries.filter(({ status }) => status.type === 'FILE').length);
    };
    printTable(
      [`${PARTITIONS} partitions of ${FILES} files`, 'Time', 'Files left'],
      [
        ['One INSERT OVERWRITE each, no checks', formatSeconds(runbook.seconds), await filesIn('runbook')],
        ['scan, plan compact and apply', formatSeconds(seconds), await filesIn('product')],
      ],
    );
    const { longestAbsence } = JSON.parse(readFileSync(join(dir, 'plan/result.json'), 'utf8'));
    console.log(`\n${(runbook.seconds / seconds).toFixed(1)} times as fast; the target is ${TARGET}.`);
    console.log(
      `The longest that a directory was absent, from sending the first rename to the second's reply: ${Math.round(longestAbsence)} ms.`,
    );
  } finally {
    await lab.hive(`DROP DATABASE IF EXISTS ${db} CASCADE;`);
    await hdfs.primary.delete(`/work/${db}`, { recursive: true });
    await hdfs.close();
    rmSync(dir, { recursive: true });
    if (!wasUp) await lab.down();
  }
}
