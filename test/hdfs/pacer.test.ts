import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Failure } from '../../src/hdfs/failure.ts';
import { Pacer } from '../../src/hdfs/pacer.ts';

const sleep = (time: number) => new Promise((resolve) => setTimeout(resolve, time));

vi.mock('node:timers/promises', () => ({ setTimeout: (time: number) => sleep(time) }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Keeps the pacer busy for some simulated seconds, and counts the answers. */
async function load(pacer: Pacer, seconds: number, call: () => Promise<unknown>, slow = false) {
  let [answers, running] = [0, true];
  const workers = Array.from({ length: 40 }, async () => {
    while (running)
      await pacer.run(async () => running && (await call().finally(() => answers++)), slow).catch(() => {});
  });
  await vi.advanceTimersByTimeAsync(seconds * 1000);
  running = false;
  const counted = answers;
  await vi.runAllTimersAsync();
  await Promise.all(workers);
  return counted;
}

/** A healthy server with one core: each call takes `cost`, after all those before it. */
function oneCore(cost: number) {
  let freeAt = 0;
  return () => {
    freeAt = Math.max(freeAt, performance.now()) + cost;
    return sleep(freeAt - performance.now());
  };
}

test('it backs off while the server is slow, and recovers afterwards', async () => {
  const pacer = new Pacer(32, undefined);
  await load(pacer, 2, () => sleep(100));
  expect(pacer.concurrency).toBe(32);
  await load(pacer, 8, () => sleep(500));
  expect(pacer.concurrency).toBe(1);
  await load(pacer, 10, () => sleep(100));
  expect(pacer.concurrency).toBe(32);
});

test('it backs off while most calls fail', async () => {
  const pacer = new Pacer(32, undefined);
  await load(pacer, 4, () => sleep(100).then(() => Promise.reject(new Failure('broken', '503'))));
  expect(pacer.concurrency).toBeLessThanOrEqual(4);
});

test.each([5, 50, 400])('a healthy server that needs %i ms of its only core for a call is never idle', async (cost) => {
  const seconds = cost / 10 + 3;
  expect(await load(new Pacer(32, undefined), seconds, oneCore(cost))).toBe(Math.floor((seconds * 1000) / cost));
});

test('neither a distant server nor calls that are slow by nature make it back off', async () => {
  const pacer = new Pacer(32, undefined);
  await load(pacer, 5, () => sleep(400));
  await load(pacer, 10, () => sleep(2000), true);
  expect(pacer.concurrency).toBe(32);
});

test('--max-rate holds, and idle time earns no burst', async () => {
  const pacer = new Pacer(32, 100);
  await vi.advanceTimersByTimeAsync(60_000);
  const answers = await load(pacer, 5, () => sleep(1));
  expect(answers).toBeGreaterThanOrEqual(500);
  expect(answers).toBeLessThanOrEqual(503);
});
