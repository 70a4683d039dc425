import type { TableSummary } from '../model/history.ts';
import type { Table } from '../model/table.ts';
import { RULES } from './rules/index.ts';
import { type RuleOptions, Subject } from './subject.ts';

export function summaryOf(subject: Subject, rules: readonly string[]): TableSummary {
  const { name, table, census, thresholds, options } = subject;
  return {
    table: name,
    owner: table.owner,
    scannedAt: table.scannedAt,
    complete: census.states.unread === 0,
    partitions: table.totals.partitions,
    files: table.totals.files,
    bytes: table.totals.bytes,
    smallFiles: census.smallFiles,
    rules,
    basis: [...Object.values(thresholds), ...Object.values(options.impalaVersion ?? {})].join(),
  };
}

/** What a scan keeps of each table, so that a later report can tell what is new, fixed and growing. */
export function tableSummariser(options: RuleOptions): (table: Table) => TableSummary {
  return (table) => {
    const subject = new Subject(table, options);
    const broken = RULES.filter((rule) => rule.fires?.(subject) ?? rule.check(subject)).map(({ id }) => id);
    return summaryOf(subject, broken);
  };
}
