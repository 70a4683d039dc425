import type { AcceptedFinding, Finding, Report } from '../model/report.ts';
import { formatDay } from '../support/dates.ts';
import { matchesAny } from '../support/table-pattern.ts';

/** One entry of the config's `accept` list. */
export interface Acceptance {
  readonly rule: string;
  /** Patterns. Without them it covers every finding of the rule. */
  readonly table?: readonly string[];
  readonly reason: string;
  /** The last day, in UTC. */
  readonly until: string;
}

/** Sets the accepted findings apart. One whose acceptance has run out counts again, with a warning that says so. */
export function applyAcceptances(report: Report, acceptances: readonly Acceptance[], now: number): Report {
  const today = formatDay(now);
  const latestFirst = acceptances
    .map((acceptance) => ({ ...acceptance, covers: coverageOf(acceptance) }))
    .sort((a, b) => Date.parse(b.until) - Date.parse(a.until));
  const findings: Finding[] = [];
  const accepted: AcceptedFinding[] = [];
  const expired = new Set<Acceptance>();
  for (const finding of report.findings) {
    const match = latestFirst.find(({ covers }) => covers(finding));
    if (match && match.until >= today) {
      accepted.push({ ...finding, reason: match.reason, until: match.until });
    } else {
      findings.push(finding);
      if (match) expired.add(match);
    }
  }
  return { ...report, findings, accepted, warnings: [...report.warnings, ...[...expired].map(expiryWarning)] };
}

function coverageOf({ rule, table: patterns }: Acceptance): (finding: Finding) => boolean {
  const matches = patterns && matchesAny(patterns);
  return (finding) => finding.rule === rule && (!matches || matches(finding.table ?? ''));
}

function expiryWarning({ rule, table, until }: Acceptance): string {
  const subject = table ? `${rule} on ${table.join(', ')}` : rule;
  return `The acceptance of ${subject} ended on ${until}, so it is reported again; fix it, or set a new date`;
}
