import { formatBytes, plural } from '../../../support/units.ts';
import { withPlan } from '../../remedies.ts';
import { counterOf } from '../query.ts';
import { isShuffled, type Rule } from './rule.ts';
import { MANY_FILES } from './small-files.ts';

export const insertSmallFiles: Rule = (query, layouts) => {
  const { insert } = query;
  if (!insert?.measured) return [];
  const files = Math.round(counterOf(insert, 'FilesCreated'));
  const bytes = Math.round(counterOf(insert, 'BytesWritten'));
  if (files < MANY_FILES || bytes / files >= layouts.thresholds(insert.table).smallFile) return [];

  const shuffled = isShuffled(query);
  return [
    {
      rule: 'insert-small-files',
      table: insert.table,
      evidence: { files, bytes, meanFileBytes: Math.round(bytes / files), shuffled },
      costMs: counterOf(insert, 'TotalTime') / insert.measured.instances,
      message: `The insert wrote ${formatBytes(bytes)} as ${plural(files, 'file')} of ${formatBytes(bytes / files)} on average.`,
      consequence: 'Every later scan, and the catalog, pay for each of these files.',
      ...(insert.dynamic && shuffled
        ? withPlan('Each partition gets too little data, so use coarser ones', 'repartition', insert.table)
        : withPlan(
            'Write /* +SHUFFLE */ before the SELECT, so that one host writes each partition. Then merge what is there',
            'compact',
            insert.table,
          )),
    },
  ];
};
