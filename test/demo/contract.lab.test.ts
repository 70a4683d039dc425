import { once } from 'node:events';
import { request } from 'node:http';
import { expect } from 'vitest';
import { Lab } from '../lab/index.ts';
import { namenodeContract } from './contract.ts';

const lab = new Lab();
const call = lab.hdfs.call.bind(lab.hdfs);

namenodeContract(() => ({
  url: lab.hdfs.url,
  superuser: lab.user,
  call,
  setQuota: (path, names) => call('PUT', path, { op: 'SETQUOTA', namespacequota: names }),
  // The DataNode keeps the file open for as long as the upload lasts.
  open: async (path) => {
    const { Location } = await call('PUT', path, { op: 'CREATE', noredirect: true });
    const upload = request(Location, { method: 'PUT' });
    const answered = once(upload, 'response');
    upload.write('late');
    await expect.poll(() => call('GET', path, { op: 'GETFILESTATUS' }), { timeout: 30_000 }).toBeDefined();
    return async () => {
      upload.end();
      (await answered)[0].resume();
    };
  },
}));
