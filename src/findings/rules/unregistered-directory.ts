import { sum } from '../../support/collections.ts';
import { formatBytes, plural } from '../../support/units.ts';
import { planCommand } from '../commands.ts';
import { examples, type Rule } from '../rule.ts';

export const unregisteredDirectory: Rule = {
  id: 'unregistered-directory',
  consequence: 'No query sees these rows, and their files still take up space.',
  check(subject) {
    const { unregistered } = subject.table;
    if (unregistered.length === 0) return undefined;
    const files = sum(unregistered, (directory) => directory.files);
    const bytes = sum(unregistered, (directory) => directory.bytes);
    return {
      severity: 'warning',
      message: `The metastore has no partition for ${plural(unregistered.length, 'directory', 'directories')} with ${plural(files, 'file')} (${formatBytes(bytes)}), such as ${unregistered[0]?.name}.`,
      advice: 'Delete what is left over from partitions that were dropped on purpose. Register the rest:',
      command: planCommand(subject, 'refresh'),
      size: bytes,
      evidence: {
        directories: unregistered.length,
        files,
        bytes,
        examples: examples(unregistered, ({ location }) => location),
      },
    };
  },
};
