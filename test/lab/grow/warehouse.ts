import type { ImageWriter } from './image-writer.ts';
import { Random } from './random.ts';
import type { RowSink } from './rows.ts';

export interface GrowOptions {
  /** The partitions of the ordinary tables and `tv_data` together. `tv_data` always has its 19,376. */
  partitions: number;
  seed?: number;
  /** Adds `extreme.many_partitions`, one table with this many partitions. */
  tablePartitions?: number;
  /** Adds `extreme.many_files`, one directory with this many files. */
  directoryFiles?: number;
}

export interface TableTruth {
  table: string;
  partitions: number;
  files: number;
  bytes: number;
}

interface TableShape {
  name: string;
  partitions: number;
  /** A table with more partitions than days gets a second key. */
  days: number;
  maxFileSize: number;
  filesIn: (partition: number) => number;
}

interface Table extends TableShape, TableTruth {
  id: number;
  location: string;
}

const MB = 2 ** 20;
const DAY_MS = 86_400_000;
const MAX_DAYS = 1500;
const MAX_TABLE_PARTITIONS = 50_000;
const PARTITIONS_PER_DATABASE = 6_000_000 / 290;
const PARQUET = 'org.apache.hadoop.hive.ql.io.parquet';

/** How tables hold their data, by cumulative percentage of tables: most are healthy, and a few are very bad. */
const FILE_HABITS = [
  { percentile: 70, maxFiles: 2, maxFileSize: 300 * MB },
  { percentile: 92, maxFiles: 6, maxFileSize: 40 * MB },
  { percentile: 99, maxFiles: 30, maxFileSize: MB },
  { percentile: 100, maxFiles: 150, maxFileSize: MB },
];

/** An over-partitioned table: 19,376 partitions with 38,656 files of a few kilobytes. */
const TV_DATA: TableShape = {
  name: 'tv_data',
  partitions: 19_376,
  days: 346,
  maxFileSize: 42_000,
  filesIn: (partition) => (partition < 96 ? 1 : 2),
};

function extremeTables({ tablePartitions, directoryFiles }: GrowOptions): TableShape[] {
  const small = { days: MAX_DAYS, maxFileSize: MB };
  return [
    ...(directoryFiles ? [{ ...small, name: 'many_files', partitions: 0, filesIn: () => directoryFiles }] : []),
    ...(tablePartitions ? [{ ...small, name: 'many_partitions', partitions: tablePartitions, filesIn: () => 2 }] : []),
  ];
}

/** Writes one warehouse twice: as inodes and as metastore rows. Files have lengths but no contents. */
export class Warehouse {
  private readonly truth: TableTruth[] = [];
  private readonly today = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  private readonly random: Random;
  private readonly last = { database: 0, storage: 0, partition: 0 };

  constructor(
    private readonly options: GrowOptions,
    private readonly fsUri: string,
    private readonly image: ImageWriter,
    private readonly rows: RowSink,
  ) {
    this.random = new Random(options.seed ?? 1);
  }

  write(): TableTruth[] {
    const count = Math.max(1, Math.floor(this.options.partitions / PARTITIONS_PER_DATABASE));
    const databases = Array.from({ length: count }, (_, index) => {
      const until = Math.floor(((this.options.partitions - TV_DATA.partitions) * (index + 1)) / count);
      return this.database(`db${String(index + 1).padStart(3, '0')}`, this.ordinaryTables(until));
    });
    const extremes = extremeTables(this.options);
    if (extremes.length > 0) databases.push(this.database('extreme', extremes));
    databases.push(this.database('medium_data', [TV_DATA]));
    this.image.directory('', this.today, [this.image.directory('warehouse', this.today, databases)]);
    return this.truth;
  }

  /** Three tables in ten have no partitions, and the sizes of the rest are log-normal. */
  private *ordinaryTables(untilPartition: number): Generator<TableShape> {
    while (this.last.partition < untilPartition) {
      const size = this.random.below(10) < 3 ? 0 : Math.floor(Math.exp(4.8 + 1.7 * this.random.gaussian()));
      const partitions = Math.min(size, MAX_TABLE_PARTITIONS, untilPartition - this.last.partition);
      const roll = this.random.below(100);
      const { maxFiles, maxFileSize } = FILE_HABITS.find((habit) => roll < habit.percentile)!;
      yield {
        name: `t${String(this.truth.length).padStart(5, '0')}`,
        partitions,
        days: Math.min(partitions, MAX_DAYS),
        maxFileSize,
        filesIn: () => 1 + this.random.below(maxFiles),
      };
    }
  }

