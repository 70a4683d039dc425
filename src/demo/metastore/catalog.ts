import { escapePathName, partitionName } from '../../model/partition-name.ts';

type Parameters = Record<string, string>;

const HIVE = 'org.apache.hadoop.hive';

export const FORMATS = {
  parquet: {
    inputFormat: `${HIVE}.ql.io.parquet.MapredParquetInputFormat`,
    outputFormat: `${HIVE}.ql.io.parquet.MapredParquetOutputFormat`,
    serde: `${HIVE}.ql.io.parquet.serde.ParquetHiveSerDe`,
  },
  orc: {
    inputFormat: `${HIVE}.ql.io.orc.OrcInputFormat`,
    outputFormat: `${HIVE}.ql.io.orc.OrcOutputFormat`,
    serde: `${HIVE}.ql.io.orc.OrcSerde`,
  },
  avro: {
    inputFormat: `${HIVE}.ql.io.avro.AvroContainerInputFormat`,
    outputFormat: `${HIVE}.ql.io.avro.AvroContainerOutputFormat`,
    serde: `${HIVE}.serde2.avro.AvroSerDe`,
  },
  text: {
    inputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
    outputFormat: `${HIVE}.ql.io.HiveIgnoreKeyTextOutputFormat`,
    serde: `${HIVE}.serde2.lazy.LazySimpleSerDe`,
  },
} as const;

export interface StorageSpec {
  readonly location: string | null;
  readonly format: keyof typeof FORMATS | { inputFormat: string; outputFormat: string; serde: string };
  readonly serdeParameters: Parameters;
  /** Types by name, in order. */
  readonly columns: Parameters;
  /** Hashed on the first column; 0 for none. */
  readonly buckets: number;
}

export interface PartitionSpec extends StorageSpec {
  readonly parameters: Parameters;
}

export interface TableSpec extends PartitionSpec {
  readonly type: string;
  readonly owner: string;
  /** Types by name, in order. */
  readonly keys: Parameters;
  readonly columnsWithStats: readonly string[];
}

export interface CatalogPartition extends PartitionSpec {
  readonly id: number;
  readonly name: string;
}

export interface CatalogTable extends TableSpec {
  readonly id: number;
  readonly db: string;
  readonly name: string;
  readonly partitions: Map<string, CatalogPartition>;
}

export interface CatalogDatabase {
  readonly id: number;
  readonly name: string;
  readonly location: string;
}

/** A partition's name as the metastore spells it, or its values. */
export type PartitionRef = string | readonly (string | null)[];

/** What a metastore holds, as plain objects. Tables are named `db.name`. It touches no file. */
export class Catalog {
  readonly databases = new Map<string, CatalogDatabase>();
  readonly tables = new Map<string, CatalogTable>();
  /** The ids of the databases and tables whose rows are out of date. */
  readonly changed = new Set<number>();
  private readonly warehouse: string;
  private lastId = 0;
  private lastPartitionId = 0;

  /** `warehouse` is the location under which databases go by default. */
  constructor(warehouse: string) {
    this.warehouse = warehouse;
  }

  /** Gives the database as it is if it exists. */
  addDatabase(name: string, location = `${this.warehouse}/${name}.db`): CatalogDatabase {
    const database = this.databases.get(name) ?? { id: ++this.lastId, name, location };
    this.databases.set(name, database);
    this.changed.add(database.id);
    return database;
  }

  /** Its tables go with it. */
  dropDatabase(name: string): void {
    for (const [qualified, { db }] of this.tables) if (db === name) this.dropTable(qualified);
    this.changed.add(this.addDatabase(name).id);
    this.databases.delete(name);
  }

