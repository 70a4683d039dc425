import { formatBytes, plural } from '../support/units.ts';
import { planCommand } from './commands.ts';
import type { Remedy } from './rule.ts';
import type { Subject } from './subject.ts';

/** The remedy that several rules share, where `plan repartition` has a layout to recommend. */
export function repartitioning(subject: Subject): Remedy | undefined {
  const layout = subject.betterLayout;
  if (!layout) return undefined;
  const { totals } = subject.table;
  const { by, keys, partitions, files, medianBytes } = layout;
  const forecast =
    keys.length === 0
      ? `Without partitions it would be ${plural(files, 'file')}.`
      : `Partitioned by ${by} it would have ${plural(partitions, 'partition')} of about ${formatBytes(medianBytes)}.`;
  return {
    advice: `${forecast} Compare the layouts, and build the new table beside it:`,
    command: planCommand(subject, 'repartition'),
    gain: { files: Math.max(0, totals.files - files), partitions: totals.partitions - partitions },
    evidence: { recommendedKeys: by, partitionsAfter: partitions, filesAfter: files },
  };
}