  private database(name: string, shapes: Iterable<TableShape>): number {
    const location = `${this.fsUri}/warehouse/${name}.db`;
    this.rows.add('DBS', ++this.last.database, name, location, 'hive');
    const directories = Array.from(shapes, (shape) => {
      const names = { table: `${name}.${shape.name}`, location: `${location}/${shape.name}` };
      const table: Table = { ...shape, ...names, id: this.truth.length + 1, files: 0, bytes: 0 };
      this.describe(table);
      const directory = this.image.directory(table.name, this.today - DAY_MS, this.contents(table));
      this.truth.push({ table: table.table, partitions: table.partitions, files: table.files, bytes: table.bytes });
      return directory;
    });
    return this.image.directory(`${name}.db`, this.today, directories);
  }

  private describe({ id, name, location, partitions, days }: Table): void {
    this.rows.add('CDS', id);
    for (let column = 0, count = 5 + this.random.below(60); column < count; column++) {
      this.rows.add('COLUMNS_V2', id, `c${column}`, column % 2 === 0 ? 'bigint' : 'string', column);
    }
    const [storage, owner] = [this.storage(id, location), `etl${id % 7}`];
    this.rows.add('TBLS', id, this.last.database, storage, name, 'EXTERNAL_TABLE', owner, 1_600_000_000);
    this.rows.add('TABLE_PARAMS', id, 'EXTERNAL', 'TRUE');
    if (partitions > days) this.rows.add('PARTITION_KEYS', id, 'media_id', 'int', 0);
    if (partitions > 0) this.rows.add('PARTITION_KEYS', id, 'ds', 'string', partitions > days ? 1 : 0);
  }

  private contents(table: Table): number[] {
    if (table.partitions === 0) return this.dataFiles(table, 0, this.today - 30 * DAY_MS);
    if (table.partitions <= table.days) return this.dailyPartitions(table, 0);
    return Array.from({ length: Math.ceil(table.partitions / table.days) }, (_, group) => {
      const media = 1000 + group;
      const days = this.dailyPartitions(table, group * table.days, media);
      return this.image.directory(`media_id=${media}`, this.today - DAY_MS, days);
    });
  }

  private dailyPartitions(table: Table, first: number, media?: number): number[] {
    return Array.from({ length: Math.min(table.days, table.partitions - first) }, (_, index) => {
      const time = this.today - (table.days - index) * DAY_MS;
      const day = new Date(time).toISOString().slice(0, 10);
      const name = media ? `media_id=${media}/ds=${day}` : `ds=${day}`;
      const bytesBefore = table.bytes;
      const files = this.dataFiles(table, first + index, time);

      const id = ++this.last.partition;
      this.rows.add('PARTITIONS', id, table.id, this.storage(table.id, `${table.location}/${name}`), name, time / 1000);
      if (media) this.rows.add('PARTITION_KEY_VALS', id, media, 0);
      this.rows.add('PARTITION_KEY_VALS', id, day, media ? 1 : 0);
      this.parameters(id, table, files.length, table.bytes - bytesBefore, time);
      return this.image.directory(`ds=${day}`, time, files);
    });
  }

  /** One partition in five has stale figures, as after a direct write to HDFS. One table in three has no row counts. */
  private parameters(id: number, table: Table, files: number, bytes: number, time: number): void {
    const stale = id % 5 === 0;
    this.rows.add('PARTITION_PARAMS', id, 'numFiles', stale ? 1 : files);
    this.rows.add('PARTITION_PARAMS', id, 'numRows', table.id % 3 === 0 ? -1 : Math.floor(bytes / 100));
    this.rows.add('PARTITION_PARAMS', id, 'totalSize', stale ? 0 : bytes);
    this.rows.add('PARTITION_PARAMS', id, 'transient_lastDdlTime', time / 1000);
  }

  private storage(columns: number, location: string): number {
    const id = ++this.last.storage;
    const formats = [`${PARQUET}.MapredParquetInputFormat`, `${PARQUET}.MapredParquetOutputFormat`];
    this.rows.add('SERDES', id, `${PARQUET}.serde.ParquetHiveSerDe`);
    this.rows.add('SDS', id, id, columns, location, ...formats, -1);
    return id;
  }

  private dataFiles(table: Table, partition: number, time: number): number[] {
    const count = table.filesIn(partition);
    const digits = Math.max(5, String(count).length);
    table.files += count;
    return Array.from({ length: count }, (_, index) => {
      const length = 1 + this.random.below(table.maxFileSize);
      table.bytes += length;
      const name = `part-${String(index).padStart(digits, '0')}-${this.random.hex()}.snappy.parquet`;
      return this.image.file(name, length, time);
    });
  }
}