  /** By default an external Parquet table of `id` and `note`. Its database is added if need be. */
  addTable(qualified: string, spec: Partial<TableSpec> = {}): CatalogTable {
    if (this.tables.has(qualified)) throw new Error(`Table ${qualified} already exists`);
    const [db = '', name = ''] = qualified.split('.');
    const { location } = this.addDatabase(db);
    const type = spec.type ?? 'EXTERNAL_TABLE';
    return this.save({
      location: type === 'VIRTUAL_VIEW' ? null : `${location}/${escapePathName(name)}`,
      format: 'parquet',
      serdeParameters: {},
      columns: { id: 'bigint', note: 'string' },
      buckets: 0,
      owner: 'etl',
      keys: {},
      columnsWithStats: [],
      ...spec,
      parameters: { ...(type === 'EXTERNAL_TABLE' && { EXTERNAL: 'TRUE' }), ...spec.parameters },
      type,
      id: ++this.lastId,
      db,
      name,
      partitions: new Map(),
    });
  }

  table(qualified: string): CatalogTable {
    const table = this.tables.get(qualified);
    if (!table) throw new Error(`Table not found: ${qualified}`);
    return table;
  }

  /** Parameters are merged; other fields are replaced. Partitions keep their own storage. */
  alterTable(qualified: string, change: Partial<TableSpec>): CatalogTable {
    const table = this.table(qualified);
    return this.save({ ...table, ...change, parameters: { ...table.parameters, ...change.parameters } });
  }

  dropTable(qualified: string): void {
    this.changed.add(this.table(qualified).id);
    this.tables.delete(qualified);
  }

  /** It takes the table's storage, and its usual place under the table, unless `spec` says otherwise. */
  addPartition(qualified: string, ref: PartitionRef, spec: Partial<PartitionSpec> = {}): CatalogPartition {
    const table = this.table(qualified);
    const name = nameOf(table, ref);
    if (table.partitions.has(name)) throw new Error(`Partition ${name} of ${qualified} already exists`);
    const { format, serdeParameters, columns, buckets } = table;
    const inherited = { location: `${table.location}/${name}`, format, serdeParameters, columns, buckets };
    return this.savePartition(table, { ...inherited, parameters: {}, ...spec, id: ++this.lastPartitionId, name });
  }

  alterPartition(qualified: string, ref: PartitionRef, change: Partial<PartitionSpec>): CatalogPartition {
    const table = this.table(qualified);
    const partition = table.partitions.get(nameOf(table, ref));
    if (!partition) throw new Error(`Partition not found: ${nameOf(table, ref)} of ${qualified}`);
    const parameters = { ...partition.parameters, ...change.parameters };
    return this.savePartition(table, { ...partition, ...change, parameters });
  }

  dropPartition(qualified: string, ref: PartitionRef): void {
    const table = this.table(qualified);
    table.partitions.delete(nameOf(table, ref));
    this.changed.add(table.id);
  }

  clear(): void {
    for (const name of this.databases.keys()) this.dropDatabase(name);
  }

  private save(table: CatalogTable): CatalogTable {
    this.tables.set(`${table.db}.${table.name}`, table);
    this.changed.add(table.id);
    return table;
  }

  private savePartition(table: CatalogTable, partition: CatalogPartition): CatalogPartition {
    table.partitions.set(partition.name, partition);
    this.changed.add(table.id);
    return partition;
  }
}

function nameOf(table: CatalogTable, ref: PartitionRef): string {
  return typeof ref === 'string' ? ref : partitionName(Object.keys(table.keys), ref);
}

/** The parameters that COMPUTE STATS leaves on a partition: its row count, and the start of Impala's Thrift blob. */
export function statsParameters(rows: number, kind: 'plain' | 'incremental'): Parameters {
  const varint: number[] = [];
  for (let rest = rows * 2; varint.length === 0 || rest > 0; rest = Math.floor(rest / 128)) {
    varint.push((rest % 128) | (rest >= 128 ? 0x80 : 0));
  }
  const blob = Buffer.from([0x1c, 0x16, ...varint, 0x00, ...(kind === 'incremental' ? [0x1b, 0x00] : []), 0x00]);
  return {
    numRows: String(rows),
    impala_intermediate_stats_num_chunks: '1',
    impala_intermediate_stats_chunk0: blob.toString('base64'),
  };
}
