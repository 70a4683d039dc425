import type { ReadListing } from '../../src/model/listing.ts';
import type { Partition, Storage, Table } from '../../src/model/table.ts';
import type { Thresholds } from '../../src/model/thresholds.ts';
import { sum } from '../../src/support/collections.ts';
import { DAY, MB } from '../../src/support/units.ts';

export const NOW = Date.UTC(2026, 5, 1);

export const THRESHOLDS: Thresholds = {
  smallFile: 32 * MB,
  targetSize: 256 * MB,
  minFiles: 5,
  partitionsWarning: 10_000,
  partitionsCritical: 30_000,
  incrementalStatsLimit: 200 * MB,
};

export const PARQUET: Storage = {
  format: 'parquet',
  inputFormat: 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat',
  outputFormat: 'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat',
  serde: 'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe',
  serdeParameters: {},
  columns: [
    { name: 'id', type: 'bigint' },
    { name: 'note', type: 'string' },
  ],
  buckets: 0,
  skewed: false,
};

export const TEXT: Storage = {
  ...PARQUET,
  format: 'text',
  inputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
  outputFormat: 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat',
  serde: 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe',
};

/** A listing of files of these lengths, written a month before NOW. */
export function listing(lengths: number[], more: Partial<ReadListing> = {}): ReadListing {
  const digest = `${lengths.length}-${sum(lengths, Number)}`;
  return {
    state: 'read',
    lengths,
    blocks: lengths.length,
    digest,
    newest: NOW - 30 * DAY,
    writer: 'unknown',
    nestedFiles: 0,
    ...more,
  };
}

export function partition(name: string, lengths: number[], more: Partial<Partition> = {}): Partition {
  const location = `hdfs://ns/warehouse/sales.db/orders${name && `/${name}`}`;
  return {
    name,
    location,
    storage: PARQUET,
    stats: { rows: null, computed: 'none' },
    listing: listing(lengths),
    ...more,
  };
}

/** The table sales.orders, whose string keys are those in the first partition's name. */
export function table(partitions: Partition[], more: Partial<Table> = {}): Table {
  const keys = (partitions[0]?.name.match(/[^/=]+(?==)/g) ?? []).map((name) => ({ name, type: 'string' }));
  const lengths = partitions.flatMap(({ listing }) => (listing.state === 'read' ? listing.lengths : []));
  return {
    catalog: 'hive',
    db: 'sales',
    name: 'orders',
    type: 'EXTERNAL_TABLE',
    kind: 'plain',
    owner: 'etl',
    location: 'hdfs://ns/warehouse/sales.db/orders',
    storage: partitions[0]?.storage ?? PARQUET,
    keys,
    parameters: {},
    columnsWithStats: [],
    partitions,
    scannedAt: NOW,
    totals: {
      partitions: keys.length && partitions.length,
      files: lengths.length,
      bytes: sum(lengths, Number),
      blocks: lengths.length,
    },
    unregistered: [],
    changes: [],
    ...more,
  };
}
