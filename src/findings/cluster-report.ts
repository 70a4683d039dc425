import type { ScanSummary } from '../model/history.ts';
import { type Finding, type Report, severityRank } from '../model/report.ts';
import type { Table } from '../model/table.ts';
import type { Thresholds } from '../model/thresholds.ts';
import { sum } from '../support/collections.ts';
import type { TableFilter } from '../support/table-pattern.ts';
import { formatCount, formatDuration, formatTime, plural } from '../support/units.ts';
import { fileSizes, gainChart, histogramChart, partitionChart, trendChart } from './charts.ts';
import { type Examined, examine } from './examine.ts';
import { clusterMetrics } from './metrics.ts';
import { clusterTotals, totalFigures, uncountedTable, worstTable } from './overview.ts';
import { RULES } from './rules/index.ts';
import type { RuleOptions } from './subject.ts';
import { trendTables } from './trend-tables.ts';
import { compare, type Past, readPast } from './trends.ts';

/** The part of an inventory that is reported on. */
export interface Scanned {
  readonly filesystem: string;
  readonly scannedAt: number;
  /** Which names `tables` stands for. It also picks the tables of the history. */
  readonly selected: TableFilter;
  readonly tables: AsyncIterable<Table> | Iterable<Table>;
  /** What the scan failed to read, apart from the locations that the tables record. */
  readonly errors: readonly string[];
  /** Oldest first. Left out when neither a trend nor a chart is wanted. */
  readonly history?: AsyncIterable<ScanSummary> | Iterable<ScanSummary>;
}

export interface ReportOptions extends RuleOptions {
  /** The thresholds of a table without overrides. */
  readonly defaults: Thresholds;
  /** Compare with the scan nearest to this many milliseconds before the latest. */
  readonly since?: number;
}

type TrendPart = Pick<Report, 'tables' | 'warnings' | 'details'> & { readonly sentence?: string };

/** Holds one table in memory at a time. */
export async function clusterReport(scanned: Scanned, options: ReportOptions): Promise<Report> {
  const { filesystem, scannedAt, selected, history = [] } = scanned;
  const tables: Examined[] = [];
  for await (const table of scanned.tables) tables.push(examine(table, options, selected));
  const past = await readPast(history, { selected, latest: scannedAt, since: options.since });
  const trend: TrendPart =
    options.since === undefined ? { tables: [], warnings: [] } : trendPart(past, tables, scannedAt);
  const gaps = [...scanned.errors, ...unreadWarning(tables)];
  return {
    title: 'Warehouse report',
    subtitle: `${filesystem}, scanned ${formatTime(scannedAt)}. ${trend.sentence ?? ''}`.trimEnd(),
    complete: gaps.length === 0,
    warnings: [...gaps, ...trend.warnings],
    totals: totalFigures(clusterTotals(tables)),
    tables: [worstTable(tables), ...trend.tables, uncountedTable(tables)],
    findings: worstFirst(tables),
    charts: [
      histogramChart(tables, options.defaults),
      gainChart(tables),
      partitionChart(tables, options.defaults),
      trendChart(past.timeline),
    ],
    metrics: clusterMetrics(tables, scannedAt),
    details: {
      filesystem,
      scannedAt: new Date(scannedAt).toISOString(),
      fileSizes: fileSizes(tables),
      ...trend.details,
    },
  };
}

function worstFirst(tables: readonly Examined[]): Finding[] {
  const order = new Map(RULES.map(({ id }, index) => [id, index]));
  const place = ({ rule }: Finding): number => order.get(rule) ?? 0;
  return tables
    .flatMap(({ findings }) => findings)
    .sort(
      (a, b) =>
        severityRank(b.finding.severity) - severityRank(a.finding.severity) ||
        place(a.finding) - place(b.finding) ||
        b.size - a.size,
    )
    .map(({ finding }) => finding);
}

function unreadWarning(tables: readonly Examined[]): string[] {
  const affected = tables.filter(({ complete }) => !complete);
  const [first] = affected;
  if (!first) return [];
  const locations = plural(
    sum(affected, ({ states }) => states.unread),
    'location',
  );
  const gap = `${locations} in ${plural(affected.length, 'table')} could not be read, so files and findings may be missing`;
  return [`${gap}; "impala-ops partitions ${first.table} --only unread" says why`];
}

function trendPart({ baseline, last, timeline }: Past, tables: readonly Examined[], scannedAt: number): TrendPart {
  if (!baseline) {
    return {
      tables: [],
      warnings: ['There is no earlier scan to compare with; --since works from the second scan on'],
    };
  }
  const trend = compare(baseline, last, tables);
  const { newFindings, fixedFindings, growing, notCompared } = trend;
  const changes = `${plural(newFindings.length, 'new finding')}, ${formatCount(fixedFindings.length)} fixed, ${plural(growing.length, 'table')} growing`;
  const leftOut = `The trend leaves out ${plural(notCompared, 'table')} that had unread locations or other thresholds in one of the two scans`;
  return {
    sentence: `In the ${formatDuration(scannedAt - baseline.at)} since the scan of ${formatTime(baseline.at)}: ${changes}.`,
    tables: trendTables(trend),
    warnings: notCompared > 0 ? [leftOut] : [],
    details: {
      comparedWith: new Date(baseline.at).toISOString(),
      ...trend,
      timeline: timeline.map((point) => ({ ...point, at: new Date(point.at).toISOString() })),
    },
  };
}
