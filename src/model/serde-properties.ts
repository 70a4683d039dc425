import type { Storage, TableDefinition } from './table.ts';

/** What says who owns a table's files, what its statistics are, or what another program has noted on it. */
const NOT_FOR_THE_SERDE =
  /^(external|transactional|translated_to_external|auto\.purge|path$|comment$|num[a-z]+$|totalsize|rawdatasize|column_stats|stats_gen|do_not_update|transient_|last_modified|bucketing_version|discover\.|partition\.|objcapabilities|sort\.|spark\.|impala|kudu\.)/i;

/**
 * The properties that a partition's SerDe is given. Hive hands it the table's own too, where a delimiter or a header
 * count works just as well. A partition's SerDe parameters win over those.
 */
export function serdeProperties(
  table: Pick<TableDefinition, 'storage' | 'parameters' | 'keys'>,
  storage: Storage,
): Record<string, string> {
  const all = {
    ...table.storage.serdeParameters,
    ...table.parameters,
    ...(table.keys.length > 0 && storage.serdeParameters),
  };
  return Object.fromEntries(Object.entries(all).filter(([key]) => !NOT_FOR_THE_SERDE.test(key)));
}

/** Whether a format's files carry their own schema, so that no property changes how they are parsed. */
export function isSelfDescribing({ format }: Storage): boolean {
  return format === 'parquet' || format === 'orc' || format === 'avro';
}
