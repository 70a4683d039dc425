import { type Command, Flags } from '@oclif/core';
import { partitionLabel } from '../model/table.ts';
import { plural } from '../support/units.ts';
import { BaseCommand, type Outcome } from './base-command.ts';

/** The rest are in the JSON, and in the review of a plan folder. */
const MAX_SKIPS_SHOWN = 10;

interface Scripted {
  readonly kind: string;
  readonly summary: string;
  readonly scripts: ReadonlyMap<string, string>;
  readonly targets: readonly unknown[];
  readonly skipped: readonly { readonly table: string; readonly partition: string; readonly reason: string }[];
}

/** A planner whose scripts run as they are, so that they can go to stdout in place of a folder. */
export abstract class SqlPlanCommand<Self extends typeof Command> extends BaseCommand<Self> {
  static readonly outFlag = Flags.string({
    summary: 'Write a plan folder for review and "apply"; without it, the SQL goes to stdout',
    helpValue: 'DIR',
  });

  /** Nothing but SQL reaches stdout, so that it can be piped. */
  protected printed({ kind, summary, scripts, targets, skipped }: Scripted): Outcome {
    for (const { table, partition, reason } of skipped.slice(0, MAX_SKIPS_SHOWN)) {
      this.note(`Skipped ${partitionLabel(table, partition)}: ${reason}`);
    }
    const more = skipped.length - MAX_SKIPS_SHOWN;
    if (more > 0) this.note(`${plural(more, 'more skip')}; --json or --out lists them all`);
    this.note(summary);
    const sql = [...scripts.values()].join('\n');
    return { json: { kind, summary, sql, targets, skipped }, text: sql, essential: true };
  }
}
