import { shellCommand } from '../support/escape.ts';
import type { PartitionKind } from './partition-list.ts';
import type { Subject } from './subject.ts';

/** The commands that a remedy can name. */
export type RemedyCommand =
  'plan compact' | 'plan stats' | 'plan refresh' | 'plan repartition' | 'plan convert' | 'partitions';

function invoke({ options }: Subject, command: RemedyCommand, ...words: readonly string[]): string {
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
): string {
  const { name } = subject;
  const target = kind === 'repartition' || kind === 'convert' ? [name] : ['--table', exactPattern(name)];
  return invoke(subject, `plan ${kind}`, ...target, '--out', `${kind}-${name.replace(/[^\p{L}\p{N}_.-]/gu, '_')}`);
}

export function partitionsCommand(subject: Subject, only?: PartitionKind): string {
  return invoke(subject, 'partitions', subject.name, ...(only ? ['--only', only] : []));
}
