import { bytesOf } from '../../model/listing.ts';
import { formatBytes } from '../../support/units.ts';
import { repartitioning } from '../repartitioning.ts';
import { type Rule, someOf } from '../rule.ts';

/** With fewer tiny partitions than this, a new table is not worth the change to its writers and queries. */
const FEWEST = 100;
const WARNING_FROM = 1000;

export const tinyPartitions: Rule = {
  id: 'tiny-partitions',
  consequence:
    'Each partition needs a file of its own, so no compaction can make these files large. Queries spend their time opening them.',
  check(subject) {
    const { table, thresholds } = subject;
    if (table.partitions.length < FEWEST) return undefined;
    const sizes = table.partitions
      .map(({ listing }) => (listing.state === 'read' ? bytesOf(listing) : 0))
      .filter(Boolean);
    const tiny = sizes.filter((bytes) => bytes < thresholds.smallFile).length;
    const remedy = tiny >= FEWEST && tiny > sizes.length / 2 ? repartitioning(subject) : undefined;
    if (!remedy) return undefined;
    const medianBytes = Float64Array.from(sizes).sort()[Math.floor(sizes.length / 2)] ?? 0;
    return {
      ...remedy,
      severity: tiny >= WARNING_FROM ? 'warning' : 'info',
      message: `${someOf(subject, tiny, 'holds', 'hold')} under ${formatBytes(thresholds.smallFile)}; the median is ${formatBytes(medianBytes)}.`,
      size: tiny,
      evidence: { partitions: table.totals.partitions, tinyPartitions: tiny, medianBytes, ...remedy.evidence },
    };
  },
};
