import { exampleOf } from '../sql-shape.ts';
import { isScan, labelOf, type Operator, type Phases, type Query } from './query.ts';
import { readScan, type ScanReading } from './scan.ts';

/** A query as `--json` gives it. It is all that a report keeps of one, so a whole profile log fits in memory. */
export interface QueryRecord {
  readonly id: string;
  readonly file: string;
  readonly truncated: boolean;
  readonly statement: string | null;
  readonly user: string | null;
  readonly type: string | null;
  readonly state: string | null;
  readonly impalaVersion: string | null;
  readonly durationMs: number | null;
  readonly phasesMs: Omit<Phases, 'total'> | null;
  readonly operators: readonly OperatorRecord[];
  readonly scans: readonly ScanRecord[];
}

export type OperatorRecord = {
  readonly operator: string;
  readonly table: string | null;
} & Readonly<Record<'hosts' | 'meanMs' | 'maxMs' | 'rows' | 'estimatedRows' | 'peakBytes', number | null>>;

/** Without counters, as in a plan, there is no reading, and the two figures that every scan has may be null. */
export type ScanRecord = Partial<Omit<ScanReading, 'bytesRead' | 'rowsReturned'>> & {
  readonly operator: string;
  readonly table: string | null;
} & Readonly<
    Record<
      'instances' | 'partitionsRead' | 'partitions' | 'files' | 'fileBytes' | 'bytesRead' | 'rowsReturned',
      number | null
    >
  >;

export function recordOf({ id, file, truncated, summary, operators }: Query, showLiterals: boolean): QueryRecord {
  const { total = null, ...phasesMs } = summary.phases ?? {};
  return {
    id,
    file,
    truncated,
    statement: summary.sql === undefined ? null : exampleOf(summary.sql, showLiterals),
    user: summary.user ?? null,
    type: summary.type ?? null,
    state: summary.state ?? null,
    impalaVersion: summary.version ?? null,
    durationMs: total,
    phasesMs: total === null ? null : (phasesMs as Omit<Phases, 'total'>),
    operators: operators.map(operatorRecord),
    scans: operators.filter(isScan).map(scanRecord),
  };
}

function operatorRecord(operator: Operator): OperatorRecord {
  const { table = null, hosts = null, meanMs = null, maxMs = null } = operator;
  const { rows = null, estimatedRows = null, peakBytes = null } = operator;
  return { operator: labelOf(operator), table, hosts, meanMs, maxMs, rows, estimatedRows, peakBytes };
}

function scanRecord(scan: Operator): ScanRecord {
  return {
    operator: labelOf(scan),
    table: scan.table ?? null,
    instances: scan.instances ?? null,
    partitionsRead: scan.partitions?.read ?? null,
    partitions: scan.partitions?.total ?? null,
    files: scan.files ?? null,
    fileBytes: scan.fileBytes ?? null,
    bytesRead: null,
    rowsReturned: scan.rows ?? null,
    ...readScan(scan),
  };
}
