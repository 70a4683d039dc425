import { CATALOG_COST, catalogBytes, catalogParts } from '../assess/catalog.ts';
import type { TableSummary } from '../model/history.ts';
import type { Finding } from '../model/report.ts';
import type { Table } from '../model/table.ts';
import type { Thresholds } from '../model/thresholds.ts';
import type { TableFilter } from '../support/table-pattern.ts';
import { type Census, type Share, shareOf } from './census.ts';
import type { Diagnosis, Gain, Rule } from './rule.ts';
import { RULES } from './rules/index.ts';
import { type RuleOptions, Subject } from './subject.ts';
import { summaryOf } from './summary.ts';

const COMMENT_LENGTH = 200;

/** The remedy that would gain the most for a table. Remedies overlap, so their gains are never added up. */
export interface BestFix extends Gain {
  readonly rule: string;
  readonly catalogBytes: number;
}

/** All that a report keeps of a table, so that its memory does not follow the partitions. */
export interface Examined extends TableSummary {
  readonly thresholds: Thresholds;
  readonly states: Census['states'];
  /** Why the first location that has no figures has none. */
  readonly uncounted: string | undefined;
  readonly share: Share;
  readonly catalogBytes: number;
  readonly findings: readonly { readonly finding: Finding; readonly size: number }[];
  readonly fix: BestFix | undefined;
}

export function examine(table: Table, options: RuleOptions, selected: TableFilter = () => true): Examined {
  const subject = new Subject(table, options);
  const broken = RULES.flatMap((rule) => {
    const diagnosis = rule.check(subject);
    return diagnosis ? [{ rule, diagnosis }] : [];
  });
  const fixes = broken.flatMap(({ rule, diagnosis: { gain } }) => (gain ? [priced(subject, rule, gain)] : []));
  const ruleIds = broken.map(({ rule }) => rule.id);
  return {
    ...summaryOf(subject, ruleIds),
    thresholds: subject.thresholds,
    states: subject.census.states,
    uncounted: whyUncounted(table),
    share: shareOf(table, subject.thresholds.smallFile, selected),
    catalogBytes: catalogBytes(table, options.impalaVersion),
    findings: broken.map(({ rule, diagnosis }) => ({
      finding: findingOf(subject, rule, diagnosis),
      size: diagnosis.size,
    })),
    fix: fixes.sort((a, b) => b.catalogBytes - a.catalogBytes)[0],
  };
}

/** A file that goes takes one block with it, and a partition its share of the incremental statistics. */
function priced({ table, options }: Subject, { id }: Rule, gain: Gain): BestFix {
  const { partitions, statistics } = catalogParts(table, options.impalaVersion);
  const forPartitions = Math.round(((partitions + statistics) * gain.partitions) / table.partitions.length);
  return { ...gain, rule: id, catalogBytes: forPartitions + gain.files * (CATALOG_COST.file + CATALOG_COST.block) };
}

function findingOf({ name, table }: Subject, { id, consequence }: Rule, diagnosis: Diagnosis): Finding {
  const { severity, message, advice, command, evidence } = diagnosis;
  const comment = table.parameters.comment?.slice(0, COMMENT_LENGTH);
  return {
    rule: id,
    severity,
    table: name,
    message,
    consequence,
    remedy: command ? `${advice} ${command}` : advice,
    command,
    evidence: { ...evidence, owner: table.owner, ...(comment && { comment }) },
  };
}

function whyUncounted({ partitions }: Table): string | undefined {
  for (const { listing } of partitions) {
    if (listing.state === 'unread' || listing.state === 'out-of-scope') return listing.reason;
  }
  return undefined;
}
