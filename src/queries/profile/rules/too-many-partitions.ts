import { formatBytes, formatCount, plural } from '../../../support/units.ts';
import { withPlan } from '../../remedies.ts';
import { labelOf } from '../query.ts';
import { at, inTime, type Rule, scansOf } from './rule.ts';

export const tooManyPartitions: Rule = (query, layouts) =>
  scansOf(query).flatMap((scan) => {
    const limit = layouts.thresholds(scan.table ?? '').partitionsWarning;
    if (!scan.partitions || scan.partitions.total <= limit) return [];
    const { read, total } = scan.partitions;
    const { phases } = query.summary;
    const bytes = scan.fileBytes ?? 0;
    return {
      rule: 'too-many-partitions',
      ...at(scan, { partitions: total, partitionsRead: read, bytes, limit }),
      // Loading and planning pay for every partition, and the scan for the share that it reads.
      costMs: phases && phases.metadata + phases.planning + ((scan.maxMs ?? 0) * read) / total,
      message: `The table has ${plural(total, 'partition')}, over the limit of ${formatCount(limit)}. ${labelOf(scan)} reads ${formatCount(read)} of them, which hold ${formatBytes(bytes)}${inTime(scan)}.`,
      consequence: 'Every partition is loaded, sent to each coordinator and planned over, whatever the query reads.',
      ...withPlan('Use coarser partitions', 'repartition', scan.table),
    };
  });
