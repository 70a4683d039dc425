import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectHdfs } from '../src/hdfs/connect.ts';
import type { Filesystem } from '../src/hdfs/filesystem.ts';
import { HADOOP_CLASSES, hadoopJava } from '../test/lab/hadoop.ts';
import { Lab, listens } from '../test/lab/index.ts';
import { run as runProgram } from '../test/lab/process.ts';
import { formatSeconds, measure, median, PRODUCT, printTable } from './measure.ts';

const DAYS = Array.from({ length: 100 }, (_, day) => day);
const FILES = 20;
const ROWS = 500;
const TARGET = 3;

/** A table of small Parquet files, which Hive itself wrote. It gives the table's path. */
async function createTable(lab: Lab, filesystem: Filesystem, db: string, dir: string): Promise<string> {
  await lab.hive(`CREATE DATABASE ${db}; USE ${db}; SET hive.exec.dynamic.partition.mode=nonstrict; SET parquet.compression=SNAPPY;
    CREATE TABLE seed (id bigint, url string, cost double) PARTITIONED BY (day int) STORED AS PARQUET;
    CREATE TABLE clicks LIKE seed;
    INSERT INTO TABLE seed PARTITION (day) SELECT f * ${ROWS} + r, md5(concat(f, '/', r)), r / 7, f FROM (SELECT 1) one
    LATERAL VIEW posexplode(split(space(${FILES - 1}), ' ')) a AS f, s LATERAL VIEW posexplode(split(space(${ROWS - 1}), ' ')) b AS r, t;`);
  const root = `/warehouse/${db}.db`;
  const folders = DAYS.map((day) => join(dir, 'clicks', `day=${day}`));
  for (const folder of folders) mkdirSync(folder, { recursive: true });
  for (let file = 0; file < FILES; file++) {
    const content = (await filesystem.read(`${root}/seed/day=${file}/000000_0`)) ?? '';
    for (const folder of folders) writeFileSync(join(folder, `000000_0_copy_${file}`), content);
  }
  await runProgram([...hadoopJava(lab.conf), HADOOP_CLASSES.dfs, '-put', '-d', '-t', '64', join(dir, 'clicks'), root]);
  await lab.hive(`MSCK REPAIR TABLE ${db}.clicks;`);
  return `${root}/clicks`;
}

/**
 * Compaction with every check, against the usual runbook: one INSERT OVERWRITE for each partition, in one client run.
 * Both get the same files, which `undo` puts back. The product goes first, so that a cold HiveServer2 counts against it.
 */
export async function run({ rounds }: { readonly rounds: number }): Promise<void> {
  const lab = new Lab();
  const wasUp = await listens(lab.ports.hive);
  await lab.up({ engines: true });
  const hdfs = await connectHdfs({ webhdfs: [lab.hdfs.url], hdfsUser: lab.user });
  const db = `bench_${randomBytes(3).toString('hex')}`;
  const table = `${db}.clicks`;
  const dir = mkdtempSync(join(tmpdir(), 'impala-ops-bench-'));
  const product = async (...commands: string[]): Promise<number> => {
    let seconds = 0;
    for (const args of commands) {
      seconds += (await measure([...PRODUCT, ...args.split(' ')], { cwd: dir, env: lab.env })).seconds;
    }
    return seconds;
  };
  try {
    const path = await createTable(lab, hdfs.primary, db, dir);
    const engines = { hive: { command: lab.engineCommand('hive') } };
    const config = { stateDir: dir, table, olderThan: '0', workDir: `/work/${db}`, engines };
    writeFileSync(join(dir, 'impala-ops.yaml'), JSON.stringify(config));
    const outcome = async (): Promise<string> => {
      const sums = await lab.hive(`SELECT count(id), sum(id), sum(crc32(url)) FROM ${table};`);
      return `${(await hdfs.primary.summary(path))?.fileCount} files, and the sums ${sums.trim().replaceAll('\t', ', ')}`;
    };

    const times: number[] = [];
    const absences: number[] = [];
    const outcomes = new Set<string>();
    for (let round = 0; round < rounds; round++) {
      const plan = `plan${round}`;
      times.push(await product('scan', `plan compact --out ${plan}`, `apply ${plan} --execute --no-refresh`));
      absences.push(JSON.parse(readFileSync(join(dir, plan, 'result.json'), 'utf8')).longestAbsence);
      outcomes.add(await outcome());
      await product(`undo ${plan} --execute --no-refresh`);
    }

    const statements = DAYS.map(
      (day) =>
        `INSERT OVERWRITE TABLE ${table} PARTITION (day=${day}) SELECT id, url, cost FROM ${table} WHERE day=${day};`,
    );
    writeFileSync(join(dir, 'runbook.sql'), ['SET parquet.compression=SNAPPY;', ...statements].join('\n'));
    const runbook = await measure([...lab.engineCommand('hive'), '--silent=true', '-f', 'runbook.sql'], { cwd: dir });
    outcomes.add(await outcome());
    if (outcomes.size > 1) throw new Error(`The results differ:\n${[...outcomes].join('\n')}`);

    printTable(
      [`${DAYS.length} partitions of ${FILES} files`, 'Time', 'Rounds'],
      [
        ['One INSERT OVERWRITE each, no checks', formatSeconds(runbook.seconds), ''],
        ['scan, plan compact and apply', formatSeconds(median(times)), times.map(formatSeconds).join(', ')],
      ],
    );
    console.log(`\n${(runbook.seconds / median(times)).toFixed(1)} times as fast; the target is ${TARGET}.`);
    console.log(`Each left ${[...outcomes].join()}.`);
    console.log(
      `The longest that a directory was absent, from sending the first rename to the second's reply: ${Math.round(Math.max(...absences))} ms.`,
    );
  } finally {
    await lab.hive(`DROP DATABASE IF EXISTS ${db} CASCADE;`);
    await hdfs.primary.delete(`/work/${db}`, { recursive: true });
    await hdfs.close();
    rmSync(dir, { recursive: true });
    if (!wasUp) await lab.down();
  }
}
