import { setFlagsFromString } from 'node:v8';
import pLimit from 'p-limit';
import { type Hdfs, UnavailableError } from '../hdfs/filesystem.ts';
import type { ImageNamespace } from '../hdfs/fsimage/index.ts';
import { MetastoreLostError } from '../hms/database.ts';
import type { Metastore } from '../hms/metastore.ts';
import type { TableRow } from '../hms/tables.ts';
import type { Update } from '../inventory/update.ts';
import { qualifiedName, type TableDefinition } from '../model/table.ts';
import { forEachConcurrently } from '../support/pool.ts';
import { formatCount, plural } from '../support/units.ts';
import { Definitions } from './definitions.ts';
import { loadImage } from './image.ts';
import { lastScanOf } from './last-scan.ts';
import { contestedTables, Overlaps } from './overlaps.ts';
import { type Past, scanTable } from './scan-table.ts';

/** While one table waits for the metastore, another waits for HDFS or the disk. */
const TABLES_AT_ONCE = 8;
/** Larger tables take turns in a lane of their own: they neither hold up the others nor fill the memory together. */
const LARGE_TABLE = 20_000;
/**
 * V8 lets the heap grow fourfold between collections, which for a table above this size is most of a gigabyte.
 * Collecting more often costs time, so it starts only when such a table comes up.
 */
const HUGE_TABLE = 150_000;
const COLLECT_SOONER = '--heap-growing-percent=30';
const DIRECTORIES_PER_REPORT = 1000;

export interface ScannerOptions {
  readonly metastore: Metastore;
  readonly hdfs: Hdfs;
  readonly full: boolean;
  /** A file, or `namenode`. */
  readonly fsimage: string | undefined;
  /** The most HDFS calls that one table may have in hand. */
  readonly concurrency: number;
  readonly signal: AbortSignal;
  readonly clock: () => number;
  readonly progress: (status: string) => void;
  readonly warn: (line: string) => void;
}

/** Scans tables into an update of the inventory. */
export class Scanner {
  readonly scanned = new Set<string>();
  readonly directories = { listed: 0, recalled: 0 };
  /** The server that went away, if one did. What was scanned until then is good. */
  outage: Error | undefined;
  private readonly failure = new AbortController();
  private readonly signal: AbortSignal;
  private readonly definitions: Definitions;
  private readonly baseline: ReadonlySet<string>;
  private image: ImageNamespace | undefined;

  constructor(
    private readonly update: Update,
    private readonly rows: readonly TableRow[],
    private readonly options: ScannerOptions,
  ) {
    this.signal = AbortSignal.any([options.signal, this.failure.signal]);
    this.definitions = new Definitions(options.metastore, rows);
    this.baseline = new Set(update.previous?.manifest.baseline);
  }

  async run(): Promise<void> {
    try {
      if (this.options.fsimage !== undefined) await this.loadImage(this.options.fsimage);
      await this.scanTables();
    } finally {
      this.image?.close();
    }
    this.signal.throwIfAborted();
    const { listed, recalled } = this.directories;
    if (this.image && recalled === 0 && listed > this.rows.length) {
      this.options.warn('The fsimage matches no directory, so all were listed; it is old, or of another namespace');
    }
    await this.markOverlaps();
  }

  private async loadImage(source: string): Promise<void> {
    const { hdfs, warn, progress } = this.options;
    progress('Reading the fsimage');
    let loading = true;
    this.definitions.readAhead(() => loading).catch(() => {});
    try {
      const context = { filesystem: hdfs.primary, scratch: this.update.layout.scratch, signal: this.signal, warn };
      this.image = await loadImage(source, context);
    } finally {
      loading = false;
    }
  }

  private async scanTables(): Promise<void> {
    const largeLane = pLimit(1);
    const large: Promise<void>[] = [];
    await forEachConcurrently([...this.rows.keys()], TABLES_AT_ONCE, (index) =>
      this.guarded(async () => {
        const { partitionCount, gone } = await this.definitions.head(index);
        // The next scan will find it dropped.
        if (gone) return;
        if (partitionCount > HUGE_TABLE) setFlagsFromString(COLLECT_SOONER);
        if (partitionCount <= LARGE_TABLE) await this.scanOne(index);
        else large.push(largeLane(() => this.guarded(() => this.scanOne(index))));
      }),
    );
    await Promise.all(large);
  }

  private async guarded(work: () => Promise<void>): Promise<void> {
    if (this.outage || this.signal.aborted) return;
    try {
      await work();
    } catch (error) {
      if (error instanceof UnavailableError || error instanceof MetastoreLostError) this.outage ??= error;
      else this.failure.abort(error);
    }
  }

  private async scanOne(index: number): Promise<void> {
    const row = this.rows[index] as TableRow;
    const definition = await this.definitions.take(index);
    const past = await this.pastOf(row, definition);
    const context = { ...this.options, signal: this.signal, image: this.image, onDirectory: this.onDirectory };
    const { table, ...facts } = await scanTable(definition, past, context);
    await this.update.save(table, { ...facts, id: row.id });
    this.scanned.add(qualifiedName(row));
    this.report();
  }

  private async pastOf(row: TableRow, definition: TableDefinition): Promise<Past> {
    const name = qualifiedName(row);
    const entry = this.update.entries.get(name);
    if (!this.update.previous || this.baseline.has(name)) return undefined;
    if (entry?.id !== row.id) return 'table-added';
    const table = await this.update.load(name);
    if (table) return lastScanOf(definition, table);
    this.options.warn(`The inventory's record of ${name} was damaged; it is made anew, and the table counts as new`);
    return 'table-added';
  }

  private async markOverlaps(): Promise<void> {
    const { update } = this;
    const overlaps = new Overlaps(this.options.hdfs);
    const contested = contestedTables(update.entries);
    for (const name of contested) {
      const table = await update.load(name);
      if (table) overlaps.add(table);
    }
    for (const name of contested) {
      this.signal.throwIfAborted();
      const [stored, entry] = [await update.load(name), update.entries.get(name)];
      if (!stored || !entry) continue;
      const { table, counted } = overlaps.mark(stored);
      if (counted || entry.counted) await update.save(table, { ...entry, counted });
    }
  }

  private readonly onDirectory = (recalled: boolean): void => {
    const count = recalled ? ++this.directories.recalled : ++this.directories.listed;
    if (count % DIRECTORIES_PER_REPORT === 0) this.report();
  };

  private report(): void {
    const { listed, recalled } = this.directories;
    this.options.progress(
      `${formatCount(this.scanned.size)} of ${plural(this.rows.length, 'table')}; ${plural(listed, 'directory', 'directories')} listed, ${formatCount(recalled)} unchanged`,
    );
  }
}
