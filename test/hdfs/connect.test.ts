import { describe, expect, test } from 'vitest';
import { parseAddress } from '../../src/hdfs/address.ts';
import type { Cluster } from '../../src/hdfs/connect.ts';
import { UnavailableError } from '../../src/hdfs/filesystem.ts';
import { UsageError } from '../../src/model/errors.ts';
import { connect, deadAddress, fileOf, folderOf, type Properties, server } from './helpers.ts';
import { gateway, startProxy } from './proxy.ts';

const FEDERATION = {
  'fs.defaultFS': 'hdfs://prod',
  'dfs.nameservices': 'prod, archive',
  'dfs.ha.namenodes.prod': 'a,b',
  'dfs.namenode.rpc-address.prod.a': 'a.invalid:8020',
  'dfs.namenode.rpc-address.prod.b': 'b.invalid:8020',
  'dfs.namenode.http-address.prod.a': 'a.invalid:50070',
  'dfs.namenode.http-address.prod.b': '0.0.0.0:50070',
  'dfs.namenode.rpc-address.archive': 'c.invalid:9000',
};

// Connecting and resolving make no call, so these tests never look up the names that they use.
const fromSite = (properties: Properties, settings = {}, locations?: string[]) =>
  connect({ hadoopConf: folderOf({ 'hdfs-site.xml': properties }), ...settings }, undefined, locations);

function route(hdfs: Cluster, location: string) {
  const place = hdfs.resolve(location);
  return 'path' in place ? place.filesystem.uri + place.path : place.outOfScope;
}

function addresses(hdfs: Cluster, location: string) {
  const place = hdfs.resolve(location);
  return 'path' in place && place.filesystem.service.endpoints.map(({ name }) => name);
}

describe('routing', () => {
  test.each([
    ['/w/t', 'hdfs://prod/w/t'],
    ['hdfs:///w//t/', 'hdfs://prod/w/t'],
    ['HDFS://prod:8020/t=10%3A00', 'hdfs://prod/t=10%3A00'],
    ['hdfs://B.invalid/w', 'hdfs://prod/w'],
    ['hdfs://c.invalid:9000/w', 'hdfs://archive/w'],
    ['hdfs://c.invalid/w', 'no site file gives the NameNodes of hdfs://c.invalid'],
    ['s3a://bucket/w', 's3a is not HDFS'],
    ['file:/w', 'file is not HDFS'],
    ['viewfs://x/w', 'no plain mount of viewfs://x in the site files covers it'],
  ])('%s is %s', async (location, expected) => {
    expect(route(await fromSite(FEDERATION), location)).toBe(expected);
  });

  test('addresses follow the HTTP policy, with a wildcard standing for the RPC host', async () => {
    const hdfs = await fromSite(FEDERATION);
    expect(addresses(hdfs, '/')).toEqual(['http://a.invalid:50070', 'http://b.invalid:50070']);
    expect(addresses(hdfs, 'hdfs://archive/')).toEqual(['http://c.invalid:9870']);
    const tls = await fromSite({ 'fs.default.name': 'hdfs://nn.invalid:9000/', 'dfs.http.policy': 'HTTP_AND_HTTPS' });
    expect(addresses(tls, '/')).toEqual(['https://nn.invalid:9871']);
  });

  test('--webhdfs stands for fs.defaultFS alone', async () => {
    const hdfs = await fromSite(FEDERATION, { webhdfs: ['gateway.invalid:14000'] }, ['hdfs://archive/a']);
    expect(addresses(hdfs, 'hdfs://prod/')).toEqual(['http://gateway.invalid:14000']);
    expect(addresses(hdfs, 'hdfs://archive/')).toEqual(['http://c.invalid:9870']);
  });

  test('without fs.defaultFS, --webhdfs stands for the namespace that holds most databases', async () => {
    const locations = ['hdfs://old/a', 's3a://x/a', 's3a://x/b', 's3a://x/c', 'hdfs://nn:8020/b', 'hdfs://nn/c'];
    const hdfs = await connect({ webhdfs: ['nn.invalid:9870'] }, undefined, locations);
    expect(['/a', 'hdfs://nn:8020/a', 'hdfs://old/a'].map((location) => route(hdfs, location))).toEqual([
      'hdfs://nn/a',
      'hdfs://nn/a',
      'no site file gives the NameNodes of hdfs://old',
    ]);
  });

  test('ViewFS mounts lead to their namespaces', async () => {
    const mounts = {
      ...FEDERATION,
      'fs.defaultFS': 'viewfs://all',
      'fs.viewfs.mounttable.all.link./data': 'hdfs://archive/old/data',
      'fs.viewfs.mounttable.all.link./data/cloud': 's3a://bucket/',
      'fs.viewfs.mounttable.all.linkFallback': 'hdfs://prod/',
    };
    const hdfs = await fromSite(mounts, {}, ['viewfs://all/data/a.db']);
    expect(hdfs.primary.uri).toBe('hdfs://archive');
    expect(['viewfs://all/data/t', '/data/cloud/t', '/database'].map((location) => route(hdfs, location))).toEqual([
      'hdfs://archive/old/data/t',
      's3a is not HDFS',
      'hdfs://prod/database',
    ]);
    const withRegex = await fromSite({ ...mounts, 'fs.viewfs.mounttable.all.linkRegex.^/d': 'hdfs://archive/d' });
    expect(route(withRegex, '/database')).toMatch(/^no plain mount/);
  });

  test('each nameservice is asked for its own paths, and the loss of a second one is not fatal', async () => {
    const [prod, archive] = [await server(), await server()];
    prod.namespace.write('/here', 'prod');
    archive.namespace.write('/here', 'archive');
    const hdfs = await fromSite({
      'fs.defaultFS': 'hdfs://prod',
      'dfs.nameservices': 'prod,archive,gone',
      'dfs.namenode.http-address.prod': new URL(prod.url).host,
      'dfs.namenode.http-address.archive': new URL(archive.url).host,
      'dfs.namenode.http-address.gone': new URL(await deadAddress()).host,
    });
    const read = async (namespace: string) => {
      const place = hdfs.resolve(`hdfs://${namespace}/here`);
      return 'path' in place && String(await place.filesystem.read(place.path));
    };
    const lost = await read('gone').catch((error) => error);
    expect(lost.message).toMatch(/^HDFS does not answer at hdfs:\/\/gone: cannot connect .*ECONNREFUSED/);
    expect(lost).not.toBeInstanceOf(UnavailableError);
    expect([await read('prod'), await read('archive')]).toEqual(['prod', 'archive']);
  });

  test("a gateway's password does not go to another nameservice", async () => {
    const [knox, archive] = [
      await startProxy((await server()).url, gateway('hdfs', 'secret')),
      await startProxy((await server()).url),
    ];
    const site = { ...FEDERATION, 'dfs.namenode.http-address.archive': new URL(archive.url).host };
    const hdfs = await fromSite(site, {
      webhdfs: [`${knox.url}/gateway/default`],
      webhdfsPasswordFile: fileOf('secret'),
    });
    for (const place of ['/', 'hdfs://archive/'].map((location) => hdfs.resolve(location))) {
      expect('path' in place && (await place.filesystem.list('/'))).toEqual([]);
    }
    expect(JSON.stringify(archive.seen)).not.toMatch(/authorization|cookie/);
  });
});

