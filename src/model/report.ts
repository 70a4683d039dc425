export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export type Cell = string | number | boolean | null;

/** How people are shown a number. JSON and CSV keep it raw. Durations are in milliseconds. */
export type Unit = 'count' | 'bytes' | 'duration' | 'percent' | 'bytes/s' | 'rows/s';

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

/** What `report`, `profile`, `audit` and `roles check` return. Renderers know no rule id. */
export interface Report {
  readonly title: string;
  /** False when something could not be read; `warnings` says what. */
  readonly complete: boolean;
  readonly warnings: readonly string[];
  readonly totals: readonly Figure[];
  readonly tables: readonly ReportTable[];
  /** The worst first. */
  readonly findings: readonly Finding[];
  /** More fields for the top level of the JSON form. */
  readonly details?: Readonly<Record<string, unknown>>;
}
