import { describe, expect, it } from 'vitest';
import { OpsError } from '../../src/model/errors.ts';
import { hooks } from '../helpers/cluster.ts';
import { linesIn } from './fake-engine.ts';
import { rowsOf, TABLE, WORK, Workshop } from './workshop.ts';

const shop = Workshop.open();
const FAULTS = ['kill before', 'kill after', 'lose the reply to'] as const;
const ORIGINAL_NAMES = ['000000_0', '000001_0', '000002_0', '_SUCCESS'];

/** Runs `operation` with a fault at its nth change of the cluster. False if it made fewer changes. */
async function withFault(fault: (typeof FAULTS)[number], nth: number, operation: () => Promise<unknown>) {
  let changes = 0;
  const marked = new Set<unknown>();
  const before = (call: unknown) => {
    if (++changes === nth) marked.add(call);
    if (!marked.has(call) || fault !== 'kill before') return undefined;
    shop.kill();
    return 'drop' as const;
  };
  const after = (call: unknown) => {
    if (!marked.has(call)) return undefined;
    if (fault === 'kill after') shop.kill();
    return 'drop' as const;
  };
  shop.cluster.hdfs.intercept = hooks({ before: (request) => (request.changes ? before(request) : undefined), after });
  shop.aroundSql = (run) => {
    const rows = before(run) ? undefined : run();
    if (!rows || after(run)) throw new OpsError('the connection was lost');
    return rows;
  };
  await operation();
  shop.cluster.hdfs.intercept = undefined;
  shop.aroundSql = (run) => run();
  return changes >= nth;
}

/** Calls `check` after a fault at each change in turn, each time on a fresh cluster. */
async function atEveryChange(
  fault: (typeof FAULTS)[number],
  prepare: () => Promise<unknown>,
  operation: () => Promise<unknown>,
  check: () => Promise<void>,
) {
  for (let nth = 1; ; nth++) {
    shop.reset();
    await prepare();
    if (!(await withFault(fault, nth, operation))) return nth - 1;
    await check().catch((error) => {
      throw Object.assign(error, { message: `At change ${nth}: ${error.message}` });
    });
  }
}

/** Even before any recovery, the rows are all in the live directory, or all in a backup. */
function expectRecoverable(partition: string) {
  const backups = [...(shop.namespace.find(`${WORK}/backups`)?.children?.values() ?? [])].flatMap((holder) => [
    ...holder.children!.values(),
  ]);
  const places = shop.namespace.find(`${TABLE}/${partition}`)
    ? [`${TABLE}/${partition}`]
    : backups.map(({ path }) => path);
  expect(places.map((path) => linesIn(shop.cluster, path).filter((line) => line !== 'added'))).toContainEqual(
    rowsOf(partition),
  );
}

async function planned(partition: string) {
  shop.fill(...(partition ? [partition] : []));
  await shop.plan();
}

describe.each(FAULTS)('%s each change', (fault) => {
  it.each([
    ['a second run finishes it', 'ds=1', false],
    ['an undo reverts it', 'ds=1', true],
    ['a second run finishes an unpartitioned table', '', false],
  ])('of apply: %s', async (_, partition, undoes) => {
    const changes = await atEveryChange(
      fault,
      () => planned(partition),
      () => shop.apply(),
      async () => {
        expectRecoverable(partition);
        if (undoes) {
          expect((await shop.undo()).error).toBeUndefined();
          expect(shop.names(partition)).toEqual(ORIGINAL_NAMES);
          expect(shop.lines(partition)).toEqual(rowsOf(partition));
          shop.expectTidy();
        }
        expect((await shop.apply()).error).toBeUndefined();
        expect(shop.lines(partition)).toEqual(rowsOf(partition));
        expect(shop.names(partition)).toEqual(['_SUCCESS', expect.stringMatching(/^impala-ops-/)]);
        shop.expectTidy();
      },
    );
    expect(changes).toBeGreaterThan(25);
  });

  it('of undo: a second run finishes it, and keeps what was added', async () => {
    const prepare = async () => {
      await planned('ds=1');
      await shop.apply();
      shop.namespace.write(`${TABLE}/ds=1/000000_0`, 'added\n');
    };
    const changes = await atEveryChange(
      fault,
      prepare,
      () => shop.undo(),
      async () => {
        expectRecoverable('ds=1');
        expect((await shop.undo()).error).toBeUndefined();
        expect(shop.lines('ds=1')).toEqual(['added', ...rowsOf('ds=1')]);
        expect(shop.names('ds=1')).toEqual([...ORIGINAL_NAMES, '000000_0_copy_1'].sort());
        expect(shop.engine.scripts.at(-1)).toContain('REFRESH');
        shop.expectTidy();
      },
    );
    expect(changes).toBeGreaterThan(10);
  });

  it('of purge: a second run finishes it', async () => {
    const prepare = async () => {
      shop.fill('ds=1', 'ds=2');
      await shop.plan();
      await shop.apply();
    };
    const changes = await atEveryChange(
      fault,
      prepare,
      () => shop.purge(),
      async () => {
        expect((await shop.purge()).error).toBeUndefined();
        expect(shop.namespace.get(`${WORK}/backups`).children?.size).toBe(0);
        expect([shop.lines('ds=1'), shop.lines('ds=2')]).toEqual([rowsOf('ds=1'), rowsOf('ds=2')]);
      },
    );
    expect(changes).toBe(2);
  });
});
