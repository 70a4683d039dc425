import { appendFileSync, existsSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { filesOf, Journal } from '../../src/apply/journal.ts';
import { headerOf } from '../../src/apply/operations.ts';
import { type PlanFolder, readPlanFolder, writePlan } from '../../src/plan/folder.ts';
import { planRefresh } from '../../src/plan/refresh.ts';
import { DAY } from '../../src/support/units.ts';
import { tempDir } from '../helpers/cli.ts';
import { states, TABLE, Workshop } from './workshop.ts';

const shop = Workshop.open();

const HEADER = {
  version: 1,
  plan: 'p',
  kind: 'stats',
  dir: '/plans/p',
  cluster: { metastore: 'm', filesystem: 'f' },
} as const;

async function written() {
  const dir = tempDir();
  const journal = await Journal.open(dir, HEADER);
  await journal.append({ type: 'ran', step: '0001' });
  return { path: journal.path, reopen: () => Journal.open(dir, HEADER) };
}

it('goes on after a line that a crash cut short', async () => {
  const { path, reopen } = await written();
  appendFileSync(path, '{"at":1,"type":"ran","step":"00');
  await (await reopen()).append({ type: 'ran', step: '0003' });
  expect([...(await reopen()).history.stepsRun]).toEqual(['0001', '0003']);
});

it.each([
  ['"type"', 'type', /damaged at byte/],
  ['"version":1', '"version":2', /not a journal of format 1/],
])('refuses one with %s changed to %s', async (from, to, message) => {
  const { path, reopen } = await written();
  writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  await expect(reopen()).rejects.toThrow(message);
});

it('loses no line when two runs append at once', async () => {
  const { reopen } = await written();
  const write = async (name: string) => {
    const journal = await reopen();
    for (let step = 0; step < 50; step++) await journal.append({ type: 'ran', step: `${name}${step}` });
  };
  await Promise.all(['a', 'b'].map(write));
  expect((await reopen()).history.stepsRun.size).toBe(101);
});

it("keeps plans of scripts alone out of status's way, and forgets only those, a month after their last run", async () => {
  shop.fill('ds=1');
  const compaction = await shop.plan();
  await shop.apply();
  const refresh = async (file: string) => {
    shop.cluster.addFiles(`${TABLE}/ds=1`, { [file]: 'more\n' });
    const [inventory, dir] = [await shop.scan(), tempDir()];
    await writePlan(dir, await planRefresh(inventory.tables(), [], {}), { ...inventory, warnings: [] });
    shop.folder = await readPlanFolder(dir);
    await shop.apply();
    return shop.folder;
  };
  const pathsOf = ({ dir, plan }: PlanFolder) => Object.values(filesOf(shop.cluster.stateDir, headerOf(dir, plan)));
  const [old, rerun] = [await refresh('a'), await refresh('b')];
  const longAgo = new Date(Date.now() - 31 * DAY);
  for (const path of [compaction, old, rerun].flatMap(pathsOf)) utimesSync(path, longAgo, longAgo);

  expect(states(await shop.apply())).toEqual({ 'ds=1': 'already' });
  expect([compaction, old, rerun].map((folder) => pathsOf(folder).some(existsSync))).toEqual([true, false, true]);
  const read: string[] = [];
  for await (const { header } of Journal.all(shop.cluster.stateDir)) read.push(header.kind);
  expect(read).toEqual([compaction.plan.kind]);
});
