import { LockedError } from '../../model/errors.ts';
import { plural } from '../../support/units.ts';
import { cleanUp } from '../helpers.ts';
import { isPending } from '../history.ts';
import { withTable } from '../locking.ts';
import { owesRefresh } from '../refresh.ts';
import { placeOf, type Run } from '../run.ts';
import { claimsOn, describeClaim } from '../table-lock.ts';
import { type Observation, settled, type Task } from '../task.ts';

/** Settles what earlier runs left on a table: a lock, half-finished swaps, an owed REFRESH, staged files. */
export class RecoverTask implements Task {
  readonly id: string;

  constructor(
    readonly table: string,
    private readonly lock: string,
    readonly recovers: 'own' | 'others',
  ) {
    this.id = `recover ${table}`;
  }

  open(): string[] {
    return [];
  }

  async observe(run: Run): Promise<Observation> {
    const { table, lock } = this;
    const { history } = run.journal;
    const claims = await claimsOn(run, lock);
    const holder = claims.find(({ alive }) => alive);
    if (holder && run.lockWait === 0)
      throw new LockedError(`${table} is ${describeClaim(holder)}. Try later, or wait with --lock-wait`);
    const { filesystem, path } = placeOf(run, lock);
    const swaps = history.swapsOf(table);
    const attempts = [...history.attempts.values()].filter((attempt) => attempt.table === table);
    const isLocked = claims.length > 0 || (history.locks.has(table) && (await filesystem.status(path)) !== undefined);
    const left = [
      isLocked && 'its lock',
      swaps.some(isPending) && plural(swaps.filter(isPending).length, 'half-finished swap'),
      swaps.some(owesRefresh) && 'an owed REFRESH',
      attempts.length > 0 && plural(attempts.length, 'staging area'),
    ].filter(Boolean);
    if (left.length === 0) return settled();

    return {
      outcomes: [{ table, partition: '', state: 'recovery', detail: left.join(', ') }],
      engines: run.tellsImpala && swaps.some((swap) => isPending(swap) || owesRefresh(swap)) ? ['impala'] : [],
      run: (report) =>
        withTable(run, table, lock, async (_, conflicts) => {
          conflicts.forEach(report);
          for (const attempt of attempts) await cleanUp(run, attempt);
        }),
    };
  }
}
