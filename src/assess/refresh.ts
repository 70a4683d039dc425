import { canonicalName, respelled } from '../model/key-value.ts';
import { baseName, isWithin, parseLocation } from '../model/location.ts';
import { partitionName, partitionValues, unescapePathName } from '../model/partition-name.ts';
import type { Change, ChangeKind, Table } from '../model/table.ts';

export type TableChange = Pick<Change, 'kind' | 'partition'>;

/** What Impala must be told of one table. */
export interface RefreshNeed {
  /** Why nothing less than INVALIDATE METADATA will do, if so. */
  readonly invalidate?: string;
  /** The changed partitions, with the empty name for the table itself. */
  readonly changed: readonly string[];
  /** Those of them that a table REFRESH would miss. */
  readonly altered: readonly string[];
}

export function assessRefresh(table: Table, changes: readonly TableChange[]): RefreshNeed {
  const has = (wanted: ChangeKind): boolean => changes.some(({ kind }) => kind === wanted);
  const changed = [...new Set(changes.map(({ partition }) => partition))];
  const altered = changes.filter(({ kind }) => kind === 'partition-altered').map(({ partition }) => partition);
  if (has('table-added')) return { changed, altered, invalidate: 'REFRESH fails on a table that Impala does not know' };
  // It may have been converted from another kind, and REFRESH keeps the kind that Impala loaded.
  if (has('table-altered') && table.kind !== 'plain') {
    return { changed, altered, invalidate: `the definition of this ${table.kind} table changed` };
  }
  return { changed, altered };
}

/** A directory that is named like a partition, and that the metastore did not point at. */
export interface NewDirectory {
  readonly name: string;
  readonly location: string;
  /** Someone has just written it, and says so. */
  readonly isNamedByUser?: boolean;
}

/** Gives the reason, if there is one, why a directory must not be registered as a partition. */
export function registrationRefusals(table: Table): (directory: NewDirectory) => string | undefined {
  const { keys, kind, partitions, changes } = table;
  const registered = respelled(keys, partitions);
  for (const partition of partitions) registered.set(partition.name, partition);
  const dropped = new Set(
    changes.filter((change) => change.kind === 'partition-dropped').map(({ partition }) => partition),
  );
  const firstValue = (name: string): string => canonicalName(keys, name)?.split('/')[0] ?? '';
  const oldest = firstValue(partitions[0]?.name ?? '');
  const ifWanted = 'if it is wanted, name it with --path';
  return ({ name, isNamedByUser }) => {
    if (kind !== 'plain' && kind !== 'spark-datasource') return `${kind} tables register their own partitions`;
    const canonical = canonicalName(keys, name);
    if (canonical === undefined) return "its name does not fit the types of the table's keys";
    const twin = registered.get(canonical);
    if (twin) return `the partition ${twin.name} has the same values, and lies at ${twin.location}`;
    if (isNamedByUser) return undefined;
    // Dropping a partition of an external table leaves its files, and registering them would bring the rows back.
    if (dropped.has(name)) return `its partition was dropped; ${ifWanted}`;
    const isExpired = /=(19|20)\d\d/.test(oldest) && firstValue(name) < oldest;
    return isExpired ? `it is older than every partition, as one dropped for its age would be; ${ifWanted}` : undefined;
  };
}

/** What a write at this path means for a table that holds it. */
export function changesAt(table: Table, written: string): { changes: TableChange[]; directories: NewDirectory[] } {
  const { path } = parseLocation(written);
  // The first test only spares the parsing of nearly every location.
  const holders = table.partitions.filter(
    ({ location }) => location && path.includes(baseName(location)) && isWithin(path, parseLocation(location).path),
  );
  if (holders.length > 0) {
    return { changes: holders.map(({ name }) => ({ kind: 'files', partition: name })), directories: [] };
  }
  const root = parseLocation(table.location ?? '').path;
  const segments = path.slice(root.length).split('/').filter(Boolean).slice(0, table.keys.length);
  const keys = table.keys.map(({ name }) => name.toLowerCase());
  const spelled = segments.map((segment) => unescapePathName(/^([^=]+)=./s.exec(segment)?.[1] ?? '').toLowerCase());
  if (keys.length === 0 || spelled.join('/') !== keys.join('/')) {
    return { changes: [{ kind: 'files', partition: '' }], directories: [] };
  }
  const name = partitionName(keys, partitionValues(segments.join('/')));
  const location = `${table.location?.replace(/\/+$/, '')}/${segments.join('/')}`;
  // The job may or may not have registered it, and only the metastore could tell.
  return {
    changes: [{ kind: 'partition-added', partition: name }],
    directories: [{ name, location, isNamedByUser: true }],
  };
}
