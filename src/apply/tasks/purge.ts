import { OpsError } from '../../model/errors.ts';
import { baseName, parentOf } from '../../model/location.ts';
import { formatBytes, formatTime, plural } from '../../support/units.ts';
import { examineBackup } from '../backup.ts';
import { type History, keptBy, type SwapRecord, stateOf } from '../history.ts';
import type { Kept } from '../records.ts';
import { placeOf, type Run, targetFailure } from '../run.ts';
import { conflictOutcome } from '../swap-outcome.ts';
import { type Observation, type Outcome, type State, settled, type Task } from '../task.ts';

/** One task for each backup that may still exist. */
export function purgeTasks(history: History, retention: number): Task[] {
  return [...history.swaps.values()]
    .filter((record) => keptBy(record) || ['conflict', 'pending'].includes(stateOf(record)))
    .map((record) => new PurgeTask(record, retention));
}

class PurgeTask implements Task {
  readonly id: string;
  readonly table: string;

  constructor(
    private readonly record: SwapRecord,
    private readonly retention: number,
  ) {
    const { id, table } = record.swap;
    this.id = `purge ${id}`;
    this.table = table;
  }

  open(): string[] {
    return [this.record.swap.partition];
  }

  async observe(run: Run): Promise<Observation> {
    const { swap, endedAt = 0 } = this.record;
    const { table, partition } = swap;
    const outcome = (state: State, detail: string): Outcome => ({ table, partition, state, detail });
    const conflict = conflictOutcome(run, table, partition);
    if (conflict) return settled(conflict);
    const kept = keptBy(this.record);
    // An undo that was cut short may be about to bring this backup back.
    if (!kept || run.journal.history.swapsOf(table, partition).some((other) => stateOf(other) === 'pending')) {
      return settled(outcome('skipped', 'a swap of it is half finished; "impala-ops status" says how to settle it'));
    }
    const size = `${plural(kept.files, 'file')}, ${formatBytes(kept.bytes)}`;
    const due = endedAt + this.retention;
    if (Date.now() < due) return settled(outcome('waiting', `${size}, kept until ${formatTime(due)}`));
    try {
      await this.check(run, kept);
    } catch (error) {
      return settled(outcome('skipped', targetFailure(error)));
    }
    return {
      outcomes: [outcome('todo', `${size} to delete from ${swap.backup}`)],
      run: async (report) => {
        await placeOf(run, swap.location).filesystem.delete(parentOf(swap.backup), { recursive: true });
        await run.journal.append({ type: 'purged', swap: swap.id });
        report(outcome('done', `${size} deleted`));
      },
    };
  }

  /** A backup that has gone passes: a purge that was cut short has only the journal left to write. */
  private async check(run: Run, kept: Kept): Promise<void> {
    const { id, location, backup } = this.record.swap;
    const { filesystem } = placeOf(run, location);
    const holder = parentOf(backup);
    const others = ((await filesystem.list(holder)) ?? []).filter(({ pathSuffix }) => pathSuffix !== baseName(backup));
    if (!holder.endsWith(`/backups/${id}`) || others.length > 0)
      throw new OpsError(`${holder} holds more than the backup`);
    const found = await examineBackup(filesystem, backup, kept);
    if (typeof found === 'string') throw new OpsError(found);
  }
}
