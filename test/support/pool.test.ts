import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { forEachConcurrently, Workers } from '../../src/support/pool.ts';

it('starts each item once and in order, with no more in hand than the spare workers and one for each list', async () => {
  const lists = fc.array(fc.array(fc.nat(3), { maxLength: 30 }), { maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(lists, fc.nat(6), async (all, spare) => {
      const workers = new Workers(spare);
      let inHand = 0;
      const startOrder = async (delays: number[]) => {
        const started: number[] = [];
        await workers.forEach([...delays.entries()], async ([index, delay]) => {
          started.push(index);
          expect(++inHand).toBeLessThanOrEqual(spare + all.length);
          for (let turns = 0; turns < delay; turns++) await turn();
          inHand--;
        });
        return started;
      };
      expect(await Promise.all(all.map(startOrder))).toEqual(all.map((delays) => [...delays.keys()]));
      expect(inHand).toBe(0);
    }),
  );
});

it('lets a list finish while another holds every spare worker', async () => {
  const workers = new Workers(2);
  const done: string[] = [];
  const free = turn().then(() => workers.forEach(['a', 'b'], async (item) => void done.push(item)));
  await workers.forEach(['x', 'y', 'z'], (item) => free.then(() => void done.push(item)));
  expect(done.join('')).toBe('abxyz');
});

it('starts no more after a failure, and throws once those in hand have ended', async () => {
  const ended: number[] = [];
  const work = async (item: number) => {
    await turn();
    if (item === 1) throw new Error('broken');
    ended.push(item);
  };
  await expect(forEachConcurrently([1, 2, 3, 4, 5], 3, work)).rejects.toThrow('broken');
  expect(ended).toEqual([2, 3]);
});
