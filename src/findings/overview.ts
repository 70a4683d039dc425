import type { Figure, ReportTable } from '../model/report.ts';
import { groupBy, sum } from '../support/collections.ts';
import { plural } from '../support/units.ts';
import type { Examined } from './examine.ts';
import { TOP_ROWS, top } from './ranking.ts';

export const UNKNOWN_OWNER = '(unknown)';

export type ClusterTotals = Readonly<
  Record<'tables' | 'partitions' | 'files' | 'smallFiles' | 'bytes' | 'catalogBytes' | 'removableFiles', number>
>;

export function clusterTotals(tables: readonly Examined[]): ClusterTotals {
  return {
    tables: tables.length,
    partitions: sum(tables, ({ partitions }) => partitions),
    files: sum(tables, ({ share }) => share.files),
    smallFiles: sum(tables, ({ share }) => share.smallFiles),
    bytes: sum(tables, ({ share }) => share.bytes),
    catalogBytes: sum(tables, ({ catalogBytes }) => catalogBytes),
    removableFiles: sum(tables, ({ fix }) => fix?.files ?? 0),
  };
}

export function totalFigures(totals: ClusterTotals): Figure[] {
  const figures = [
    { key: 'tables', label: 'Tables', unit: 'count' },
    { key: 'partitions', label: 'Partitions', unit: 'count' },
    { key: 'bytes', label: 'Data', unit: 'bytes' },
    { key: 'files', label: 'Files', unit: 'count' },
    { key: 'smallFiles', label: 'Small files', unit: 'count' },
    { key: 'removableFiles', label: 'Files a fix removes', unit: 'count' },
    { key: 'catalogBytes', label: 'Catalog memory', unit: 'bytes' },
  ] as const;
  return figures.map((figure) => ({ ...figure, value: totals[figure.key] }));
}

export function worstTables(tables: readonly Examined[], count?: number): Examined[] {
  return top(tables, ({ fix }) => fix?.catalogBytes ?? 0, count);
}

export function worstTable(tables: readonly Examined[]): ReportTable {
  return {
    key: 'worstTables',
    title: 'Worst tables',
    note: "By the memory that the best fix would free in Impala's catalog.",
    columns: [
      { key: 'table', label: 'Table' },
      { key: 'partitions', label: 'Partitions', unit: 'count' },
      { key: 'files', label: 'Files', unit: 'count' },
      { key: 'bytes', label: 'Data', unit: 'bytes' },
      { key: 'filesAfter', label: 'Files after', unit: 'count' },
      { key: 'catalogBytesFreed', label: 'Frees', unit: 'bytes' },
      { key: 'rule', label: 'See' },
    ],
    rows: worstTables(tables).map(({ table, partitions, files, bytes, fix }) => ({
      table,
      partitions,
      files,
      bytes,
      filesAfter: files - (fix?.files ?? 0),
      catalogBytesFreed: fix?.catalogBytes ?? 0,
      rule: fix?.rule ?? null,
    })),
  };
}

export function smallFilesByOwner(
  tables: readonly Examined[],
  count?: number,
): { owner: string; tables: number; smallFiles: number }[] {
  const holders = tables.filter(({ share }) => share.smallFiles > 0);
  const owners = [...groupBy(holders, ({ owner }) => owner ?? UNKNOWN_OWNER)].map(([owner, owned]) => ({
    owner,
    tables: owned.length,
    smallFiles: sum(owned, ({ share }) => share.smallFiles),
  }));
  return top(owners, ({ smallFiles }) => smallFiles, count);
}

export function uncountedTable(tables: readonly Examined[]): ReportTable {
  const affected = tables.filter(({ uncounted }) => uncounted !== undefined);
  const worst = affected.toSorted((a, b) => b.states.unread - a.states.unread).slice(0, TOP_ROWS);
  return {
    key: 'uncounted',
    title: 'Locations that are not counted',
    note: `In ${plural(affected.length, 'table')}. An unread location makes the report incomplete; one out of scope does not.`,
    columns: [
      { key: 'table', label: 'Table' },
      { key: 'unread', label: 'Unread', unit: 'count' },
      { key: 'outOfScope', label: 'Out of scope', unit: 'count' },
      { key: 'reason', label: 'Reason' },
    ],
    rows: worst.map(({ table, states, uncounted = null }) => ({
      table,
      unread: states.unread,
      outOfScope: states['out-of-scope'],
      reason: uncounted,
    })),
  };
}
