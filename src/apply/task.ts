import type { Engine } from '../model/table.ts';
import type { Target } from '../plan/plan.ts';
import type { History } from './history.ts';
import type { Run } from './run.ts';

export type State =
  /** Still to do. */
  | 'todo'
  /** Done by this run. */
  | 'done'
  /** Done by an earlier one. */
  | 'already'
  /** Rightly left for now, such as a backup within its retention period. */
  | 'waiting'
  /** No target: what an earlier run left, which is cleared up first. */
  | 'recovery'
  | 'skipped'
  /** Skipped, after work on it went wrong. */
  | 'failed'
  | 'conflict';

export interface Outcome extends Pick<Target, 'table' | 'partition'> {
  readonly state: State;
  /** What would be done, what was, or why not. */
  readonly detail: string;
}

/** Takes a target's latest outcome. It throws when failures have become too many. */
export type Reporter = (outcome: Outcome) => void;

export interface Observation {
  readonly outcomes: readonly Outcome[];
  /** The clients that `run` needs. */
  readonly engines?: readonly Engine[];
  /** Does what is `todo`. */
  run(report: Reporter): Promise<void>;
}

/** A step of a plan, an undo or a purge. A dry run only observes. */
export interface Task {
  readonly id: string;
  readonly table: string;
  /** The task that must be complete first. */
  readonly after?: string;
  /** Once the task before it has run, neither `--limit` nor a stop may hold this one back. */
  readonly together?: boolean;
  /** Clearing up after earlier runs, which does not count towards `--limit`. That after this plan's `own` always runs. */
  readonly recovers?: 'own' | 'others';
  /** The partitions that the journal does not show as done. They are still to do if the run ends first. */
  open(history: History): readonly string[];
  /** Changes nothing. It finds at most `limit` targets to do, and says nothing of those after them. */
  observe(run: Run, limit: number): Promise<Observation>;
}

/** An observation with nothing to run. */
export function settled(...outcomes: readonly Outcome[]): Observation {
  return { outcomes, run: async () => {} };
}
