import type { Report } from '../model/report.ts';

/** Totals lie under `totals`, and each table's rows under its key. */
export function reportJson(report: Report): Record<string, unknown> {
  const { title, complete, warnings, totals, tables, findings, accepted = [], details } = report;
  return {
    title,
    complete,
    warnings,
    totals: Object.fromEntries(totals.map(({ key, value }) => [key, value])),
    ...Object.fromEntries(tables.map(({ key, rows }) => [key, rows])),
    ...details,
    ...(!report.listing && { findings, accepted }),
  };
}

export function render(report: Report): string {
  return `${JSON.stringify(reportJson(report), null, 2)}\n`;
}
