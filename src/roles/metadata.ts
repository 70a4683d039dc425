import { catalogBytes } from '../assess/catalog.ts';
import type { ImpalaVersion } from '../model/impala-version.ts';
import type { Table } from '../model/table.ts';
import type { Roles } from './roles-file.ts';

/** The size of Impala's catalog with every table loaded. */
export interface Metadata {
  readonly tables: number;
  readonly partitions: number;
  readonly files: number;
  readonly bytes: number;
  readonly largest: { readonly name: string; readonly bytes: number };
}

/** Undefined when there is no table to measure. */
export async function measureMetadata(
  tables: AsyncIterable<Table> | Iterable<Table>,
  version: ImpalaVersion | undefined,
): Promise<Metadata | undefined> {
  const total = { tables: 0, partitions: 0, files: 0, bytes: 0, largest: { name: '', bytes: -1 } };
  for await (const table of tables) {
    const bytes = catalogBytes(table, version);
    total.tables += 1;
    total.partitions += table.totals.partitions;
    total.files += table.totals.files;
    total.bytes += bytes;
    if (bytes > total.largest.bytes) total.largest = { name: `${table.db}.${table.name}`, bytes };
  }
  return total.tables > 0 ? total : undefined;
}

/** The statestore sends the catalog to every daemon that coordinates, and to no other. */
export function estimateTraffic(metadata: Metadata, before: number, after: number): Roles['catalogTrafficEstimate'] {
  const sentTo = (receivers: number): { receivers: number; wholeCatalog: number; largestTable: number } => ({
    receivers,
    wholeCatalog: receivers * metadata.bytes,
    largestTable: receivers * metadata.largest.bytes,
  });
  return { largestTable: metadata.largest.name, before: sentTo(before), after: sentTo(after) };
}
