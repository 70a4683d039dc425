import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli, tempDir } from '../helpers/cli.ts';
import { type Cluster, startCluster } from '../helpers/cluster.ts';
import { folderOf, textBelow } from './helpers.ts';
import { atRandom, FAULTS, gateway, type Handler, pass, startProxy } from './proxy.ts';

const PARTITIONS = 60;
const TRUTH = { complete: true, partitions: PARTITIONS, files: PARTITIONS * 6, bytes: PARTITIONS * 6 * 100 };

let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster();
  cluster.hdfs.listLimit = 4;
  cluster.addTable('db.empty');
  cluster.addTable('db.t', { keys: { ds: 'string' } });
  const files = Object.fromEntries([...'abcdef'].map((name) => [`${name}.parq`, 100]));
  for (let day = 0; day < PARTITIONS; day++) cluster.addPartition('db.t', `ds=${day}`, files);
});
afterAll(() => cluster.close());

async function scanThrough(handler: Handler, ...flags: string[]) {
  const proxy = await startProxy(cluster.hdfs.url, handler);
  const env = { ...cluster.env, IMPALA_OPS_WEBHDFS: proxy.url, IMPALA_OPS_STATE_DIR: tempDir() };
  return cli(['scan', '--json', ...flags], { env });
}

test('through occasional faults of every kind, a scan is exactly right', async () => {
  let calls = 0;
  const faults = Object.values(FAULTS);
  const everyTenth: Handler = (exchange) => ((++calls % 10 === 0 && faults.pop()) || pass)(exchange);
  const result = await scanThrough(everyTenth, '--hdfs-timeout', '1s');
  expect([result.code, faults.length, result.json()]).toMatchObject([0, 0, TRUTH]);
});

test('through constant faults, a scan is exactly right or says that it is not', async () => {
  const quick = Object.entries(FAULTS).flatMap(([name, fault]) => (name.startsWith('stall') ? [] : fault));
  const spoil = atRandom(0.6, Number(process.env.TEST_SEED ?? 1), quick);
  const result = await scanThrough((exchange) => (/ds=\d\d\?/.test(exchange.url) ? spoil : pass)(exchange));
  const { complete, errors } = result.json();
  expect(result.json()).toMatchObject(complete ? TRUTH : { partitions: PARTITIONS });
  expect([result.code, errors.length > 0]).toEqual(complete ? [0, false] : [4, true]);
});

test('when HDFS goes for good, a scan ends incomplete, with one message', async () => {
  let gone = false;
  const result = await scanThrough((exchange) => {
    gone ||= exchange.url.includes('ds=59?');
    return (gone ? FAULTS['503'] : pass)(exchange);
  }, '--failover-wait=0');
  expect([result.code, result.json().complete]).toEqual([4, false]);
  expect(result.stderr.match(/^(Warning|Error).*/gm)).toEqual([expect.stringContaining('HDFS does not answer')]);
});

test('no secret of a run is in its output or its files, whether it goes well or badly', async () => {
  const [knoxPassword, databasePassword, enginePassword] = ['knox-s3cret', 'database-s3cret', 'engine-s3cret'];
  const knox = await startProxy(cluster.hdfs.url, gateway('hdfs', knoxPassword));
  const metastore = new URL(cluster.env.IMPALA_OPS_METASTORE!);
  const inputs = folderOf({
    'hive-site.xml': {
      'javax.jdo.option.ConnectionURL': `jdbc:postgresql://${metastore.host}${metastore.pathname}${metastore.search}`,
      'javax.jdo.option.ConnectionUserName': metastore.username,
      'javax.jdo.option.ConnectionPassword': databasePassword,
    },
    beeline: '#!/bin/sh\necho "Error: cannot connect with $*" >&2; exit 2',
  });
  const command = [join(inputs, 'beeline'), '-u', `jdbc:hive2://h/;password=${enginePassword}`, '-p', enginePassword];
  const config = folderOf({ 'ops.yaml': JSON.stringify({ engines: { hive: { command } } }) });
  const cwd = tempDir();
  const env = {
    HIVE_CONF_DIR: inputs,
    TMPDIR: cwd,
    IMPALA_OPS_CONFIG: join(config, 'ops.yaml'),
    IMPALA_OPS_WEBHDFS: `${knox.url.replace('//', `//hdfs:${knoxPassword}@`)}/gateway/default`,
  };
  const run = (line: string) => cli(line.split(' '), { env, cwd });

  const results = [await run('scan --json')];
  const wrongDatabase = `postgres://hive:${databasePassword}@${new URL(knox.url).host}/x?sslmode=nonsense`;
  const lines = [
    'report --out report.html',
    'plan compact --engine hive --older-than 0 --out plan',
    'doctor --json',
    `doctor --webhdfs-password-command echo\twrong-s3cret --metastore ${wrongDatabase}`,
  ];
  results.push(...(await Promise.all(lines.map(run))));
  results.push(await run('apply plan --execute --no-refresh'));
  expect(results.slice(0, 5)).toMatchObject([0, 0, 0, 1, 1].map((code) => ({ code })));

  const everything = [...results.flatMap(({ stdout, stderr }) => [stdout, stderr]), textBelow(cwd)].join('\n');
  for (const proof of ['ds=59', 'refused the password', 'cannot connect with']) expect(everything).toContain(proof);
  expect(everything).not.toMatch(/s3cret|KNOXSESSIONID/);
  expect(everything).not.toContain(Buffer.from(`hdfs:${knoxPassword}`).toString('base64'));
});
