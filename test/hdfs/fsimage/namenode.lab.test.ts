import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { readImage } from '../../../src/hdfs/fsimage/index.ts';
import { ImageWriter } from '../../lab/grow/image-writer.ts';
import { Random } from '../../lab/grow/random.ts';
import type { Settings } from '../../lab/hadoop.ts';
import { Lab } from '../../lab/index.ts';
import { walk, walkImage } from './walk.ts';

const run = mkdtempSync(join(tmpdir(), 'impala-ops-fsimage-'));
const NAMES = ['a', 'B', 'b', '_c', 'p=a%3Ab', 'x y+z', 'é', '运', 'ｚ', '😀', 'aé', 'ab'];

function labWith(hdfsSite: Settings, datanode = false) {
  const keys = { 'hadoop.security.key.provider.path': `jceks://file${run}/keys.jceks` };
  return new Lab({ run, portBase: 23_000, heap: '512m', datanode, hdfsSite: { ...keys, ...hdfsSite } });
}

const lab = labWith(
  {
    'dfs.image.parallel.load': true,
    'dfs.image.parallel.inode.threshold': 1,
    'dfs.image.parallel.target.sections': 4,
  },
  true,
);
const put = (path: string, query: Settings, body?: string) => lab.hdfs.call('PUT', path, query, body);

/** Drops the fields that the product's FileStatus does not have. */
function known({ accessTime, ecBit, ecPolicyObj, symlink, ...status }: any) {
  return status;
}

function walkLive() {
  return walk(async (path) =>
    (await lab.hdfs.call('GET', path, { op: 'LISTSTATUS' })).FileStatuses.FileStatus.map(known),
  );
}

async function startWithSymlink() {
  await lab.hdfs.format();
  await lab.java('org.apache.hadoop.crypto.key.KeyShell', '-conf', join(lab.conf, 'hdfs-site.xml'), 'create', 'key');
  const image = new ImageWriter(lab.hdfs.latestImage());
  image.skipIds(2 ** 33);
  image.directory('', 1000, [image.symlink('link', '/features', 2000)]);
  await image.finish(lab.hdfs.identity());
  await lab.hdfs.up();
}

async function makeAttributes() {
  await put('/attributes/cold/deeper/file', { op: 'CREATE', blocksize: 512, replication: 2 }, 'x'.repeat(1300));
  await put('/attributes/cold/own-policy', { op: 'CREATE', permission: '600' }, '');
  await put('/attributes/cold', { op: 'SETSTORAGEPOLICY', storagepolicy: 'COLD' });
  await put('/attributes/cold/own-policy', { op: 'SETSTORAGEPOLICY', storagepolicy: 'HOT' });
  await put('/attributes/cold', { op: 'SETXATTR', 'xattr.name': 'user.hdfs.crypto.encryption.zone', flag: 'CREATE' });
  await put('/attributes', { op: 'SETPERMISSION', permission: '1777' });
  await put('/attributes', { op: 'SETOWNER', owner: 'etl', group: 'analysts' });
  for (const path of ['/attributes/cold', '/attributes/cold/own-policy']) {
    await put(path, { op: 'MODIFYACLENTRIES', aclspec: 'user:impala:rwx' });
  }
}

