import { join } from 'node:path';
import { printable, shellCommand } from '../support/escape.ts';
import { plural } from '../support/units.ts';
import type { Outcome } from './base-command.ts';

interface Written {
  readonly id: string;
  readonly kind: string;
  readonly steps: readonly unknown[];
  readonly targets: readonly unknown[];
  readonly skipped: readonly unknown[];
}

/** What every `plan` command prints once its folder is written. */
export function planOutcome(
  draft: { readonly summary: string },
  plan: Written,
  dir: string,
): Outcome & { readonly json: object } {
  const { id, kind, steps, targets, skipped } = plan;
  const lines = [
    draft.summary,
    ...(skipped.length > 0 ? [`${plural(skipped.length, 'skip')}, each with its reason in the review.`] : []),
    `Review:  ${join(dir, 'review.md')}`,
    ...(steps.length > 0 ? [`Dry run: ${shellCommand('impala-ops', 'apply', dir)}`] : []),
  ];
  return {
    json: { dir, id, kind, summary: draft.summary, steps: steps.length, targets, skipped },
    text: lines.map(printable).join('\n'),
  };
}
