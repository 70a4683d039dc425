import { describe, expect, test, vi } from 'vitest';
import { RemoteError, UnavailableError } from '../../src/hdfs/filesystem.ts';
import { connect, deadAddress, server } from './helpers.ts';
import { exception, FAULTS, first, type Handler, pass, startProxy } from './proxy.ts';

async function pair(a: Handler, b: Handler, settings = {}) {
  const { url, namespace } = await server();
  namespace.write('/t/f', 'x');
  const nodes = { a: await startProxy(url, a), b: await startProxy(url, b) };
  const { primary: fs } = await connect({ webhdfs: [nodes.a.url, nodes.b.url], ...settings });
  return { ...nodes, fs };
}

const times = <T>(count: number, work: () => Promise<T>) => Promise.all(Array.from({ length: count }, work));

describe('failover', () => {
  test('a standby is passed over, and the active one is remembered', async () => {
    const { a, b, fs } = await pair(FAULTS.standby, pass);
    await times(50, () => fs.list('/t'));
    expect([a.count('LISTSTATUS_BATCH'), b.count('LISTSTATUS_BATCH')]).toEqual([0, 50]);
  });

  test('a permission error is no reason to fail over', async () => {
    const denied = first(1, 'LISTSTATUS_BATCH', () => exception('AccessControlException'));
    const { a, b, fs } = await pair(denied, FAULTS.standby);
    await expect(fs.list('/t')).rejects.toBeInstanceOf(RemoteError);
    expect([a.count('LISTSTATUS_BATCH'), b.count('LISTSTATUS_BATCH')]).toEqual([1, 0]);
  });

  test.each(['standby', 'reset', 'stall'] as const)(
    'calls in flight move on when the active one does: %s',
    async (how) => {
      const { a, b, fs } = await pair(pass, FAULTS.standby, { hdfsTimeout: how === 'stall' ? 1000 : undefined });
      await fs.list('/t');
      a.handler = FAULTS[how];
      const listings = times(100, () => fs.list('/t'));
      // For a while, neither is active.
      await vi.waitFor(() => expect(b.count('GETFILESTATUS')).toBeGreaterThan(1), 60_000);
      b.handler = pass;
      expect((await listings).map((children) => children?.length)).toEqual(Array(100).fill(1));
    },
  );

  test('an observer that answers reads is not used', async () => {
    const observer: Handler = (exchange) => (exchange.url === '/isActive' ? { status: 405 } : pass(exchange));
    const { a, b, fs } = await pair(observer, first(1, 'GETFILESTATUS', FAULTS.standby));
    await fs.list('/t');
    expect([a.count('LISTSTATUS_BATCH'), b.count('LISTSTATUS_BATCH')]).toEqual([0, 1]);
  });
});

describe('giving up', () => {
  test('a wrong address is not waited for', async () => {
    const { primary } = await connect({ webhdfs: [await deadAddress()], failoverWait: 3_600_000 });
    await expect(primary.list('/')).rejects.toThrow(/cannot connect to .* \(ECONNREFUSED\); check --webhdfs/);
  });

  test('a server that is not WebHDFS is named', async () => {
    const { fs } = await pair(FAULTS['HTML with 404'], FAULTS['HTML with 200']);
    await expect(fs.list('/')).rejects.toThrow(/answered HTTP 404, not as WebHDFS does; .* is not WebHDFS; check/);
  });

  test('once the wait is over, reads fail at once and a change still gets its chance', async () => {
    const { a, b, fs } = await pair(pass, FAULTS.standby, { failoverWait: 0 });
    await fs.list('/t');
    a.handler = FAULTS['503'];
    await expect(fs.list('/t')).rejects.toBeInstanceOf(UnavailableError);
    const asked = a.seen.length + b.seen.length;
    await times(1000, () => expect(fs.list('/t')).rejects.toBeInstanceOf(UnavailableError));
    expect(a.seen.length + b.seen.length).toBe(asked);

    a.handler = pass;
    await fs.rename('/t', '/back');
    expect(await fs.list('/back')).toHaveLength(1);
  });

  test('one path that keeps failing fails alone, but a hundred in a row end the run', async () => {
    const onlyRoot: Handler = (exchange) => (exchange.url.includes('/t?') ? FAULTS['503']() : pass(exchange));
    const { fs } = await pair(onlyRoot, FAULTS.standby);
    const errors = await times(110, () => fs.list('/t').catch((error) => error));
    const alone = errors.filter((error) => !(error instanceof UnavailableError));
    expect(alone).toHaveLength(99);
    expect(alone[0].message).toMatch(/^LISTSTATUS_BATCH of \/t keeps failing: .* answered HTTP 503/);
  });

  test('an abort ends the calls in flight and those that wait for their turn', async () => {
    const stop = new AbortController();
    const proxy = await startProxy((await server()).url, first(99, 'LISTSTATUS_BATCH', FAULTS.stall));
    const { primary } = await connect({ webhdfs: [proxy.url], maxRate: 1, hdfsTimeout: 3_600_000 }, stop.signal);
    const errors = times(500, () => primary.list('/').catch((error) => error));
    await vi.waitFor(() => expect(proxy.count('LISTSTATUS_BATCH')).toBeGreaterThan(0), 60_000);
    stop.abort(new Error('stopped'));
    expect(new Set(await errors)).toEqual(new Set([stop.signal.reason]));
  });
});

test('no more calls are in flight than --concurrency allows', async () => {
  let [inFlight, most] = [0, 0];
  const proxy = await startProxy((await server()).url, async ({ forward }) => {
    most = Math.max(most, ++inFlight);
    await vi.waitFor(() => expect(most >= 3 || proxy.seen.length === 1).toBe(true), 60_000);
    return forward().finally(() => inFlight--);
  });
  const hdfs = await connect({ webhdfs: [proxy.url], concurrency: 3 });
  await times(100, () => hdfs.primary.list('/'));
  expect([most, hdfs.calls]).toEqual([3, proxy.seen.length]);
});
