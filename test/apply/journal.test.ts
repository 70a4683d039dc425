import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { Journal } from '../../src/apply/journal.ts';
import { tempDir } from '../helpers/cli.ts';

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
