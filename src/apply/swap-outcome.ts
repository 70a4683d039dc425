import { shellCommand } from '../support/escape.ts';
import { type SwapRecord, stateOf } from './history.ts';
import type { JournalHeader, Swap } from './records.ts';
import type { Run } from './run.ts';
import type { Outcome } from './task.ts';

export function resolveCommand({ dir }: JournalHeader, { table, partition }: Swap): string {
  const selection = ['--table', table, ...(partition === '' ? [] : ['--partition', partition])];
  return `${shellCommand('impala-ops', 'apply', dir, '--execute', ...selection)} --resolve merge|keep-new`;
}

export function describeConflict({ swap, ending }: SwapRecord): string {
  const reason = ending?.state === 'conflict' ? ending.reason : 'a conflict';
  return `${reason}. Nothing is lost: what was there before is in ${swap.backup}`;
}

export function conflictOutcome(run: Run, table: string, partition: string): Outcome | undefined {
  const conflict = run.journal.history.conflictOf(table, partition);
  if (!conflict) return undefined;
  const detail = `${describeConflict(conflict)}. Settle it with: ${resolveCommand(run.journal.header, conflict.swap)}`;
  return { table, partition, state: 'conflict', detail };
}

/** What became of a swap that has just run. `success` is the detail if it went through. */
export function swapOutcome(run: Run, { id, table, partition }: Swap, success: string): Outcome {
  const record = run.journal.history.swaps.get(id);
  if (record && stateOf(record) === 'swapped') return { table, partition, state: 'done', detail: success };
  if (record?.ending?.state === 'abandoned') {
    return { table, partition, state: 'failed', detail: `it is as it was: ${record.ending.reason}` };
  }
  const detail = 'a writer changed one of its files during the swap, so the directory was put back';
  return conflictOutcome(run, table, partition) ?? { table, partition, state: 'skipped', detail };
}
