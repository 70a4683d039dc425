import { type ImpalaVersion, isAtLeast } from '../model/impala-version.ts';
import { isSelectable } from '../model/key-value.ts';
import { bytesOf } from '../model/listing.ts';
import type { Partition, Table } from '../model/table.ts';
import type { Thresholds } from '../model/thresholds.ts';
import { sum } from '../support/collections.ts';
import { formatBytes } from '../support/units.ts';
import { incrementalStatsCost } from './catalog.ts';
import { impalaRefusal } from './impala-support.ts';
import { Staleness, type StaleReason } from './statistics-staleness.ts';

export interface StatisticsOptions {
  readonly thresholds: Pick<Thresholds, 'incrementalStatsLimit'>;
  readonly impalaVersion?: ImpalaVersion | undefined;
}

/** A partition whose statistics are missing or stale. */
export interface Due {
  readonly partition: string;
  readonly bytes: number;
  readonly reason: 'missing' | StaleReason;
}

export interface StatisticsAssessment {
  /** What the table has now. A mix counts as plain. */
  readonly existing: 'none' | 'plain' | 'incremental';
  /** The statement that is right for it: `plain` reads the whole table, and `incremental` only what is due. */
  readonly method: 'plain' | 'incremental';
  /** Why a partitioned table gets plain statistics. */
  readonly whyPlain?: string;
  /** Empty when there is nothing to plan. A table's first statistics cover every partition. */
  readonly due: readonly Due[];
  /** What is due and cannot be computed. */
  readonly skips: readonly { readonly partition: string; readonly reason: string }[];
  /** Impala's estimate of the incremental statistics once all that is due is computed, and its limit. */
  readonly size: { readonly estimate: number; readonly limit: number; readonly exceeded: boolean };
}

/** Column types for which every Impala computes statistics. */
const MEASURED_TYPE = /^(boolean|\w*int|float|double|decimal|string|varchar|char|timestamp)\b/i;

/** The estimate that Impala holds against `inc_stats_size_limit_bytes` when a statement names these partitions. */
export function incrementalStatsSize(
  table: Table,
  named: readonly string[],
  version: ImpalaVersion | undefined,
): number {
  const targets = new Set(named);
  // Before 4.0 every partition counts, even in a statement that names one.
  const counted = isAtLeast(version, 4, 0)
    ? sum(table.partitions, ({ name, stats }) => Number(stats.computed === 'incremental' || targets.has(name)))
    : table.partitions.length;
  return counted * (table.storage.columns.length + table.keys.length) * incrementalStatsCost(version);
}

export function assessStatistics(table: Table, options: StatisticsOptions): StatisticsAssessment {
  const { impalaVersion: version, thresholds } = options;
  const existing = existingKind(table);
  const wanted = table.totals.bytes > 0 || existing !== 'none' ? findDue(table, existing) : [];
  const names = wanted.map(({ partition }) => partition);
  const refusal = impalaRefusal(table, version);
  const estimate = table.keys.length > 0 && !refusal ? incrementalStatsSize(table, names, version) : 0;
  const size = {
    estimate,
    limit: thresholds.incrementalStatsLimit,
    exceeded: estimate > thresholds.incrementalStatsLimit,
  };

  const unselectable =
    size.exceeded || existing === 'plain' ? [] : names.filter((name) => !isSelectable(table.keys, name, version));
  const whyPlain = table.keys.length > 0 ? reasonForPlain(table, existing, size, unselectable[0]) : undefined;
  const method = table.keys.length === 0 || whyPlain ? 'plain' : 'incremental';
  const facts = { existing, method, whyPlain, size } as const;
  if (wanted.length === 0) return { ...facts, due: [], skips: [] };

  const obstacle = refusal ?? (method === 'plain' || existing === 'none' ? unreadPart(table) : undefined);
  if (obstacle) return { ...facts, due: [], skips: [{ partition: '', reason: obstacle }] };
  const left = new Set(method === 'incremental' ? unselectable : []);
  const reason = 'no statement can name its value; only DROP STATS and then COMPUTE STATS would cover it';
  return {
    ...facts,
    due: wanted.filter(({ partition }) => !left.has(partition)),
    skips: [...left].map((partition) => ({ partition, reason })),
  };
}

