import { formatBytes, MB } from '../../../support/units.ts';
import type { Layouts } from '../../layouts.ts';
import { withPlan } from '../../remedies.ts';
import { counterOf, labelOf, type Operator } from '../query.ts';
import { at, inTime, type Rule, scansOf } from './rule.ts';

const MUCH_TEXT = 256 * MB;

/** The share of the scan that is text: by its ranges if it ran, or else by the plan or the inventory. */
function textShare(scan: Operator, layouts: Layouts): number {
  const ranges = { text: 0, all: 0 };
  for (const formats of scan.measured?.info.get('File Formats') ?? []) {
    for (const [, format, count] of formats.matchAll(/\b([A-Z_]{1,20})\/[^\s:]{1,40}:(\d+)/g)) {
      ranges.all += Number(count);
      if (format === 'TEXT' || format === 'JSON') ranges.text += Number(count);
    }
  }
  if (ranges.all > 0) return ranges.text / ranges.all;
  const planned = scan.notes.find((note) => note.startsWith('file formats:'));
  return Number(planned ? planned.endsWith('[TEXT]') : layouts.of(scan.table)?.format === 'text');
}

function textBytes(scan: Operator, layouts: Layouts): number {
  return Math.round(textShare(scan, layouts) * (scan.measured ? counterOf(scan, 'BytesRead') : (scan.fileBytes ?? 0)));
}

export function readsMuchText(scan: Operator, layouts: Layouts): boolean {
  return textBytes(scan, layouts) >= MUCH_TEXT;
}

export const textFormat: Rule = (query, layouts) =>
  scansOf(query)
    .filter((scan) => readsMuchText(scan, layouts))
    .map((scan) => ({
      rule: 'text-format',
      ...at(scan, { textBytes: textBytes(scan, layouts) }),
      costMs: scan.maxMs && scan.maxMs * textShare(scan, layouts),
      message: `${labelOf(scan)} reads ${formatBytes(textBytes(scan, layouts))} of text${inTime(scan)}.`,
      consequence: 'Every column of every row is read and parsed, however few the query needs.',
      ...withPlan('Convert the table to Parquet', 'convert', scan.table),
    }));
