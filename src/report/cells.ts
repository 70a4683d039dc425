import { type Cell, type Finding, SEVERITIES, type Unit } from '../model/report.ts';
import { formatBytes, formatCount, formatDuration, plural } from '../support/units.ts';

const NUMBER_FORMATS: Readonly<Record<Unit, (value: number) => string>> = {
  count: formatCount,
  bytes: formatBytes,
  duration: formatDuration,
};

/** A value as people read it. It is not escaped yet. */
export function formatCell(value: Cell | undefined, unit?: Unit): string {
  if (value === null || value === undefined) return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return typeof value === 'number' && unit ? NUMBER_FORMATS[unit](value) : String(value);
}

/** `3 findings (1 critical, 2 warning)`. */
export function tally(findings: readonly Finding[]): string {
  const parts = SEVERITIES.toReversed().flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${formatCount(count)} ${severity}`] : [];
  });
  return parts.length > 0 ? `${plural(findings.length, 'finding')} (${parts.join(', ')})` : 'No findings';
}
