import { walk } from '../../hdfs/walk.ts';
import { OpsError } from '../../model/errors.ts';
import { COMPACTED_PREFIX } from '../../model/listing.ts';
import { joinPath } from '../../model/location.ts';
import { firstChanged, keptIn } from '../backup.ts';
import { type SwapRecord, stateOf } from '../history.ts';
import { swapAll, withTable } from '../locking.ts';
import type { FileMark, Swap } from '../records.ts';
import { refreshOwed } from '../refresh.ts';
import { isRegistered, placeOf, type Run } from '../run.ts';
import { reversalOf } from '../swap.ts';
import { swapOutcome } from '../swap-outcome.ts';
import { type Observation, type Reporter, settled, type Task } from '../task.ts';

export const RESOLUTIONS = ['merge', 'keep-new'] as const;
export type Resolution = (typeof RESOLUTIONS)[number];

const INTENTS: Readonly<Record<Resolution, string>> = {
  merge: "put back what was set aside, beside the writer's files",
  'keep-new': 'keep the live directory as it is, and let purge delete what was set aside',
};

/** Settles one partition's conflict as the operator has decided. */
export class ResolveTask implements Task {
  readonly id: string;
  readonly table: string;

  constructor(
    private readonly swap: Swap,
    private readonly resolution: Resolution,
  ) {
    this.id = `resolve ${swap.id}`;
    this.table = swap.table;
  }

  open(): string[] {
    return [this.swap.partition];
  }

  async observe(run: Run): Promise<Observation> {
    const { table, partition } = this.swap;
    const conflict = run.journal.history.conflictOf(table, partition);
    if (!conflict) return settled({ table, partition, state: 'already', detail: 'it has no conflict' });
    await (this.resolution === 'merge' ? copiesIn : checkLiveIsKept)(run, conflict.swap);
    return {
      outcomes: [{ table, partition, state: 'todo', detail: INTENTS[this.resolution] }],
      engines: run.tellsImpala ? ['impala'] : [],
      run: (report) => (this.resolution === 'merge' ? merge : keepNew)(run, conflict, report),
    };
  }
}

async function checkLiveIsKept(run: Run, swap: Swap): Promise<void> {
  const { filesystem, path } = placeOf(run, swap.location);
  if ((await filesystem.status(path)) || !(await isRegistered(run, swap))) return;
  throw new OpsError(`${path} does not exist, so there is nothing new to keep; use merge, or drop the partition first`);
}

/** The live files whose rows the backup holds too, which must leave when it comes back. It throws if it cannot. */
async function copiesIn(run: Run, { location, incoming, backup }: Swap): Promise<FileMark[]> {
  const { filesystem, path } = placeOf(run, location);
  if (!(await filesystem.status(backup)))
    throw new OpsError(`${backup} has gone, so it was settled elsewhere; use keep-new`);
  const children = (await filesystem.list(path)) ?? [];
  const present = new Set(children.map(({ fileId }) => fileId));
  const copies = incoming.filter(([, id]) => present.has(id));
  const own = new Set(copies.map(([name]) => name));
  const later = children.find(({ pathSuffix }) => pathSuffix.startsWith(COMPACTED_PREFIX) && !own.has(pathSuffix));
  const mixed = firstChanged(copies, children) ?? later?.pathSuffix;
  if (mixed) {
    throw new OpsError(
      `${joinPath(path, mixed)} may hold both old and new rows, so a merge could double some; merge by hand, then use keep-new`,
    );
  }
  return copies;
}

async function merge(run: Run, { swap: conflict }: SwapRecord, report: Reporter): Promise<void> {
  const { filesystem, path } = placeOf(run, conflict.location);
  await withTable(run, conflict.table, conflict.lock, async (lock) => {
    const swap = await reversalOf(run, conflict, 'merge', await copiesIn(run, conflict));
    const objection = async (): Promise<undefined> => {
      if (!(await filesystem.status(path))) await filesystem.mkdirs(path, '700');
    };
    await swapAll(run, lock, conflict.table, [
      { swap, objection, done: () => report(swapOutcome(run, swap, 'merged')) },
    ]);
  });
  // A rollback that was merged leaves its own swap to be looked at again.
  await withTable(run, conflict.table, conflict.lock, async () => {});
}

async function keepNew(run: Run, conflict: SwapRecord, report: Reporter): Promise<void> {
  const { table, partition, location, lock } = conflict.swap;
  const { filesystem } = placeOf(run, location);
  await withTable(run, table, lock, async () => {
    const open = run.journal.history
      .swapsOf(table, partition)
      .filter((record) => ['conflict', 'pending'].includes(stateOf(record)));
    for (const { swap } of open) {
      const kept = keptIn((await walk(filesystem, swap.backup)) ?? []);
      await run.journal.append({ type: 'ended', swap: swap.id, ending: { state: 'superseded', kept } });
    }
    await refreshOwed(run, table);
    report({ table, partition, state: 'done', detail: 'the live directory is kept' });
  });
}