describe('addresses', () => {
  test.each([
    ['nn:9870', 'http://nn:9870/'],
    ['HTTP://NN:9870/webhdfs/v1/', 'http://nn:9870/'],
    ['http://nn:9870/webhdfs/v1/user?op=LISTSTATUS', 'http://nn:9870/'],
    ['http://nn:9870/dfshealth.html#tab-overview', 'http://nn:9870/'],
    ['swebhdfs://nn:9871', 'https://nn:9871/'],
    ['https://knox:8443/gateway/default/webhdfs', 'https://knox:8443/gateway/default'],
    ['https://me:p%40ss@knox:8443/gateway/default', 'https://knox:8443/gateway/default'],
  ])('%s is %s', (text, expected) => {
    expect(parseAddress(text).url.href).toBe(expected);
  });

  test.each([
    [{}, /^No NameNode is set; pass --webhdfs/],
    [{ webhdfs: ['hdfs://nn:8020'] }, /needs the web address/],
    [{ webhdfs: ['ftp://nn'] }, /is not a URL/],
    [{ webhdfs: ['https://me:12/secret@knox'] }, /is not a URL/],
    [{ webhdfs: ['http://me:secret@knox.invalid'] }, /unencrypted; use its https/],
    [{ webhdfsPasswordCommand: 'echo secret' }, /pass the gateway's address as --webhdfs/],
    [{ webhdfs: ['nn'], principal: 'ops' }, /--principal needs --keytab/],
    [{ webhdfs: ['nn'], caFile: import.meta.filename }, /holds no PEM certificate/],
  ])('%j is refused', async (settings, message) => {
    const error = await connect(settings).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain('secret');
  });

  test('an address with an unknown reference is refused', async () => {
    await expect(fromSite({ ...FEDERATION, 'dfs.namenode.http-address.prod.a': '${host}:9870' })).rejects.toThrow(
      'The site files leave dfs.namenode.http-address.prod.a as ${host}:9870; define it',
    );
  });
});
