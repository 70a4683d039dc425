import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, test } from 'vitest';
import { SUPERUSER } from '../../src/demo/hdfs/namespace.ts';
import { startStandIn } from '../../src/demo/hdfs/stand-in.ts';
import { hooks, refuse } from '../helpers/cluster.ts';
import { namenodeContract } from './contract.ts';

const standIn = await startStandIn();
const { namespace } = standIn;
afterAll(() => standIn.close());

function call(method: string, path: string, query: Record<string, string>, body?: string): Promise<any> {
  const parameters = new URLSearchParams({ 'user.name': SUPERUSER, data: 'true', ...query });
  return new Promise((resolve, reject) => {
    request(`${standIn.url}/webhdfs/v1${path}?${parameters}`, { method }, async (response) => {
      resolve({ status: response.statusCode, ...JSON.parse((await text(response)) || '{}') });
    })
      .on('error', reject)
      .end(body);
  });
}

describe('the contract', () =>
  namenodeContract(() => ({
    url: standIn.url,
    superuser: SUPERUSER,
    call,
    setQuota: async (path, names) => {
      namespace.get(path).quota = names;
    },
    open: async (path) => {
      const writer = namespace.open(path);
      writer.write('late');
      return async () => writer.close();
    },
  })));

test('as HttpFS it ignores renameoptions, and fails with 500', async ({ onTestFinished }) => {
  standIn.httpFs = true;
  onTestFinished(() => void Object.assign(standIn, { httpFs: false }));
  for (const path of ['/gateway/a', '/gateway/b']) namespace.mkdirs(path);
  await call('PUT', '/gateway/a', { op: 'RENAME', destination: '/gateway/b', renameoptions: 'NONE' });
  expect(namespace.find('/gateway/b/a')).toBeDefined();
  expect(await call('DELETE', '/gateway', { op: 'DELETE' })).toMatchObject({ status: 500 });
});

test('a hook can fail a call before it runs, or lose its reply afterwards', async ({ onTestFinished }) => {
  onTestFinished(() => void Object.assign(standIn, { intercept: undefined }));
  standIn.intercept = hooks({ before: () => refuse('StandbyException') });
  expect(await call('PUT', '/hooked', { op: 'MKDIRS' })).toMatchObject({
    RemoteException: { exception: 'StandbyException' },
  });
  expect(namespace.find('/hooked')).toBeUndefined();
  standIn.intercept = hooks({ after: ({ changes }) => (changes ? 'drop' : undefined) });
  await expect(call('PUT', '/hooked', { op: 'MKDIRS' })).rejects.toThrow('socket hang up');
  expect(namespace.find('/hooked')).toBeDefined();
});
