import { partitionsCommand } from '../commands.ts';
import { examples, type Rule, someOf } from '../rule.ts';

export const missingLocation: Rule = {
  id: 'missing-location',
  consequence:
    'Queries get no rows from there, or fail on a cached file list. If the data was meant to stay, it is lost.',
  check(subject) {
    if (subject.census.states.missing === 0) return undefined;
    const missing = subject.table.partitions.filter(({ listing }) => listing.state === 'missing');
    const drop = subject.table.keys.length > 0 ? 'ALTER TABLE ... DROP PARTITION' : 'DROP TABLE';
    return {
      severity: 'warning',
      message: `${someOf(subject, missing.length, 'has', 'have')} no directory in HDFS: ${missing[0]?.location}${missing.length > 1 ? ' and others' : ''}.`,
      advice: `Restore the data from the trash or a snapshot, or use ${drop} if it was deleted on purpose. List what is missing:`,
      command: partitionsCommand(subject, 'missing'),
      size: missing.length,
      evidence: { partitions: missing.length, examples: examples(missing, ({ location }) => `${location}`) },
    };
  },
};
