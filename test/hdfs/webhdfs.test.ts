import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RemoteError, UnavailableError, UnknownOutcomeError } from '../../src/hdfs/filesystem.ts';
import { encodePath } from '../../src/hdfs/paths.ts';
import { connect, fileOf, server } from './helpers.ts';
import { exception, FAULTS, first, gateway, type Handler, pass, startProxy } from './proxy.ts';

async function behindProxy(handler?: Handler, settings = {}) {
  const standIn = await server();
  const proxy = await startProxy(standIn.url, handler);
  const { primary } = await connect({ webhdfs: [proxy.url], ...settings });
  return { standIn, namespace: standIn.namespace, proxy, fs: primary };
}

const namesOf = (children?: { pathSuffix: string }[]) => children?.map(({ pathSuffix }) => pathSuffix);

describe('paths', () => {
  test.each([
    ['/t=10%3A00', '/t=10%253A00'],
    ['/year=2015/city=Köln', '/year=2015/city=K%C3%B6ln'],
    ['/tz=UTC+1', '/tz=UTC%2B1'],
    ['/a=x%2Fy/b=1', '/a=x%252Fy/b=1'],
    ['/k=运 ;#?&%3D', '/k=%E8%BF%90%20%3B%23%3F%26%253D'],
  ])('%s is requested as %s, and listed', async (path, encoded) => {
    const { namespace, proxy, fs } = await behindProxy();
    namespace.write(`${path}/f`, 'x');
    expect(namesOf(await fs.list(path))).toEqual(['f']);
    expect(proxy.seen.at(-1)?.url).toBe(`/webhdfs/v1${encoded}?op=LISTSTATUS_BATCH&user.name=hdfs`);
  });

  test.each(['a', '', '/a:b', '/a//b', '/a/../b', '/a/.', '/a/'])('%j is refused', (path) => {
    expect(() => encodePath(path)).toThrow('is not a valid HDFS path');
  });

  test('any names survive writing, renaming and paging', async () => {
    const standIn = await server();
    standIn.listLimit = 1;
    const { primary: fs } = await connect({ webhdfs: [standIn.url] });
    const character = fc.oneof(fc.constantFrom(...'%+;#&?= \\\n.2F'), fc.string({ unit: 'grapheme', maxLength: 1 }));
    const name = fc.string({ unit: character, minLength: 1 }).filter((text) => !/[/:]|^\.{0,2}$/.test(text));
    const property = fc.asyncProperty(fc.uniqueArray(name, { maxLength: 4 }), async (names) => {
      await fs.mkdirs('/to');
      for (const each of names) {
        await fs.create(`/from/${each}`, each);
        await fs.rename(`/from/${each}`, `/to/${each}`);
        expect(String(await fs.read(`/to/${each}`))).toBe(each);
      }
      expect(namesOf(await fs.list('/to'))?.sort()).toEqual(names.toSorted());
      await fs.delete('/to', { recursive: true });
    });
    await fc.assert(property, { numRuns: 30 });
  });

  test('a server that decodes a path twice is kept from it, so that it cannot answer for another', async () => {
    const { namespace, fs } = await behindProxy(({ url, forward }) => forward(url.replaceAll('%2B', '%20')));
    namespace.write('/a b/other', 'x');
    namespace.write('/a%b/f', 'x');
    await expect(fs.list('/a+b')).rejects.toThrow('This server misreads "+" in a path');
    await expect(fs.delete('/a+b', { recursive: true })).rejects.toThrow('misreads');
    expect(namesOf(await fs.list('/a b'))).toEqual(['other']);
    expect(namesOf(await fs.list('/a%b'))).toEqual(['f']);
  });
});

