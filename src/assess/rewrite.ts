import { needsNoEscape } from '../model/key-value.ts';
import type { ReadListing } from '../model/listing.ts';
import { nativeCompaction } from '../model/native-compaction.ts';
import { type Column, DEFAULT_CATALOG, type FileFormat, type Partition, type Table } from '../model/table.ts';
import { plural } from '../support/units.ts';
import { chooseEngine, type EngineOptions, type Job, rankEngines } from './engine-limits.ts';
import { textRows } from './text-rows.ts';

/** Why no file of this table can be rewritten through a helper table, if so. */
export function tableRefusal(table: Table): string | undefined {
  const native = nativeCompaction(table);
  if (native) return `the ${table.kind} format keeps its own list of files; use ${native}`;
  if (table.kind !== 'plain') return `a ${table.kind} table is not a plain directory of files`;
  if (table.location === null) return 'it has no location';
  if (table.catalog !== DEFAULT_CATALOG) return `it is in the catalog ${table.catalog}, which the engines do not see`;
  if (table.storage.buckets > 0) return `it has ${plural(table.storage.buckets, 'bucket')}, which a merge would mix`;
  if (table.storage.skewed) return 'it is stored by skewed values, which a merge would mix';
  if (table.parameters['sort.order']?.toUpperCase() === 'ZORDER') return 'a rewrite would lose its Z-order';
  return undefined;
}

/** Why a helper table would not read exactly this partition's rows, if so. */
export function sourceRefusal(table: Table, partition: Partition): string | undefined {
  const { listing, storage } = partition;
  if (listing.state === 'missing') return 'its location does not exist';
  if (listing.state !== 'read') return `it was not read: ${listing.reason}`;
  if (storage.buckets > 0 || storage.skewed) return 'it is bucketed or skewed, and a merge would mix its files';
  if (listing.unfinished) return `it holds unfinished files, such as ${listing.unfinished.examples[0]}`;
  if (listing.nestedFiles > 0) return 'it has files in subdirectories, which only some engines read';
  if (/[*?[{\\]/.test(partition.location ?? '')) return 'Hadoop would take its location for a pattern';
  if (storage.format.endsWith('text') && textRows(table, storage).hasOtherLineEnds)
    return 'its rows do not end at plain line ends';
  if (storage.format === 'unknown') return 'its file format is not understood';
  if (storage.format !== 'text' && !isPrefix(storage.columns, table.storage.columns)) {
    return "its columns differ from the table's";
  }
  return undefined;
}

/** Columns added to the table later are missing from older partitions, which is harmless. */
function isPrefix(some: readonly Column[], all: readonly Column[]): boolean {
  return some === all || some.every(({ name, type }, index) => name === all[index]?.name && type === all[index]?.type);
}

/** Why the writer needs the file names to stay, if it does. */
export function writerRefusal({ writer, writerLog }: ReadListing): string | undefined {
  if (writerLog) return `its writer lists the files by name in ${writerLog}`;
  if (writer === 'spark-streaming') return "Spark's streaming log lists the files by name";
  if (writer === 'kafka-connect') return 'Kafka Connect recovers its offsets from the file names';
  return undefined;
}

/** Chooses engines for one table's partitions. A table has few distinct jobs, so each is ranked once. */
export function engineChooser(
  table: Table,
  options: EngineOptions,
): (partition: Partition, listing: ReadListing, to: FileFormat) => ReturnType<typeof chooseEngine> {
  const rankings = new Map<string, ReturnType<typeof rankEngines>>();
  return (partition, listing, to) => {
    const from = partition.storage.format;
    const text = from.endsWith('text') ? textRows(table, partition.storage) : undefined;
    const job: Omit<Job, 'columns'> = {
      from,
      to,
      writer: listing.writer,
      hasHeader: text?.hasHeader ?? false,
      hasEscapes: from === 'text' && (text?.hasEscapes ?? false),
      needsEscapes: !needsNoEscape(partition.location ?? ''),
    };
    const key = Object.values(job).join();
    // Text is compacted line by line, so its columns do not matter.
    const ranking =
      rankings.get(key) ?? rankEngines({ ...job, columns: to === 'text' ? [] : table.storage.columns }, options);
    rankings.set(key, ranking);
    return chooseEngine(ranking, from === to ? partition.refusals : {});
  };
}

/** Why `plan convert` and `plan repartition` cannot copy this table into a new Parquet one, if so. */
export function convertRefusal(table: Table, options: EngineOptions = {}): string | undefined {
  const refusal = tableRefusal(table);
  if (refusal) return refusal;
  const choose = engineChooser(table, options);
  for (const partition of table.partitions) {
    const { listing } = partition;
    const reason = sourceRefusal(table, partition);
    const engine = reason === undefined && listing.state === 'read' ? choose(partition, listing, 'parquet') : undefined;
    const why = typeof engine === 'object' ? engine.refusal : reason;
    if (why) return partition.name === '' ? why : `partition ${partition.name}: ${why}`;
  }
  return undefined;
}
