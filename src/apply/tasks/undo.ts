import { isDeepStrictEqual } from 'node:util';
import { OpsError } from '../../model/errors.ts';
import type { FileStatus } from '../../model/listing.ts';
import { joinPath } from '../../model/location.ts';
import type { CompactStep } from '../../plan/plan.ts';
import { plural } from '../../support/units.ts';
import { type Attributes, commonAttributes, giveAttributes, readAttributes } from '../attributes.ts';
import { among, examineBackup, firstChanged, firstOpen } from '../backup.ts';
import type { History, SwapRecord } from '../history.ts';
import { type Swapping, swapAll, withTable } from '../locking.ts';
import { dataOf, type FileMark, type Swap } from '../records.ts';
import { proveRefresh } from '../refresh.ts';
import { isSamePlace, placeOf, type Run, targetFailure } from '../run.ts';
import { reversalOf } from '../swap.ts';
import { conflictOutcome, swapOutcome } from '../swap-outcome.ts';
import type { Observation, Outcome, Reporter, Task } from '../task.ts';

/** Puts back the original files of one batch's partitions. What there is to undo comes from the journal. */
export class UndoTask implements Task {
  readonly id: string;
  readonly table: string;

  constructor(
    private readonly step: CompactStep,
    private readonly partitions: readonly string[],
  ) {
    this.id = `undo ${step.id}`;
    this.table = step.table;
  }

  open(history: History): string[] {
    return this.partitions.filter((partition) => history.compactionOf(this.table, partition));
  }

  async observe(run: Run): Promise<Observation> {
    const { table } = this.step;
    const { history } = run.journal;
    const outcomes: Outcome[] = [];
    const undoable: Swap[] = [];
    const begun = this.partitions.filter((partition) => history.swapsOf(table, partition).length > 0);
    const definition = begun.length > 0 ? await run.metastore.table(this.step.name, begun) : undefined;
    for (const partition of begun) {
      const conflict = conflictOutcome(run, table, partition);
      const record = history.compactionOf(table, partition);
      if (conflict || !record) {
        outcomes.push(conflict ?? { table, partition, state: 'already', detail: 'no compaction is in force' });
        continue;
      }
      try {
        const location = definition?.partitions.find(({ name }) => name === partition)?.location;
        if (!isSamePlace(run, location, record.swap.location))
          throw new OpsError('it was dropped or moved after the compaction');
        await checkBackup(run, record);
        await checkCompacted(run, record.swap);
        undoable.push(record.swap);
        outcomes.push({
          table,
          partition,
          state: 'todo',
          detail: `${plural(record.swap.outgoing.length, 'file')} to put back`,
        });
      } catch (error) {
        outcomes.push({ table, partition, state: 'skipped', detail: targetFailure(error) });
      }
    }
    return {
      outcomes,
      engines: run.tellsImpala && undoable.length > 0 ? ['impala'] : [],
      run: (report) => this.undo(run, undoable, report),
    };
  }

  private async undo(run: Run, swaps: readonly Swap[], report: Reporter): Promise<void> {
    const { table, lock: location } = this.step;
    const [first] = swaps;
    if (!first) return;
    await withTable(run, table, location, async (lock) => {
      await proveRefresh(run, table, first.refresh);
      const all = await Promise.all(swaps.map((swap) => undoing(run, swap, report)));
      await swapAll(run, lock, table, all);
    });
  }
}

async function undoing(run: Run, compaction: Swap, report: Reporter): Promise<Swapping> {
  const { table, partition, outgoing, incoming } = compaction;
  const swap = await reversalOf(run, compaction, 'undo', incoming);
  const lastLook = async (): Promise<undefined> => {
    await carryAccessBack(run, compaction);
    await checkCompacted(run, compaction);
  };
  return {
    swap,
    objection: () => lastLook().catch(targetFailure),
    done: (objection) =>
      report(
        objection
          ? { table, partition, state: 'skipped', detail: objection }
          : swapOutcome(run, swap, `${plural(outgoing.length, 'file')} put back`),
      ),
  };
}

/** Access that was changed after the compaction stays changed. */
async function carryAccessBack(run: Run, { location, backup, incoming, outgoing }: Swap): Promise<void> {
  const { filesystem, path } = placeOf(run, location);
  const filesOf = async (
    directory: string,
    marks: readonly FileMark[],
  ): Promise<{ path: string; attributes: Attributes }[]> => {
    const files = among((await filesystem.list(directory)) ?? [], dataOf(marks));
    const read = async (status: FileStatus): Promise<{ path: string; attributes: Attributes }> => {
      const file = joinPath(directory, status.pathSuffix);
      return { path: file, attributes: await readAttributes({ filesystem, path: file }, status) };
    };
    return Promise.all(files.map(read));
  };
  const status = await filesystem.status(path);
  if (status) await giveAttributes({ filesystem, path: backup }, await readAttributes({ filesystem, path }, status));

  const [compacted, originals] = await Promise.all([filesOf(path, incoming), filesOf(backup, outgoing)]);
  if (compacted.length === 0 || originals.length === 0) return;
  const [now, then] = [compacted, originals].map((files) => {
    const { owner, group, mode, acl } = commonAttributes(
      files.map(({ attributes }) => attributes),
      'its files',
    );
    return { owner, group, mode, acl };
  });
  if (isDeepStrictEqual(now, then)) return;
  for (const original of originals)
    await giveAttributes({ filesystem, path: original.path }, { ...original.attributes, ...now });
}

async function checkBackup(run: Run, { swap, ending, purged }: SwapRecord): Promise<void> {
  if (purged || ending?.state !== 'swapped') throw new OpsError('its backup was purged');
  const backup = await examineBackup(placeOf(run, swap.location).filesystem, swap.backup, ending.kept);
  if (typeof backup !== 'object') throw new OpsError(backup ?? `the backup ${swap.backup} has gone`);
}

/** The originals can stand in for the compacted files only while those hold exactly the same rows. */
async function checkCompacted(run: Run, { location, incoming, backup }: Swap): Promise<void> {
  const { filesystem, path } = placeOf(run, location);
  const changed =
    (await firstOpen(
      filesystem,
      path,
      incoming.map(([name]) => name),
    )) ?? firstChanged(incoming, (await filesystem.list(path)) ?? []);
  if (changed)
    throw new OpsError(
      `${joinPath(path, changed)} has changed or gone since the compaction; the originals stay in ${backup}`,
    );
}
