import { SECOND } from '../support/units.ts';
import { isPending } from './history.ts';
import { Journal } from './journal.ts';
import type { Swap } from './records.ts';
import { refreshOwed } from './refresh.ts';
import { HaltError, type Run, targetFailure } from './run.ts';
import { carryOut, settle } from './swap.ts';
import { conflictOutcome } from './swap-outcome.ts';
import { TableLock } from './table-lock.ts';
import type { Outcome } from './task.ts';

/** Impala is told at least this often while a batch is being swapped. */
const REFRESH_INTERVAL = 10 * SECOND;

/** Runs `work` as the only run on a table, after recovering whatever earlier runs of any plan left half done. */
export async function withTable(
  run: Run,
  table: string,
  location: string,
  work: (lock: TableLock, conflicts: readonly Outcome[]) => Promise<void>,
): Promise<void> {
  const { journal } = run;
  const lock = new TableLock(run, table, location);
  await journal.append({ type: 'locking', table, lock: location });
  try {
    await lock.acquire(journal.header);
    await work(lock, [...(await recoverInherited(run, lock)), ...(await recover(run, lock, table))]);
  } finally {
    // The lock names a half-finished swap, so it must stay for the next run to find.
    const keep = journal.history.swapsOf(table).some(isPending);
    await lock
      .release(keep)
      .then(() => (keep ? undefined : journal.append({ type: 'unlocked', table })))
      .catch((error: unknown) => run.warn(`The lock on ${table} is left for the next run: ${targetFailure(error)}`));
  }
}

async function recoverInherited(run: Run, lock: TableLock): Promise<Outcome[]> {
  const runs = new Map<string, { owner: Run; table: string }>();
  // All are journaled before any is settled, since a later claim may reverse a swap of an earlier one.
  for (const { journal: header, swaps } of await lock.inherited()) {
    const journal = header.plan === run.journal.header.plan ? run.journal : await Journal.open(run.stateDir, header);
    const unknown = swaps.filter(({ id }) => !journal.history.swaps.has(id));
    await journal.append(...unknown.map((swap) => ({ type: 'swapping' as const, swap })));
    for (const { table } of swaps) runs.set(`${header.plan} ${table}`, { owner: { ...run, journal }, table });
  }
  const conflicts: Outcome[] = [];
  for (const { owner, table } of runs.values()) conflicts.push(...(await recover(owner, lock, table)));
  await lock.clearDead();
  return conflicts;
}

/** Newest first, so that a reversal ends before the swap that waits for it. It gives the conflicts that result. */
async function recover(run: Run, lock: TableLock, table: string): Promise<Outcome[]> {
  await run.journal.catchUp();
  const pending = run.journal.history.swapsOf(table).filter(isPending).reverse();
  await refreshingAfter(run, table, async () => {
    for (const record of pending) if (isPending(record)) await settle(run, lock, record.swap);
  });
  return pending.flatMap(({ swap }) => conflictOutcome(run, table, swap.partition) ?? []);
}

/** Whatever happens, Impala hears of the swaps that were made. */
async function refreshingAfter(run: Run, table: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    await refreshOwed(run, table).catch((second: unknown) => {
      if (!(second instanceof HaltError)) throw second;
      run.warn(second.message);
    });
    throw error;
  }
  await refreshOwed(run, table);
}

export interface Swapping {
  readonly swap: Swap;
  /** The last look before the renames. It gives the reason for leaving the directory, if there is one. */
  objection(): Promise<string | undefined>;
  /** Called once the swap has ended, or with the objection. */
  done(objection?: string): void;
}

/** Makes swaps of one table, one at a time, and tells Impala. Between two swaps is a safe point to stop. */
export async function swapAll(run: Run, lock: TableLock, table: string, all: readonly Swapping[]): Promise<void> {
  if (all.length === 0) return;
  await lock.announce({ journal: run.journal.header, swaps: all.map(({ swap }) => swap) });
  await refreshingAfter(run, table, async () => {
    let toldAt = Date.now();
    for (const { swap, objection, done } of all) {
      if (run.stop.aborted) return;
      const reason = await objection();
      if (reason === undefined) await carryOut(run, lock, swap);
      done(reason);
      if (Date.now() - toldAt < REFRESH_INTERVAL) continue;
      await refreshOwed(run, table);
      toldAt = Date.now();
    }
  });
}
