import type { Severity } from '../../model/report.ts';
import type { Thresholds } from '../../model/thresholds.ts';
import { formatCount, plural } from '../../support/units.ts';
import { partitionsCommand } from '../commands.ts';
import type { Rule } from '../rule.ts';

export function partitionSeverity(partitions: number, thresholds: Thresholds): Severity | undefined {
  if (partitions > thresholds.partitionsCritical) return 'critical';
  return partitions > thresholds.partitionsWarning ? 'warning' : undefined;
}

export const tooManyPartitions: Rule = {
  id: 'too-many-partitions',
  consequence:
    'Loading, refreshing and planning the table slow down with every partition, and the catalog holds them all in memory.',
  check(subject) {
    const { table, thresholds } = subject;
    const { partitions, files, bytes } = table.totals;
    const severity = partitionSeverity(partitions, thresholds);
    if (!severity) return undefined;
    const limit = severity === 'critical' ? thresholds.partitionsCritical : thresholds.partitionsWarning;
    return {
      severity,
      message: `${plural(partitions, 'partition')}, above the limit of ${formatCount(limit)}.`,
      advice: 'Drop or archive the partitions that are no longer read. List them:',
      command: partitionsCommand(subject),
      size: partitions,
      evidence: { partitions, limit, files, bytes },
    };
  },
};
