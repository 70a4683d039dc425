import type { TableKind } from './table.ts';

const NATIVE_COMPACTION: Partial<Record<TableKind, string>> = {
  acid: "ALTER TABLE … COMPACT 'major' in Hive",
  'insert-only': "ALTER TABLE … COMPACT 'major' in Hive",
  iceberg: "OPTIMIZE TABLE in Impala 4.4 or later, or Spark's rewrite_data_files procedure",
  delta: 'OPTIMIZE in Spark',
  hudi: "Spark's run_clustering procedure",
  paimon: "Spark's sys.compact procedure",
};

/** How a table format that keeps its own list of files is compacted. */
export function nativeCompaction(table: { readonly kind: TableKind }): string | undefined {
  return NATIVE_COMPACTION[table.kind];
}
