import { isDeepStrictEqual } from 'node:util';
import { compareChanges, lastDigestOf, type StoredChange, type StoredTable } from '../inventory/stored.ts';
import type { Listing } from '../model/listing.ts';
import type { Change, ChangeKind, Partition, PartitionDefinition, Storage, TableDefinition } from '../model/table.ts';
import { groupBy } from '../support/collections.ts';
import { DAY } from '../support/units.ts';
import type { LastScan } from './survey.ts';

/** A change that is no longer owed is kept this long, for plans that go by time. */
const SETTLED_KEPT_FOR = 35 * DAY;

/** Statistics and bookkeeping, which every write and every REFRESH may touch. */
const VOLATILE_PARAMETER =
  /^(?:transient_|last_modified_|num(?:Rows|Files|Partitions)|totalSize$|rawDataSize$|COLUMN_STATS_ACCURATE$|STATS_GENERATED|DO_NOT_UPDATE_STATS$|impala\.events\.|impala\.lastComputeStatsTime$|impala\.computeStatsSnapshotIds$|spark\.sql\.statistics\.|previous_metadata_location$|current-snapshot-|snapshot-count$)/;

export function isRemembered({ owed, seenAt }: Change, now: number): boolean {
  return owed || now - seenAt <= SETTLED_KEPT_FOR;
}

export interface Comparison extends LastScan {
  /** The partitions that are gone. */
  readonly dropped: readonly Partition[];
}

/** Pairs the partitions of a table with those of its last scan. Both are sorted by name. */
export function pair({ partitions: present }: TableDefinition, table: StoredTable): Comparison {
  const dropped: Partition[] = [];
  let next = 0;
  const partitions = present.map(({ name }) => {
    for (let old = table.partitions[next]; old; old = table.partitions[++next]) {
      if (old.name === name) return table.partitions[next++];
      if (old.name > name) break;
      dropped.push(old);
    }
    return undefined;
  });
  return { table, partitions, dropped: dropped.concat(table.partitions.slice(next)) };
}

/** The changes of one table: those that were remembered, and those that this scan sees. */
export class Changes {
  private readonly byPartition: Map<string, StoredChange[]>;
  private readonly alike = new Map<Storage, Set<Storage>>();

  constructor(
    private readonly last: Comparison | undefined,
    private readonly seenAt: number,
  ) {
    const kept = last?.table.changes.filter((change) => isRemembered(change, seenAt)) ?? [];
    this.byPartition = groupBy(kept, ({ partition }) => partition);
  }

  get all(): StoredChange[] {
    return [...this.byPartition.values()].flat().sort(compareChanges);
  }

  /** A later change takes the place of an earlier one of its kind, so the list is no longer than the table. */
  note(kind: ChangeKind, partition: string, before?: StoredChange['before']): void {
    const others = this.byPartition.get(partition)?.filter((change) => change.kind !== kind) ?? [];
    const change = { kind, partition, seenAt: this.seenAt, owed: true, ...(before && { before }) };
    this.byPartition.set(partition, [...others, change]);
  }

  /** Gives the partitions with their listings, and with what is carried over from the last scan. */
  compare(table: TableDefinition, listings: readonly Listing[]): Partition[] {
    if (this.last && !isDeepStrictEqual(essenceOf(table), essenceOf(this.last.table))) this.note('table-altered', '');
    for (const { name } of this.last?.dropped ?? []) {
      if (name === '') continue;
      this.byPartition.delete(name);
      this.note('partition-dropped', name);
    }
    return table.partitions.map((definition, index) => {
      const listing = listings[index] as Listing;
      const before = this.last?.partitions[index];
      if (before) return this.carried(definition, listing, before);
      if (this.last) this.noteAdded(definition.name);
      return partitionOf(definition, listing, { changedAt: this.last && this.seenAt });
    });
  }

  private noteAdded(name: string): void {
    if (name === '') return;
    // If Impala never heard that it was dropped, it still has the old location.
    const unheard = this.find('partition-dropped', name)?.owed;
    this.byPartition.delete(name);
    this.note('partition-added', name);
    if (unheard) this.note('partition-altered', name);
  }

  private carried(definition: PartitionDefinition, listing: Listing, before: Partition): Partition {
    const { name, location, storage } = definition;
    const altered = location !== before.location || !this.readAlike(storage, before.storage);
    if (altered && name !== '') this.note('partition-altered', name);
    const lastDigest = lastDigestOf(before.listing);
    if (listing.state === 'unread') return partitionOf(definition, { ...listing, lastDigest }, before);
    const digest = lastDigestOf(listing);
    if (digest === lastDigest || digest === undefined || lastDigest === undefined)
      return partitionOf(definition, listing, before);
    const earlier = this.find('files', name);
    const change = earlier && { ...earlier, before: undefined };
    this.note('files', name, { digest: lastDigest, changedAt: before.changedAt, change });
    return partitionOf(definition, listing, { changedAt: this.seenAt, analysedAt: before.analysedAt });
  }

  private find(kind: ChangeKind, partition: string): StoredChange | undefined {
    return this.byPartition.get(partition)?.find((change) => change.kind === kind);
  }

  /** Columns are left out: Impala takes those from the table. */
  private readAlike(now: Storage, before: Storage): boolean {
    if (this.alike.get(now)?.has(before)) return true;
    const same = isDeepStrictEqual({ ...now, columns: [] }, { ...before, columns: [] });
    if (same) this.alike.set(now, (this.alike.get(now) ?? new Set()).add(before));
    return same;
  }
}

function partitionOf(
  { name, location, storage, stats }: PartitionDefinition,
  listing: Listing,
  { changedAt, analysedAt, refusals }: Pick<Partition, 'changedAt' | 'analysedAt' | 'refusals'>,
): Partition {
  return { name, location, storage, stats, listing, changedAt, analysedAt, refusals };
}

function essenceOf({ type, kind, location, storage, keys, parameters }: TableDefinition): unknown {
  const settings = Object.entries(parameters).filter(([key]) => !VOLATILE_PARAMETER.test(key));
  return { type, kind, location, storage, keys, settings };
}
