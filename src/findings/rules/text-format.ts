import { bytesOf } from '../../model/listing.ts';
import type { FileFormat } from '../../model/table.ts';
import { sum } from '../../support/collections.ts';
import { formatBytes, GB } from '../../support/units.ts';
import { planCommand } from '../commands.ts';
import { unblocking } from '../repartitioning.ts';
import { type Rule, someOf } from '../rule.ts';

const SLOW_FORMATS: Readonly<Partial<Record<FileFormat, string>>> = {
  text: 'delimited text',
  'other-text': 'JSON, CSV or other text',
  sequence: 'SequenceFile',
  rcfile: 'RCFile',
};
const WARNING_BYTES = GB;

export const textFormat: Rule = {
  id: 'text-format',
  consequence:
    'Queries parse what they could skip in Parquet, which stores each column apart, compressed, with its bounds.',
  check(subject) {
    const slow = subject.table.partitions.filter(({ storage }) => storage.format in SLOW_FORMATS);
    const bytes = sum(slow, ({ listing }) => (listing.state === 'read' ? bytesOf(listing) : 0));
    // Less than one small file is read quickly in any format.
    if (bytes < subject.thresholds.smallFile || !subject.rebuildable) return undefined;
    const formats = [...new Set(slow.map(({ storage }) => storage.format))];
    const names = formats.map((format) => SLOW_FORMATS[format]).join(' and ');
    const remedy = unblocking(subject, 'convert', 'have its writer use Parquet') ?? {
      advice: 'Build a Parquet copy beside it:',
      command: planCommand(subject, 'convert'),
    };
    return {
      ...remedy,
      severity: bytes >= WARNING_BYTES ? 'warning' : 'info',
      message: `${someOf(subject, slow.length, 'holds', 'hold')} ${formatBytes(bytes)} as ${names}.`,
      size: bytes,
      evidence: { formats, partitions: slow.length, bytes },
    };
  },
};
