import type { Finding, Report, ReportTable } from '../model/report.ts';
import { groupBy } from '../support/collections.ts';
import { formatCount } from '../support/units.ts';
import { tally } from './cells.ts';

/** One rule's findings, as the formats for people list them. */
export interface RuleGroup {
  readonly rule: string;
  readonly summary: string;
  readonly shown: readonly Finding[];
  readonly leftOut: number;
  /** Set when every finding shown has the same one, so that it is said once. */
  readonly consequence: string | undefined;
}

/** The findings by rule, in the order of each rule's worst, with at most `top` of each. */
export function ruleGroups(findings: readonly Finding[], top = Number.POSITIVE_INFINITY): RuleGroup[] {
  return [...groupBy(findings, ({ rule }) => rule)].map(([rule, all]) => {
    const shown = all.slice(0, top);
    const consequence = shown[0]?.consequence;
    return {
      rule,
      summary: tally(all),
      shown,
      leftOut: all.length - shown.length,
      consequence: shown.every((finding) => finding.consequence === consequence) ? consequence : undefined,
    };
  });
}

/** The result in one sentence. An incomplete report never reads as a clean one. */
export function verdict({ complete, findings, accepted = [], listing }: Report): string {
  const gap = complete ? '' : 'Incomplete: something could not be read.';
  if (listing) return gap;
  const scope = complete ? '' : ' in what was read';
  const aside = accepted.length > 0 ? `; ${formatCount(accepted.length)} accepted` : '';
  return `${gap} ${tally(findings)}${scope}${aside}.`.trim();
}

/** The accepted findings as a table, with one row for each acceptance that covers more than one. */
export function acceptedTable({ accepted = [] }: Report): ReportTable {
  const groups = groupBy(accepted, ({ rule, reason, until }) => JSON.stringify([rule, reason, until]));
  return {
    key: 'accepted',
    title: 'Accepted findings',
    columns: [
      { key: 'rule', label: 'Rule' },
      { key: 'table', label: 'Table' },
      { key: 'until', label: 'Until' },
      { key: 'reason', label: 'Reason' },
    ],
    rows: [...groups.values()].flatMap((group) =>
      group.slice(0, 1).map(({ rule, table = null, until, reason }) => ({
        rule,
        table: table && group.length > 1 ? `${table} and ${formatCount(group.length - 1)} more` : table,
        until,
        reason,
      })),
    ),
  };
}

/** A remedy's words without the command at their end, for the formats that set the command apart. */
export function advice({ remedy, command }: Finding): string {
  return command && remedy.endsWith(command) ? remedy.slice(0, -command.length).trimEnd() : remedy;
}
