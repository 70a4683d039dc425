import type { Settlement } from '../model/ledger.ts';
import type { Engine } from '../model/table.ts';

export const PLAN_VERSION = 1;

export type PlanKind = 'compact' | 'refresh' | 'stats' | 'repartition' | 'convert';

/** A partition, or a whole table when `partition` is empty. Planners add what their reviews show. */
export interface Target {
  readonly table: string;
  readonly partition: string;
}

export interface Skip extends Target {
  readonly reason: string;
}

/** Runs one script as it stands. */
export interface SqlStep {
  readonly kind: 'sql';
  /** The number that its script's name starts with. */
  readonly id: string;
  readonly table: string;
  /** The partitions of `table` in `targets` that it serves. */
  readonly partitions: readonly string[];
  readonly engine: Engine;
  readonly script: string;
  /** The id of a step that must have succeeded first. */
  readonly after?: string;
  /** What a successful run has settled. */
  readonly settles: readonly Settlement[];
}

export type Step = SqlStep;

/** What tells one cluster from another. */
export interface ClusterIdentity {
  /** The metastore's host, port and database, without credentials. */
  readonly metastore: string;
  /** The default filesystem's URI. */
  readonly filesystem: string;
}

/** The content of plan.json. */
export interface Plan {
  readonly version: typeof PLAN_VERSION;
  /** A digest of everything else here, so that an edited plan is noticed. */
  readonly id: string;
  readonly kind: PlanKind;
  readonly createdAt: number;
  readonly cluster: ClusterIdentity;
  /** When the inventory behind it was scanned. */
  readonly scannedAt: number;
  readonly steps: readonly Step[];
  readonly targets: readonly Target[];
  readonly skipped: readonly Skip[];
  /** The SHA-256 of each script, by file name. */
  readonly scripts: Readonly<Record<string, string>>;
}

/** What a planner returns. */
export interface Draft extends Pick<Plan, 'kind' | 'steps' | 'targets' | 'skipped'> {
  /** The text of each script, by file name, in running order. */
  readonly scripts: ReadonlyMap<string, string>;
  /** One line for the terminal. */
  readonly summary: string;
  /** Markdown: the part of review.md between the common heading and the common table of skips. */
  readonly review: string;
}

/** `0001`: the id of the step at this index, and the start of its scripts' names. */
export function stepId(index: number): string {
  return String(index + 1).padStart(4, '0');
}

/** A script's file name. Table names come from the cluster, so only plain characters are kept. */
export function scriptName(id: string, table: string, purpose: string): string {
  return `${id}-${table.replace(/[^\w.]/g, '_').slice(0, 120)}-${purpose}.sql`;
}