/** Creates, renames and deletes at random, within and between two directories that take and drop snapshots. */
async function churn(random: Random, steps: number) {
  const pick = <T>(items: T[]) => items[random.below(items.length)]!;
  const roots = ['/churn/one', '/churn/two'];
  const snapshots: [string, string][] = [];
  let paths: string[] = [];
  const freshPath = () =>
    `${pick([...roots, '/churn', ...paths.filter((path) => path.endsWith('.d'))])}/${pick(NAMES)}`;
  const without = (gone: string) => paths.filter((path) => !`${path}/`.startsWith(`${gone}/`));
  for (const root of roots) for (const op of ['MKDIRS', 'ALLOWSNAPSHOT']) await put(root, { op });

  for (let step = 0; step < steps; step++) {
    const roll = random.below(20);
    if (roll < 9 || paths.length === 0) {
      const isFile = roll % 3 === 0;
      const path = `${freshPath()}${isFile ? '' : '.d'}`;
      await (isFile ? put(path, { op: 'CREATE', overwrite: true }, 'x'.repeat(step)) : put(path, { op: 'MKDIRS' }));
      if (!paths.includes(path)) paths.push(path);
    } else if (roll < 16) {
      const from = pick(paths);
      const to = `${freshPath()}${from.endsWith('.d') ? '.d' : ''}`;
      if (paths.includes(to) || !(await put(from, { op: 'RENAME', destination: to })).boolean) continue;
      paths = paths.map((path) => (`${path}/`.startsWith(`${from}/`) ? to + path.slice(from.length) : path));
    } else if (roll < 17) {
      const path = pick(paths);
      await lab.hdfs.call('DELETE', path, { op: 'DELETE', recursive: true });
      paths = without(path);
    } else if (roll < 19 || snapshots.length === 0) {
      const root = pick(roots);
      await put(root, { op: 'CREATESNAPSHOT', snapshotname: `s${step}` });
      snapshots.push([root, `s${step}`]);
    } else {
      const [root, snapshotname] = snapshots.splice(random.below(snapshots.length), 1)[0]!;
      await lab.hdfs.call('DELETE', root, { op: 'DELETESNAPSHOT', snapshotname });
    }
  }
}

async function saveCompressed(codec: string) {
  const settings = {
    'dfs.image.compress': true,
    'dfs.image.compression.codec': `org.apache.hadoop.io.compress.${codec}`,
  };
  await lab.hdfs.down();
  await labWith(settings).hdfs.up();
  const file = await lab.hdfs.saveImage();
  expect(readFileSync(file).includes(codec)).toBe(true);
  return file;
}

describe('an image that the NameNode saved', () => {
  let file: string;

  beforeAll(async () => {
    await startWithSymlink();
    await makeAttributes();
    await churn(new Random(1), 400);
    await lab.java(fileURLToPath(new URL('Features.java', import.meta.url)), join(run, 'second-datanode'));
    file = await lab.hdfs.saveImage();
  });
  afterAll(() => lab.reset());

  it('holds the features that are under test', async () => {
    const xml = await lab.oiv('-p', 'XML', '-i', file, '-o', '-');
    for (const feature of ['<refChild>', '<file-under-construction>', '<blockType>STRIPED', '<type>SYMLINK']) {
      expect(xml).toContain(feature);
    }
    expect(readFileSync(file).includes('INODE_DIR_SUB')).toBe(true);
    expect(Object.fromEntries(await walkImage(file))).toMatchObject({
      '/features/open': { length: 2500 },
      '/features/zone/deeper/file': { encBit: true },
      '/features/added/deeper/file': { ecPolicy: 'XOR-2-1-64k', length: 300_000 },
      '/attributes/cold/deeper/file': { storagePolicy: 2, length: 1300 },
    });
  });

  it('lists every directory as WebHDFS does', async () => {
    expect(await walkImage(file)).toStrictEqual(await walkLive());
  });

  it('gives the status of every path as WebHDFS does, in any order', async () => {
    const image = await readImage(file);
    const paths = (await walkLive()).filter(([, { type }]) => type !== 'SYMLINK').map(([path]) => path);
    for (const path of ['/', ...paths.reverse()]) {
      const { FileStatus } = await lab.hdfs.call('GET', path, { op: 'GETFILESTATUS' });
      expect(image.status(path), path).toStrictEqual(known(FileStatus));
    }
    expect(image.list('/churn/one/.snapshot')).toBeUndefined();
    image.close();
  });

  it.each(['DefaultCodec', 'GzipCodec', 'SnappyCodec'])('reads %s', async (codec) => {
    expect(await walkImage(await saveCompressed(codec))).toStrictEqual(await walkLive());
  });
});
