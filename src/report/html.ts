import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { type Cell, type Chart, type Finding, type Report, SEVERITIES } from '../model/report.ts';
import { printable } from '../support/escape.ts';
import { renderTemplate } from '../support/templates.ts';
import { formatCell } from './cells.ts';
import { acceptedTable, advice, verdict } from './outline.ts';

function asset(name: string): string {
  return readFileSync(new URL(`../../templates/report/${name}`, import.meta.url), 'utf8');
}

/** The package does not export its browser build, which lies beside its entry point. */
function chartLibrary(): string {
  const folder = dirname(createRequire(import.meta.url).resolve('chart.js'));
  return readFileSync(join(folder, 'chart.umd.min.js'), 'utf8').replace(/^\/\/# sourceMappingURL=.*$/m, '');
}

/** The page may run its own scripts and styles, and may load nothing. */
function contentPolicy(scripts: readonly string[], style: string): string {
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  return `default-src 'none'; img-src data:; script-src ${scripts.map(hash).join(' ')}; style-src ${hash(style)}`;
}

function evidenceText(key: string, value: Cell | readonly Cell[]): string {
  const unit = /bytes$/i.test(key) ? 'bytes' : 'count';
  const cellText = (cell: Cell): string => printable(formatCell(cell, Number.isInteger(cell) ? unit : undefined));
  return [value].flat().map(cellText).join('\n');
}

/** Findings repeat most of their text, so each is a list of places in one list of texts. findings.js reads it. */
function packFindings(findings: readonly Finding[]): { texts: string[]; findings: number[][] } {
  const places = new Map<string, number>();
  const placeOf = (text: string): number => places.get(text) ?? places.set(text, places.size).size - 1;
  const packed = findings.map((finding) => {
    const { severity, rule, table = '', message, consequence, command = '', evidence } = finding;
    const fields = [severity, rule, table, message, consequence, advice(finding), command].map(printable);
    const facts = Object.entries(evidence).flatMap(([key, value]) => [key, evidenceText(key, value)]);
    return [...fields, ...facts].map(placeOf);
  });
  return { texts: [...places.keys()], findings: packed };
}

function withTexts(chart: Chart): object {
  const points = chart.points.map((point) => ({
    ...point,
    label: typeof point.label === 'string' ? printable(point.label) : point.label,
    text: formatCell(point.value, chart.unit),
  }));
  return { ...chart, points };
}

/** Inside a script element, only `<` can end the text or open a comment. */
function scriptData(value: object): string {
  return JSON.stringify(value).replaceAll('<', '\\u003c');
}

/** One file that opens offline. */
export function render(report: Report): string {
  const charts = (report.charts ?? []).filter(({ points }) => points.length > 0);
  const scripts = [
    ...(report.listing ? [] : [asset('findings.js')]),
    ...(charts.length > 0 ? [chartLibrary(), asset('charts.js')] : []),
  ];
  const style = asset('page.css');
  return renderTemplate('report/page.html', {
    ...report,
    verdict: verdict(report),
    charts,
    tables: [...report.tables, acceptedTable(report)].filter(({ rows }) => rows.length > 0),
    severities: SEVERITIES.toReversed().map((severity) => ({
      severity,
      total: report.findings.filter((finding) => finding.severity === severity).length,
    })),
    policy: contentPolicy(scripts, style),
    scripts,
    style,
    findingData: scriptData(packFindings(report.findings)),
    chartData: scriptData(charts.map(withTexts)),
    show: (...cell: Parameters<typeof formatCell>) => printable(formatCell(...cell)),
  });
}