describe('listing', () => {
  const unknownOperation = () => exception('IllegalArgumentException', 'No enum constant', 400);

  test('2,500 files come in three pages, or at once from a server without the batched call', async () => {
    const { namespace, proxy, fs } = await behindProxy();
    for (let index = 0; index < 2500; index++) namespace.write(`/t/${index}`, 'x');
    const paged = await fs.list('/t');
    expect([paged?.length, proxy.count('LISTSTATUS_BATCH')]).toEqual([2500, 3]);

    proxy.handler = first(Number.POSITIVE_INFINITY, 'LISTSTATUS_BATCH', unknownOperation);
    expect(await fs.list('/t')).toEqual(paged);
    expect(await fs.list('/none')).toBeUndefined();
    expect(proxy.count('LISTSTATUS_BATCH')).toBe(4);
  });

  test('a server that ignores the cursor is refused, not followed for ever', async () => {
    const { standIn, namespace, fs } = await behindProxy(({ url, forward }) => forward(url.replace('startafter', 'x')));
    standIn.listLimit = 1;
    for (const name of 'ab') namespace.write(`/t/${name}`, 'x');
    await expect(fs.list('/t')).rejects.toThrow('repeats a page of /t');
  });

  test('a summary leaves out what snapshots hold, and quotas count it on a server without GETQUOTAUSAGE', async () => {
    const totals = { length: 30, fileCount: 3, directoryCount: 2, spaceConsumed: 90, quota: 10, spaceQuota: 100 };
    const held = { snapshotLength: 10, snapshotFileCount: 1, snapshotDirectoryCount: 1, snapshotSpaceConsumed: 30 };
    const { fs } = await behindProxy((exchange) => {
      if (exchange.op === 'GETQUOTAUSAGE') return unknownOperation();
      if (exchange.op !== 'GETCONTENTSUMMARY') return pass(exchange);
      return { status: 200, body: JSON.stringify({ ContentSummary: { ...totals, ...held } }) };
    });
    expect(await fs.summary('/t')).toEqual({
      ...totals,
      length: 20,
      fileCount: 2,
      directoryCount: 1,
      spaceConsumed: 60,
    });
    expect(await fs.quotaUsage('/t')).toEqual({
      quota: 10,
      fileAndDirectoryCount: 5,
      spaceQuota: 100,
      spaceConsumed: 90,
    });
  });
});

describe('faults', () => {
  // Stalls take a second each, so for reads they are left to the test of a whole scan.
  const quick = Object.entries(FAULTS).filter(([name]) => !name.startsWith('stall'));

  test.each(quick)('a read is tried again after: %s', async (_name, fault) => {
    const { namespace, proxy, fs } = await behindProxy(first(1, 'LISTSTATUS_BATCH', fault));
    namespace.write('/t/f', 'x');
    expect(namesOf(await fs.list('/t'))).toEqual(['f']);
    expect(proxy.count('LISTSTATUS_BATCH')).toBe(2);
  });

  const declined = ['standby', 'safe mode at start-up'];
  const unclear = Object.entries(FAULTS).filter(([name]) => !declined.includes(name));

  test.each(unclear)('a rename is sent once, and its outcome is unknown, after: %s', async (name, fault) => {
    const settings = name.startsWith('stall') ? { hdfsTimeout: 500 } : {};
    const { namespace, proxy, fs } = await behindProxy(first(1, 'RENAME', fault), settings);
    namespace.write('/a', 'x');
    await expect(fs.rename('/a', '/b')).rejects.toBeInstanceOf(UnknownOutcomeError);
    expect(proxy.count('RENAME')).toBe(1);
  });

  test.each(declined)('a change that the server declined is sent again: %s', async (name) => {
    const { namespace, fs } = await behindProxy(first(2, 'RENAME', FAULTS[name as 'standby']));
    namespace.write('/a', 'x');
    await fs.rename('/a', '/b');
    expect(namesOf(await fs.list('/'))).toEqual(['b']);
  });

  test('HttpFS losing its NameNode leaves a change unknown', async () => {
    const { fs } = await behindProxy(first(1, 'DELETE', () => exception('EOFException', 'End of File', 500)));
    await expect(fs.delete('/a')).rejects.toBeInstanceOf(UnknownOutcomeError);
  });

  test.each([
    ['AccessControlException', 403],
    ['AccessControlException', 500],
    ['SafeModeException', 403],
    ['SecurityException', 401],
  ])('%s with status %i is final', async (name, status) => {
    const { proxy, fs } = await behindProxy(first(9, 'MKDIRS', () => exception(name, 'No\n\tat a.B(B.java)', status)));
    await expect(fs.mkdirs('/a')).rejects.toMatchObject({ exception: name, message: 'No' });
    expect(proxy.count('MKDIRS')).toBe(1);
  });

  test('a rename that answers false has failed', async () => {
    const { standIn, fs } = await behindProxy();
    standIn.httpFs = true;
    await expect(fs.rename('/none', '/b')).rejects.toBeInstanceOf(RemoteError);
  });

  test('CREATE asks again where to write, and never writes twice', async () => {
    const { standIn, namespace, fs } = await behindProxy(first(1, 'CREATE', FAULTS.reset));
    expect(await fs.create('/a', 'one')).toBe(true);
    let writes = 0;
    standIn.intercept = ({ changes }, run) => {
      const reply = run();
      if (changes) writes++;
      return changes ? undefined : reply;
    };
    await expect(fs.create('/b', 'two')).rejects.toBeInstanceOf(UnknownOutcomeError);
    expect([writes, String(namespace.read('/b'))]).toEqual([1, 'two']);
  });
});

