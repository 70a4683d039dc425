import { printedBytes } from '../printed.ts';
import type { Phases, Summary } from './query.ts';
import { infoOf, type Section, sectionOf } from './sections.ts';

export function summaryOf(sections: readonly Section[]): Summary {
  const summary = sectionOf(sections, 'summary');
  const server = sectionOf(sections, 'server');
  const peaks = infoOf(sectionOf(sections, 'execution'), 'Per Node Peak Memory Usage')?.match(/(?<=\()[^()]+(?=\))/g);
  return {
    sql: infoOf(summary, 'Sql Statement'),
    user: infoOf(summary, 'User'),
    database: infoOf(summary, 'Default Db'),
    type: infoOf(summary, 'Query Type'),
    state: infoOf(summary, 'Query State'),
    version: /version (\S+)/.exec(infoOf(summary, 'Impala Version') ?? '')?.[1],
    pool: infoOf(summary, 'Request Pool'),
    queueReason: infoOf(summary, 'Initial admission queue reason') ?? infoOf(summary, 'Admission queue details'),
    startTime: infoOf(summary, 'Start Time'),
    rowsFetched: server?.counters.get('NumRowsFetched'),
    peakHostBytes: peaks?.reduce((most, peak) => Math.max(most, printedBytes(peak) ?? 0), 0),
    phases: summary && phasesOf(summary, server),
  };
}

function phasesOf(summary: Section, server: Section | undefined): Phases | undefined {
  if (summary.events.length === 0) return undefined;
  // The planner's timeline comes before the query's, and the later "Planning finished" is the one that counts.
  const at = (label: string): number | undefined =>
    summary.events.findLast((event) => event.label.startsWith(label))?.at;
  const total = summary.events.reduce((latest, event) => Math.max(latest, event.at), 0);
  const between = (start: string, end: string): number => Math.max(0, (at(end) ?? total) - (at(start) ?? total));

  const loading = between('Metadata load started', 'Metadata load finished');
  const planning = Math.max(0, (at('Planning finished') ?? total) - loading);
  const resets = infoOf(summary, 'DDL Type') === 'RESET_METADATA';
  const metadata = loading + (resets ? (server?.counters.get('CatalogOpExecTimer') ?? 0) : 0);
  const queued = between('Submit for admission', 'Completed admission');
  const rest = Math.max(0, total - metadata - planning - queued);
  const client = Math.min(rest, server?.counters.get('ClientFetchWaitTimer') ?? 0);
  return { total, metadata, planning, queued, execution: rest - client, client };
}
