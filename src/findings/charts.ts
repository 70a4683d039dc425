import { type Chart, SEVERITIES } from '../model/report.ts';
import type { Thresholds } from '../model/thresholds.ts';
import { sum } from '../support/collections.ts';
import { formatBytes, formatCount } from '../support/units.ts';
import { SIZE_STEPS } from './census.ts';
import type { Examined } from './examine.ts';
import { worstTables } from './overview.ts';
import { top } from './ranking.ts';
import { partitionSeverity } from './rules/too-many-partitions.ts';
import type { TimelinePoint } from './trends.ts';

const BARS = 8;

/** Files in each step of size. The last step has no upper bound. */
export function fileSizes(tables: readonly Examined[]): { belowBytes: number | null; files: number }[] {
  return [...SIZE_STEPS, null].map((belowBytes, step) => ({
    belowBytes,
    files: sum(tables, ({ share }) => share.histogram[step] ?? 0),
  }));
}

export function histogramChart(tables: readonly Examined[], { smallFile }: Thresholds): Chart {
  return {
    title: 'File sizes',
    note: `Data files in each range. Those under ${formatBytes(smallFile)} are small.`,
    kind: 'columns',
    measure: 'Files',
    unit: 'count',
    points: fileSizes(tables).map(({ belowBytes, files }) => ({
      label: belowBytes === null ? 'larger' : `<${formatBytes(belowBytes)}`,
      value: files,
      ...(belowBytes !== null && belowBytes <= smallFile && { severity: 'warning' as const }),
    })),
  };
}

export function gainChart(tables: readonly Examined[]): Chart {
  return {
    title: 'What a fix would gain',
    note: "Memory freed in Impala's catalog, in the colour of the table's worst finding.",
    kind: 'bars',
    measure: 'Memory freed',
    unit: 'bytes',
    points: worstTables(tables, BARS).map((one) => ({
      label: one.table,
      value: one.fix?.catalogBytes ?? 0,
      severity: SEVERITIES.findLast((level) => one.findings.some(({ finding }) => finding.severity === level)),
    })),
  };
}

export function partitionChart(
  tables: readonly Examined[],
  { partitionsWarning, partitionsCritical }: Thresholds,
): Chart {
  return {
    title: 'Partitions against the limits',
    note: 'The tables with the most. Each is coloured by its own limits.',
    kind: 'bars',
    measure: 'Partitions',
    unit: 'count',
    points: top(tables, ({ partitions }) => partitions, BARS).map(({ table, partitions, thresholds }) => ({
      label: table,
      value: partitions,
      severity: partitionSeverity(partitions, thresholds),
    })),
    limits: [
      { label: `warning ${formatCount(partitionsWarning)}`, value: partitionsWarning, severity: 'warning' },
      { label: `critical ${formatCount(partitionsCritical)}`, value: partitionsCritical, severity: 'critical' },
    ],
  };
}

export function trendChart(timeline: readonly TimelinePoint[]): Chart {
  return {
    title: 'Small files over time',
    note: timeline.length > 1 ? 'One point for each scan that the history keeps.' : 'The next scan starts the line.',
    kind: 'timeline',
    measure: 'Small files',
    unit: 'count',
    points: timeline.map(({ at, smallFiles }) => ({ label: at, value: smallFiles })),
  };
}
