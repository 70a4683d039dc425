import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cli } from '../helpers/cli.ts';
import { grow, Lab, type TableTruth, totalOf } from '../lab/index.ts';
import { connect } from './helpers.ts';
import { atRandom, startProxy } from './proxy.ts';

// HttpFS talks to the NameNode by RPC, so one lab serves both.
const lab = new Lab({ run: `${new Lab().run}-gateways`, portBase: 26_000, tls: true, heap: '512m' });
let expected: Omit<TableTruth, 'table'> & { complete: true };
let only: string[];

beforeAll(async () => {
  const tables = (await grow(lab, { partitions: 21_000 })).filter(({ table }) => table !== 'medium_data.tv_data');
  await lab.httpfs.up();
  only = ['--exclude', 'medium_data.tv_data'];
  expected = { complete: true, ...totalOf(tables) };
});
afterAll(() => lab.reset());

const scan = (env: Record<string, string>, ...flags: string[]) =>
  cli(['scan', '--json', ...only, ...flags], { env: { IMPALA_OPS_METASTORE: lab.mariadb.url(), ...env } });

describe('TLS', () => {
  test('a scan by the site files passes with the private authority', async () => {
    const result = await scan({ HADOOP_CONF_DIR: lab.conf }, '--ca-file', lab.caFile);
    expect([result.code, result.json()]).toMatchObject([0, expected]);
  });

  test('without the authority the certificate is refused', async () => {
    const { code, stderr } = await scan({ HADOOP_CONF_DIR: lab.conf }, '--quiet');
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^Error: The certificate of .* is not trusted.*--ca-file\n$/),
    ]);
  });

  test('the wrong scheme is named', async () => {
    const plain = await connect({ webhdfs: [lab.hdfs.url.replace('https', 'http')] });
    await expect(plain.primary.list('/')).rejects.toThrow(/check --webhdfs/);
    const tls = await connect({ webhdfs: [lab.httpfs.url.replace('http', 'https')] });
    await expect(tls.primary.list('/')).rejects.toThrow(/does not speak TLS/);
  });
});

test.each(['a DataNode with TLS', 'HttpFS'])('odd names are written, renamed and read through %s', async (way) => {
  const webhdfs = [way === 'HttpFS' ? lab.httpfs.url : lab.hdfs.url];
  const { primary: fs } = await connect({ webhdfs, hdfsUser: lab.user, caFile: lab.caFile });
  for (const name of ['t=10%3A00', 'city=Köln', 'tz=UTC+1', 'a=x%2Fy', 'k=运 ;#&?']) {
    expect(await fs.create(`/odd/${name}/f`, name)).toBe(true);
    expect(await fs.create(`/odd/${name}/f`, 'again')).toBe(false);
    await fs.rename(`/odd/${name}/f`, `/odd/${name}/${name}`);
    expect(await fs.list(`/odd/${name}`)).toMatchObject([{ pathSuffix: name }]);
    expect(String(await fs.read(`/odd/${name}/${name}`))).toBe(name);
  }
  expect(await fs.delete('/odd', { recursive: true })).toBe(true);
});

describe('HttpFS', () => {
  const through = (url: string) => ({ IMPALA_OPS_WEBHDFS: url, IMPALA_OPS_HDFS_USER: lab.user });

  test('a scan passes', async () => {
    const result = await scan(through(lab.httpfs.url));
    expect([result.code, result.json()]).toMatchObject([0, expected]);
  });

  test('with faults on the way and the NameNode in safe mode, a scan is exactly right or says that it is not', async () => {
    await lab.dfsadmin('-safemode', 'enter');
    const proxy = await startProxy(lab.httpfs.url, atRandom(0.03, Number(process.env.TEST_SEED ?? 1)));
    const result = await scan(through(proxy.url), '--hdfs-timeout', '1s');
    expect(proxy.count('LISTSTATUS_BATCH')).toBeGreaterThan(expected.partitions);
    expect([result.code, result.json()]).toMatchObject(result.code === 0 ? [0, expected] : [4, { complete: false }]);
  });
});
