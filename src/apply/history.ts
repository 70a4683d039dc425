import { partitionLabel } from '../model/table.ts';
import type { Attempt, Ending, JournalEvent, Kept, Left, Placement, Swap } from './records.ts';

export interface SwapRecord {
  readonly swap: Swap;
  /** Absent until the swap is known to have ended. */
  ending?: Ending;
  endedAt?: number;
  /** The latest swap that set out to bring this one's backup back. */
  reversal?: SwapRecord;
  refreshed: boolean;
  purged: boolean;
}

export type SwapState = Ending['state'] | 'pending' | 'reversed';

export function stateOf({ ending, reversal }: SwapRecord): SwapState {
  return reversal?.ending?.state === 'swapped' ? 'reversed' : (ending?.state ?? 'pending');
}

/** A swap that has not ended, and that does not wait for its reversal to be settled. */
export function isPending(record: SwapRecord): boolean {
  return stateOf(record) === 'pending' && !(record.reversal && stateOf(record.reversal) === 'conflict');
}

/** What a swap's backup holds, if it is complete and still there. */
export function keptBy(record: SwapRecord): Kept | undefined {
  const { ending, purged } = record;
  return ending && 'kept' in ending && !purged && stateOf(record) !== 'reversed' ? ending.kept : undefined;
}

/** What a journal's events add up to. */
export class History {
  /** Oldest first. */
  readonly swaps = new Map<string, SwapRecord>();
  /** Those that are not cleaned up yet. */
  readonly attempts = new Map<string, Attempt>();
  /** The lock of each table that a run may still hold. */
  readonly locks = new Map<string, string>();
  readonly placements = new Map<string, Placement>();
  readonly roots = new Set<string>();
  readonly stepsRun = new Set<string>();
  left: readonly Left[] = [];
  private readonly byPartition = new Map<string, SwapRecord[]>();
  private readonly byTable = new Map<string, SwapRecord[]>();

  /** Oldest first. */
  swapsOf(table: string, partition?: string): readonly SwapRecord[] {
    return (
      (partition === undefined ? this.byTable.get(table) : this.byPartition.get(partitionLabel(table, partition))) ?? []
    );
  }

  /** The latest conflict that is still open. */
  conflictOf(table: string, partition: string): SwapRecord | undefined {
    return this.swapsOf(table, partition).findLast((record) => stateOf(record) === 'conflict');
  }

  /** The compaction that is in force. */
  compactionOf(table: string, partition: string): SwapRecord | undefined {
    return this.swapsOf(table, partition).findLast(
      (record) => record.swap.purpose === 'compact' && stateOf(record) === 'swapped',
    );
  }

  /** The lock of each table on which a run may have left that lock, staged files, a swap in hand or a REFRESH to do. */
  unsettled(): Map<string, string> {
    const swaps = [...this.swaps.values()].filter(({ refreshed }) => !refreshed).map(({ swap }) => swap);
    return new Map([
      ...this.locks,
      ...[...this.attempts.values(), ...swaps].map(({ table, lock }) => [table, lock] as const),
    ]);
  }

  add(event: JournalEvent, at: number): void {
    const update = (id: string, change: Partial<SwapRecord>): unknown =>
      Object.assign(this.swaps.get(id) ?? {}, change);
    switch (event.type) {
      case 'locking':
        this.locks.set(event.table, event.lock);
        break;
      case 'unlocked':
        this.locks.delete(event.table);
        break;
      case 'staging':
        this.attempts.set(event.attempt.id, event.attempt);
        break;
      case 'cleaned':
        this.attempts.delete(event.attempt);
        break;
      case 'swapping':
        if (!this.swaps.has(event.swap.id)) this.addSwap(event.swap);
        break;
      case 'ended':
        update(event.swap, { ending: event.ending, endedAt: at, refreshed: false });
        break;
      case 'refreshed':
        for (const id of event.swaps) update(id, { refreshed: true });
        break;
      case 'purged':
        update(event.swap, { purged: true });
        break;
      case 'claiming':
        this.roots.add(event.root);
        break;
      case 'placing':
        this.placements.delete(event.output);
        // The new table must be registered and analysed again.
        this.stepsRun.clear();
        break;
      case 'placed':
        this.placements.set(event.output, event.placement);
        break;
      case 'ran':
        this.stepsRun.add(event.step);
        break;
      case 'left':
        this.left = event.targets;
        break;
    }
  }

  private addSwap(swap: Swap): void {
    const record: SwapRecord = { swap, refreshed: false, purged: false };
    this.swaps.set(swap.id, record);
    const reversed = this.swaps.get(swap.reverses ?? '');
    if (reversed) reversed.reversal = record;
    const file = (index: Map<string, SwapRecord[]>, key: string): unknown =>
      index.get(key)?.push(record) ?? index.set(key, [record]);
    file(this.byTable, swap.table);
    file(this.byPartition, partitionLabel(swap.table, swap.partition));
  }
}
