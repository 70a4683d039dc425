export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Higher is worse. */
export function severityRank(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export type Cell = string | number | boolean | null;

/** How people are shown a number. JSON and CSV keep it raw. Durations are in milliseconds. */
export type Unit = 'count' | 'bytes' | 'duration';

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  /** `db.name`, where one applies. */
  readonly table?: string;
  /** What was found, with its figures. */
  readonly message: string;
  /** What it costs if nothing is done. */
  readonly consequence: string;
  /** What to do, in words. It includes `command`. */
  readonly remedy: string;
  /** The exact shell command or statement, for copying. */
  readonly command?: string;
  readonly evidence: Readonly<Record<string, Cell | readonly Cell[]>>;
}

/** A finding that the config accepts. It is listed apart, and never changes the exit code. */
export interface AcceptedFinding extends Finding {
  readonly reason: string;
  /** The last day on which it is accepted, as `2027-03-31`. */
  readonly until: string;
}

export interface Figure {
  /** Its name in JSON. */
  readonly key: string;
  readonly label: string;
  readonly value: Cell;
  readonly unit?: Unit;
}

export interface ReportColumn {
  readonly key: string;
  readonly label: string;
  readonly unit?: Unit;
}

export interface ReportTable {
  /** Its name in JSON. */
  readonly key: string;
  readonly title: string;
  readonly note?: string;
  readonly columns: readonly ReportColumn[];
  readonly rows: readonly Readonly<Record<string, Cell>>[];
}

/** One series of numbers, for the formats that can draw. */
export interface Chart {
  readonly title: string;
  readonly note?: string;
  /** `columns` stand on named steps, `bars` lie beside long names, and a `timeline` has times for labels. */
  readonly kind: 'columns' | 'bars' | 'timeline';
  /** What the values are, such as "Files". */
  readonly measure: string;
  readonly unit: Unit;
  readonly points: readonly { readonly label: string | number; readonly value: number; readonly severity?: Severity }[];
  /** Drawn as lines across the values. */
  readonly limits?: readonly { readonly label: string; readonly value: number; readonly severity: Severity }[];
}

/** A gauge, for monitoring. Whoever builds it bounds the number of samples. */
export interface Metric {
  /** Without the product's prefix. */
  readonly name: string;
  readonly help: string;
  readonly samples: readonly { readonly labels?: Readonly<Record<string, string>>; readonly value: number }[];
}

/** What `report`, `profile`, `audit` and `roles check` return. Renderers know no rule id. */
export interface Report {
  readonly title: string;
  /** What was looked at, and when. */
  readonly subtitle?: string;
  /** True when the one table is the whole answer and nothing was judged: CSV then holds its rows, not findings. */
  readonly listing?: boolean;
  /** False when something could not be read; `warnings` says what. */
  readonly complete: boolean;
  readonly warnings: readonly string[];
  readonly totals: readonly Figure[];
  readonly tables: readonly ReportTable[];
  /** The worst first. */
  readonly findings: readonly Finding[];
  readonly accepted?: readonly AcceptedFinding[];
  readonly charts?: readonly Chart[];
  readonly metrics?: readonly Metric[];
  /** More fields for the top level of the JSON form. */
  readonly details?: Readonly<Record<string, unknown>>;
}
