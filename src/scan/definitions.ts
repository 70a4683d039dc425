import type { Metastore } from '../hms/metastore.ts';
import type { TableHead, TableRow } from '../hms/tables.ts';
import type { TableDefinition } from '../model/table.ts';

const TABLES_PER_BATCH = 200;
/** What may be held of the metastore ahead of its use. */
const MAX_PARTITIONS_AHEAD = 250_000;

/** Hands out the definitions of a scan's tables, by their index, and holds only those near the ones in use. */
export class Definitions {
  private readonly batches = new Map<number, { heads: Promise<TableHead[]>; left: number }>();
  private readonly ahead = new Map<number, Promise<TableDefinition>>();
  private firstUntaken = 0;

  constructor(
    private readonly metastore: Metastore,
    private readonly rows: readonly TableRow[],
  ) {}

  async head(index: number): Promise<TableHead> {
    return (await this.batchOf(index).heads)[index % TABLES_PER_BATCH] as TableHead;
  }

  /** Once for each table. */
  async take(index: number): Promise<TableDefinition> {
    this.firstUntaken = Math.max(this.firstUntaken, index + 1);
    const head = await this.head(index);
    const definition = this.ahead.get(index) ?? this.metastore.withPartitions(head);
    this.ahead.delete(index);
    if (--this.batchOf(index).left === 0) this.batches.delete(Math.floor(index / TABLES_PER_BATCH));
    return definition;
  }

  /** Reads on while the scan waits for something else. A failure shows when its table is taken. */
  async readAhead(waiting: () => boolean): Promise<void> {
    let partitions = 0;
    for (let index = this.firstUntaken; index < this.rows.length && waiting(); index++) {
      const head = await this.head(index);
      partitions += head.partitionCount + head.definition.storage.columns.length;
      if (partitions > MAX_PARTITIONS_AHEAD || index < this.firstUntaken) return;
      const definition = this.metastore.withPartitions(head);
      this.ahead.set(index, definition);
      await definition;
    }
  }

  private batchOf(index: number): { heads: Promise<TableHead[]>; left: number } {
    const number = Math.floor(index / TABLES_PER_BATCH);
    let batch = this.batches.get(number);
    if (!batch) {
      const rows = this.rows.slice(number * TABLES_PER_BATCH, (number + 1) * TABLES_PER_BATCH);
      batch = { heads: this.metastore.heads(rows), left: rows.length };
      this.batches.set(number, batch);
    }
    return batch;
  }
}
