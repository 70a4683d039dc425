import { copyFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parentOf } from '../../src/model/location.ts';
import { tempDir } from '../helpers/cli.ts';
import { type Cluster, startCluster } from '../helpers/cluster.ts';
import { growImage, Lab } from '../lab/index.ts';
import { connect, type Env, scan, stateOf } from './helpers.ts';
import { expectAsWalked, type Hands, ROUNDS, rounds, World } from './random-changes.ts';

const WORLDS = Number(process.env.TEST_RUNS ?? 12);

const lab = new Lab({ run: join(tmpdir(), 'impala-ops-lab-repeat'), portBase: 25_200, heap: '512m' });
/** Only its metastore is used. */
let cluster: Cluster;
let env: Env;

beforeAll(async () => {
  await lab.reset();
  [cluster] = await Promise.all([startCluster(), lab.hdfs.up()]);
  env = { ...lab.env, IMPALA_OPS_METASTORE: cluster.env.IMPALA_OPS_METASTORE, IMPALA_OPS_STATE_DIR: tempDir() };
});
afterAll(() => Promise.all([cluster?.close(), lab.reset()]));

const mkdirs = (path: string) => lab.hdfs.call('PUT', path, { op: 'MKDIRS' });
const hands: Hands = {
  mkdirs,
  write: (path, length) => lab.hdfs.call('PUT', path, { op: 'CREATE', overwrite: true }, 'x'.repeat(length)),
  append: (path, length) => lab.hdfs.call('POST', path, { op: 'APPEND' }, 'x'.repeat(length)),
  delete: (path) => lab.hdfs.call('DELETE', path, { op: 'DELETE', recursive: true }),
  async rename(from, destination) {
    await mkdirs(parentOf(destination));
    await lab.hdfs.call('PUT', from, { op: 'RENAME', destination });
  },
  async snapshot(path) {
    await lab.hdfs.call('PUT', path, { op: 'ALLOWSNAPSHOT' });
    await lab.hdfs.call('PUT', path, { op: 'CREATESNAPSHOT' });
  },
};

async function saveImage() {
  const file = join(tempDir(), 'fsimage');
  copyFileSync(await lab.hdfs.saveImage(), file);
  return file;
}

async function freshScan(fsimage?: string) {
  const stateDir = tempDir();
  const warnings: string[] = [];
  const result = await scan(env, { stateDir, fsimage, warn: (line) => warnings.push(line) });
  return { ...result, warnings, state: await stateOf(stateDir) };
}

// Saving an image takes seconds, so many random histories run side by side, each in a database of its own.
it('a repeat scan, and a scan from any older image, equal a full one after random changes', async () => {
  const worlds = fc.sample(rounds, WORLDS).map((steps, index) => ({
    steps,
    world: new World(`db${index}`, lab.fsUri, cluster.catalog, hands),
  }));
  await Promise.all(worlds.map(({ world }) => world.build()));
  for (let index = 0; index < WORLDS; index += 3) await hands.snapshot(`/db${index}`);
  await scan(env);
  const images: string[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    images.push(await saveImage());
    await Promise.all(worlds.map(({ world, steps }) => world.change(steps[round]!)));
    const full = await freshScan();
    const repeat = await scan(env);
    expect(full.complete).toBe(true);
    expect(await stateOf(env.IMPALA_OPS_STATE_DIR!)).toEqual(full.state);
    expect(repeat.directoriesListed).toBeLessThan(full.directoriesListed * 0.7);
    for (const image of [...images, 'namenode']) {
      const { state, directoriesUnchanged } = await freshScan(image);
      expect(state).toEqual(full.state);
      expect(directoriesUnchanged).toBeGreaterThan(10 * WORLDS);
    }
  }
  const hdfs = await connect(env);
  await expectAsWalked(hdfs.primary, (await stateOf(env.IMPALA_OPS_STATE_DIR!)).tables).finally(() => hdfs.close());
});

it('an image of another namespace changes nothing, and is pointed out', async () => {
  const foreign = join(tempDir(), 'fsimage');
  await growImage(foreign, { partitions: 20_000 });
  // A table of that image, at the same path here.
  const location = '/warehouse/medium_data.db/tv_data/media_id=1000';
  cluster.catalog.addTable('db0.twin', { location: lab.fsUri + location });
  await hands.write(`${location}/ds=1/f`, 1);
  const { state, warnings } = await freshScan(foreign);
  expect(state).toEqual((await freshScan()).state);
  expect(warnings).toEqual([expect.stringMatching(/another namespace/)]);
});