function reasonForPlain(
  table: Table,
  existing: StatisticsAssessment['existing'],
  size: StatisticsAssessment['size'],
  unselectable: string | undefined,
): string | undefined {
  if (existing === 'plain') return 'it has plain statistics, which an incremental run would replace with a fragment';
  if (size.exceeded) {
    return `incremental statistics would take ${formatBytes(size.estimate)}, past the limit of ${formatBytes(size.limit)}`;
  }
  if (table.kind !== 'plain' && table.kind !== 'spark-datasource') return `${table.kind} tables are computed whole`;
  if (existing === 'none' && unselectable !== undefined) return `no statement can name the partition ${unselectable}`;
  return undefined;
}

/** A statement for the whole table would read a part whose size is unknown. */
function unreadPart({ partitions }: Table): string | undefined {
  for (const { name, listing } of partitions) {
    if ('reason' in listing)
      return `it is computed whole, and ${name || 'its directory'} was not read: ${listing.reason}`;
  }
  return undefined;
}

function existingKind({ partitions, columnsWithStats }: Table): StatisticsAssessment['existing'] {
  const incremental = partitions.some(({ stats }) => stats.computed === 'incremental');
  // The blob of an empty partition adds nothing to the table's figures, whichever kind it is.
  const plain = partitions.some(({ stats }) => stats.computed === 'plain' && !(incremental && stats.rows === 0));
  if (plain) return 'plain';
  if (incremental) return 'incremental';
  // Row counts alone are those that Hive gathers as it writes.
  return columnsWithStats.length > 0 ? 'plain' : 'none';
}

function dueOf({ name, listing }: Partition, reason: Due['reason']): Due {
  return { partition: name, bytes: listing.state === 'read' ? bytesOf(listing) : 0, reason };
}

function findDue(table: Table, existing: StatisticsAssessment['existing']): Due[] {
  // What `apply` has computed since the scan does not show in the metastore's figures yet.
  const open = table.partitions.filter(({ analysedAt = 0 }) => analysedAt < table.scannedAt);
  const measured = table.storage.columns.filter(({ type }) => MEASURED_TYPE.test(type));
  if (existing === 'none') {
    // Without a column to measure, a row count is all that an unpartitioned table can get.
    const isDone = measured.length === 0 && table.keys.length === 0 && open[0]?.stats.rows !== null;
    if (!isDone) return open.map((partition) => dueOf(partition, 'missing'));
  }
  const staleness = new Staleness(table, existing !== 'incremental');
  const lacks = lackTest(table, existing);
  const due: Due[] = [];
  for (const partition of open) {
    const { listing } = partition;
    if (listing.state !== 'read') continue;
    const reason = lacks(partition) ? listing.lengths.length > 0 && 'missing' : staleness.of(partition, listing);
    if (reason) due.push(dueOf(partition, reason));
  }
  if (due.length > 0 || open.length < table.partitions.length) return due;

  const withData = open.filter(({ listing }) => listing.state === 'read' && listing.lengths.length > 0);
  const dropped = table.changes.some(({ kind, seenAt }) => kind === 'partition-dropped' && staleness.isSince(seenAt));
  if (existing === 'incremental') {
    const known = new Set(table.columnsWithStats.map((name) => name.toLowerCase()));
    const newColumn = measured.some(({ name }) => !known.has(name.toLowerCase()));
    // Computing any one partition rebuilds the table's own figures from those of them all.
    return dropped || newColumn ? withData.slice(-1).map((partition) => dueOf(partition, 'table-figures')) : [];
  }
  const mixed = open.some(({ stats }) => stats.computed === 'incremental');
  const reason = (mixed && 'mixed') || (staleness.isResized && 'size') || (dropped && 'table-figures');
  return reason ? withData.map((partition) => dueOf(partition, reason)) : [];
}

/** Tells whether a partition has no statistics of the table's kind. */
function lackTest(table: Table, existing: StatisticsAssessment['existing']): (partition: Partition) => boolean {
  if (existing === 'incremental') return ({ stats }) => stats.rows === null || stats.computed === 'none';
  // With extrapolation, Impala keeps one row count for the table and none for its partitions.
  const extrapolated =
    table.keys.length > 0 &&
    Number(table.parameters.numRows ?? -1) >= 0 &&
    table.partitions.every(({ stats }) => stats.computed === 'none');
  return ({ stats }) => stats.rows === null && !extrapolated;
}
