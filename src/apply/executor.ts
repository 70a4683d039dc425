import { OpsError } from '../model/errors.ts';
import { type Engine, partitionLabel } from '../model/table.ts';
import { HaltError, type Run, targetFailure } from './run.ts';
import type { Outcome, State, Task } from './task.ts';

/** So many in a row point to the cluster or the client, not to the targets. */
const MAX_FAILURES = 3;
const COMPLETE: readonly State[] = ['done', 'already', 'waiting', 'recovery'];

export interface Execution {
  readonly outcomes: readonly Outcome[];
  /** The clients that the work needs. */
  readonly engines: ReadonlySet<Engine>;
  /** What ended the run early. */
  readonly error?: OpsError;
}

function labelOf({ table, partition }: Pick<Outcome, 'table' | 'partition'>): string {
  return partitionLabel(table, partition);
}

/** Observes each task in turn and, unless it is a dry run, runs it. It knows no kind of plan, and no kind of step. */
export async function executeTasks(
  run: Run,
  tasks: readonly Task[],
  limit = Number.POSITIVE_INFINITY,
): Promise<Execution> {
  const executor = new Executor(run, limit);
  const outcomes: Outcome[] = [];
  const conflicts = new Set<string>();
  for (const task of tasks) {
    for (const outcome of await executor.take(task)) {
      // Recovery reports a conflict, and the partition's own task then finds it too.
      if (!conflicts.has(labelOf(outcome))) outcomes.push(outcome);
      if (outcome.state === 'conflict') conflicts.add(labelOf(outcome));
    }
  }
  return { outcomes, engines: executor.engines, error: executor.error };
}

class Executor {
  readonly engines = new Set<Engine>();
  error: OpsError | undefined;
  private readonly incomplete = new Set<string | undefined>();
  private readonly started = new Set<string | undefined>();
  /** Why nothing may be done on a table: what earlier runs left there is not known to be settled. */
  private readonly unrecovered = new Map<string, string>();
  /** Their failing again says nothing about this run, and must not keep it from the targets after them. */
  private readonly failedBefore: ReadonlySet<string>;
  private failures = 0;

  constructor(
    private readonly run: Run,
    private left: number,
  ) {
    this.failedBefore = new Set(run.journal.history.left.map(labelOf));
  }

  async take(task: Task): Promise<Outcome[]> {
    const outcomes = new Map<string, Outcome>();
    const open = task.open(this.run.journal.history);
    const obstacle = this.incomplete.has(task.after)
      ? `step ${task.after} must be complete first`
      : this.unrecovered.get(task.table);
    const isReached = this.reaches(task);
    if (isReached && obstacle === undefined) {
      await this.perform(task, outcomes).catch((cause: unknown) => {
        if (!(cause instanceof OpsError)) throw cause;
        this.error = cause;
      });
    }
    const rest =
      isReached && obstacle
        ? { state: 'skipped' as const, detail: obstacle }
        : { state: 'todo' as const, detail: 'not reached' };
    const unseen = open
      .map((partition) => ({ table: task.table, partition, ...rest }))
      .filter((outcome) => !outcomes.has(labelOf(outcome)));
    const all = [...outcomes.values(), ...unseen];
    const isComplete = ({ state }: Outcome): boolean =>
      COMPLETE.includes(state) || (state === 'todo' && this.run.isDryRun);
    if (!isReached || obstacle !== undefined || !all.every(isComplete)) this.incomplete.add(task.id);
    return all;
  }

  private reaches(task: Task): boolean {
    if (this.error) return false;
    if (task.together && this.started.has(task.after)) return true;
    return !this.run.stop.aborted && (this.left > 0 || task.recovers === 'own');
  }

  private async perform(task: Task, outcomes: Map<string, Outcome>): Promise<void> {
    const { run } = this;
    const report = (outcome: Outcome): void => {
      outcomes.set(labelOf(outcome), outcome);
      run.note(`${labelOf(outcome)}: ${outcome.state}: ${outcome.detail}`);
    };
    try {
      const observation = await task.observe(run, this.left);
      for (const outcome of observation.outcomes) outcomes.set(labelOf(outcome), outcome);
      const todo = observation.outcomes.filter(({ state }) => state === 'todo').length;
      this.left -= todo;
      if (todo > 0) this.started.add(task.id);
      for (const engine of observation.engines ?? []) this.engines.add(engine);
      if (run.isDryRun) return;
      for (const engine of this.engines) run.requireClient(engine);
      await observation.run((outcome) => {
        report(outcome);
        this.count(outcome);
      });
    } catch (cause) {
      if (run.stop.aborted && cause === run.stop.reason) return;
      const detail = targetFailure(cause);
      if (task.recovers) this.unrecovered.set(task.table, detail);
      const todo = [...outcomes.values()].filter(({ state }) => state === 'todo').map(({ partition }) => partition);
      const open = outcomes.size > 0 ? todo : task.open(run.journal.history);
      // With nothing open, the failure must still show.
      const failed = (open.length > 0 ? open : ['']).map(
        (partition): Outcome => ({ table: task.table, partition, state: 'failed', detail }),
      );
      failed.forEach(report);
      if (failed[0] && !run.isDryRun) this.count(failed[0]);
    }
  }

  private count(outcome: Outcome): void {
    if (outcome.state === 'done') this.failures = 0;
    if (outcome.state !== 'failed' || this.failedBefore.has(labelOf(outcome)) || ++this.failures < MAX_FAILURES) return;
    throw new HaltError(`Stopped after ${this.failures} failures in a row. The last: ${outcome.detail}`);
  }
}
