import { sum } from '../support/collections.ts';
import { shellCommand } from '../support/escape.ts';
import { GB } from '../support/units.ts';
import type { PartitionKind } from './partition-list.ts';
import type { Subject } from './subject.ts';

/** The default of `plan stats --max-bytes`. */
export const STATS_BUDGET = 500 * GB;

function invoke({ options }: Subject, command: string, ...words: readonly string[]): string {
  return shellCommand('impala-ops', ...command.split(' '), ...words, ...(options.sharedFlags?.(command) ?? []));
}

/** A pattern for `--table` that matches this name. A backslash cannot be escaped there, so `?` stands for it. */
function exactPattern(name: string): string {
  return name.replace(/[\\*?[\]{}()!+@|"$^]/g, (special) => (special === '\\' ? '?' : `\\${special}`));
}

/** The command that plans a fix for this table, into a folder named after both. */
export function planCommand(
  subject: Subject,
  kind: 'compact' | 'stats' | 'refresh' | 'repartition' | 'convert',
  ...more: readonly string[]
): string {
  const { name } = subject;
  const target = kind === 'repartition' || kind === 'convert' ? [name] : ['--table', exactPattern(name)];
  return invoke(
    subject,
    `plan ${kind}`,
    ...target,
    ...more,
    '--out',
    `${kind}-${name.replace(/[^\p{L}\p{N}_.-]/gu, '_')}`,
  );
}

/** `plan stats` leaves out what does not fit in its budget, so a large table's command raises that. */
export function statsCommand(subject: Subject): string {
  const { method, due } = subject.statistics;
  const read = method === 'plain' ? subject.table.totals.bytes : sum(due, ({ bytes }) => bytes);
  return planCommand(subject, 'stats', ...(read > STATS_BUDGET ? ['--max-bytes', `${Math.ceil(read / GB)}GB`] : []));
}

export function partitionsCommand(subject: Subject, only?: PartitionKind): string {
  return invoke(subject, 'partitions', subject.name, ...(only ? ['--only', only] : []));
}

/** Lists these HDFS paths. The HDFS shell expands patterns itself, whatever the quoting. */
export function listCommand(paths: readonly string[]): string {
  return shellCommand('hdfs', 'dfs', '-ls', '-R', ...paths.map((path) => path.replace(/[\\*?[\]{}]/g, '\\$&')));
}
