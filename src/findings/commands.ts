import { DEFAULT_STATS_BUDGET } from '../assess/statistics.ts';
import { sum } from '../support/collections.ts';
import { shellCommand } from '../support/escape.ts';
import { type PlanKind, planArguments } from '../support/plan-arguments.ts';
import { GB } from '../support/units.ts';
import type { PartitionKind } from './partition-list.ts';
import type { Subject } from './subject.ts';

function invoke({ options }: Subject, command: string, ...words: readonly string[]): string {
  return shellCommand('impala-ops', ...command.split(' '), ...words, ...(options.sharedFlags?.(command) ?? []));
}

/** The command that plans a fix for this table. */
export function planCommand(subject: Subject, kind: PlanKind, ...more: readonly string[]): string {
  return invoke(subject, `plan ${kind}`, ...planArguments(kind, [subject.name], ...more));
}

/** `plan stats` leaves out what does not fit in its budget, so a large table's command raises that. */
export function statsCommand(subject: Subject): string {
  const { method, due } = subject.statistics;
  const read = method === 'plain' ? subject.table.totals.bytes : sum(due, ({ bytes }) => bytes);
  return planCommand(
    subject,
    'stats',
    ...(read > DEFAULT_STATS_BUDGET ? ['--max-bytes', `${Math.ceil(read / GB)}GB`] : []),
  );
}

export function partitionsCommand(subject: Subject, only?: PartitionKind): string {
  return invoke(subject, 'partitions', subject.name, ...(only ? ['--only', only] : []));
}

/** Lists these HDFS paths. The HDFS shell expands patterns itself, whatever the quoting. */
export function listCommand(paths: readonly string[]): string {
  return shellCommand('hdfs', 'dfs', '-ls', '-R', ...paths.map((path) => path.replace(/[\\*?[\]{}]/g, '\\$&')));
}
