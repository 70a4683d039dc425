import { styleText } from 'node:util';
import stringWidth from 'string-width';
import type { Finding, Report, ReportTable, Severity } from '../model/report.ts';
import { printable } from '../support/escape.ts';
import { formatCount } from '../support/units.ts';
import { formatCell } from './cells.ts';
import type { RenderOptions } from './formats.ts';
import { acceptedTable, advice, type RuleGroup, ruleGroups, verdict } from './outline.ts';

const DEFAULT_TOP = 5;
const WIDTH = 110;
const GUTTER = '  ';
const INDENT = '    ';
const COLOURS = { critical: 'red', warning: 'yellow', info: 'blue' } as const satisfies Record<Severity, string>;

type Paint = (style: Parameters<typeof styleText>[0], text: string) => string;

const unpainted: Paint = (_style, text) => text;

/** One table on its own, for a command that prints no report. */
export function renderTable(table: ReportTable): string {
  return `${tableLines(table, unpainted).join('\n')}\n`;
}

export function render(report: Report, { top = DEFAULT_TOP, colour }: RenderOptions = {}): string {
  const paint: Paint = colour ? styleText : unpainted;
  const tables = (all: readonly ReportTable[]): string[][] =>
    all.filter(({ rows }) => rows.length > 0).map((table) => tableLines(table, paint));
  const blocks = [
    [paint('bold', printable(report.title)), ...wrap(report.subtitle ?? '')],
    report.warnings.flatMap((warning) => wrap(`Warning: ${warning}`)),
    align(
      report.totals.map(({ label, value, unit }) => [label, formatCell(value, unit)]),
      [false, report.totals.every(({ value }) => typeof value !== 'string')],
    ),
    ...tables(report.tables),
    ...ruleGroups(report.findings, top).map((group) => groupLines(group, paint)),
    ...tables([acceptedTable(report)]),
    wrap(verdict(report)).map((line) => paint('bold', line)),
  ];
  const text = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return `${text.join('\n\n')}\n`;
}

function tableLines({ title, note = '', columns, rows }: ReportTable, paint: Paint): string[] {
  const cells = rows.map((row) => columns.map(({ key, unit }) => formatCell(row[key], unit)));
  const lines = align(
    [columns.map(({ label }) => label), ...cells],
    columns.map(({ unit }) => unit !== undefined),
  );
  return [paint('bold', printable(title)), ...wrap(note), paint('dim', lines[0] ?? ''), ...lines.slice(1)];
}

function groupLines({ rule, summary, shown, leftOut, consequence }: RuleGroup, paint: Paint): string[] {
  return [
    `${paint('bold', printable(rule))}: ${summary}`,
    ...wrap(consequence ?? ''),
    ...shown.flatMap((finding) => findingLines(finding, consequence === undefined, paint)),
    ...(leftOut > 0 ? ['', `${GUTTER}and ${formatCount(leftOut)} more: raise --top, or use --format html or csv`] : []),
  ];
}

function findingLines(finding: Finding, withConsequence: boolean, paint: Paint): string[] {
  const { severity, table = '', message, consequence, command } = finding;
  const label = paint(COLOURS[severity], severity.toUpperCase());
  return [
    '',
    `${GUTTER}${label} ${paint('bold', printable(table))}`.trimEnd(),
    ...wrap(message, INDENT),
    ...wrap(withConsequence ? consequence : '', INDENT),
    ...wrap(advice(finding), INDENT),
    // A command is never wrapped, so that it can be copied.
    ...(command && !advice(finding).includes(command) ? [INDENT + GUTTER + paint('cyan', printable(command))] : []),
  ];
}

function wrap(text: string, indent = ''): string[] {
  const line = new RegExp(`\\S.{0,${WIDTH - indent.length - 1}}(?= |$)|\\S+`, 'gu');
  return (printable(text).match(line) ?? []).map((words) => indent + words.trimEnd());
}

/** Lines of columns that line up on a terminal, where some characters are two cells wide. */
function align(rows: readonly (readonly string[])[], toTheRight: readonly boolean[]): string[] {
  const widths = toTheRight.map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(printable(row[column] ?? ''))), 0),
  );
  return rows.map((row) => {
    const padded = row.map(printable).map((text, column) => {
      const padding = ' '.repeat((widths[column] ?? 0) - widthOf(text));
      return toTheRight[column] ? padding + text : text + padding;
    });
    return (GUTTER + padded.join(GUTTER)).trimEnd();
  });
}

/** Measuring is slow, and nearly every cell is ASCII. */
function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
