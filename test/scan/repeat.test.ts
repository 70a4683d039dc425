import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tempDir } from '../helpers/cli.ts';
import { FILESYSTEM, startCluster } from '../helpers/cluster.ts';
import { connect, scan, stateOf } from './helpers.ts';
import { expectAsWalked, type Hands, rounds, World } from './random-changes.ts';

it('a repeat scan equals a full one after any changes', async () => {
  const cluster = await startCluster();
  const { namespace, env } = cluster;
  const hdfs = await connect(env);
  const hands: Hands = {
    write: (path, length) => namespace.write(path, length),
    append: (path, length) => namespace.append(path, length),
    mkdirs: (path) => namespace.mkdirs(path),
    rename: (from, to) => namespace.rename(from, to),
    delete: (path) => namespace.delete(path),
    // The stand-in has none; the lab's test takes them.
    snapshot: () => {},
  };
  let recalled = 0;
  const property = fc.asyncProperty(rounds, async (all) => {
    cluster.reset();
    const world = new World('db', FILESYSTEM, cluster.catalog, hands);
    await world.build();
    await scan(env);
    for (const steps of all) {
      await world.change(steps);
      await sleep(1);
      const stateDir = tempDir();
      recalled += (await scan(env)).directoriesUnchanged;
      await scan(env, { stateDir });
      expect(await stateOf(cluster.stateDir)).toEqual(await stateOf(stateDir));
    }
    await expectAsWalked(hdfs.primary, (await stateOf(cluster.stateDir)).tables);
  });
  try {
    await fc.assert(property, { numRuns: Number(process.env.TEST_RUNS ?? 10) });
    expect(recalled).toBeGreaterThan(300);
  } finally {
    await hdfs.close();
    await cluster.close();
  }
});