describe('logins', () => {
  test('a proxy user and the header against cross-site requests go with every call', async () => {
    const { namespace, proxy, fs } = await behindProxy(pass, { proxyUser: 'etl' });
    namespace.get('/').mode = 0o777;
    await fs.mkdirs('/a');
    expect((await fs.status('/a'))?.owner).toBe('etl');
    expect(proxy.seen.filter(({ headers }) => !headers['x-xsrf-header'])).toEqual([]);
  });

  test('through a gateway, files are written and read with its password and its session', async () => {
    const knox = await startProxy((await server()).url, gateway('hdfs', 'pä:ss@'));
    const { primary: fs } = await connect({
      webhdfs: [`${knox.url}/gateway/default/`],
      webhdfsPasswordFile: fileOf('pä:ss@\n'),
    });
    await fs.create('/a', 'text');
    expect(String(await fs.read('/a', { offset: 1, length: 2 }))).toBe('ex');
    expect(knox.seen.slice(1).map(({ headers }) => headers.cookie)).toEqual(Array(4).fill('KNOXSESSIONID=session1'));
  });

  test('a wrong password is tried once, so that it cannot lock the account', async () => {
    const knox = await startProxy((await server()).url, gateway('hdfs', 'right'));
    const { primary: fs } = await connect({ webhdfs: [`${knox.url.replace('//', '//hdfs:wrong@')}/gateway/default`] });
    const errors = await Promise.all(Array.from({ length: 32 }, () => fs.list('/').catch((error) => error)));
    await expect(fs.list('/')).rejects.toBeInstanceOf(UnavailableError);
    expect(new Set(errors.map(String)).size).toBe(1);
    expect(errors[0].message).toMatch(/refused the password of hdfs; check --hdfs-user/);
    expect(knox.seen).toHaveLength(1);
  });

  test("a DataNode gets none of the NameNode's credentials", async () => {
    const standIn = await server();
    const dataNode = await startProxy(standIn.url);
    const nameNode = await startProxy(standIn.url, async ({ url, forward }) => {
      const answer = await forward(`${url}&user.name=hdfs`);
      if (answer.headers.location) answer.headers.location = answer.headers.location.replace(standIn.url, dataNode.url);
      return { ...answer, headers: { ...answer.headers, 'set-cookie': ['session=1'] } };
    });
    const { primary: fs } = await connect({ webhdfs: [nameNode.url], webhdfsPasswordCommand: 'echo secret' });
    await fs.create('/a', 'text');
    expect(String(await fs.read('/a'))).toBe('text');
    expect(nameNode.seen.at(-1)?.headers).toMatchObject({ authorization: expect.any(String), cookie: 'session=1' });
    expect(dataNode.seen.map(({ op }) => op)).toEqual(['CREATE', 'OPEN']);
    expect(JSON.stringify(dataNode.seen)).not.toMatch(/authorization|cookie/);
  });
});
