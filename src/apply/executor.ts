import { OpsError } from '../model/errors.ts';
import { type Engine, partitionLabel } from '../model/table.ts';
import { HaltError, type Run, targetFailure } from './run.ts';
import type { Outcome, State, Task } from './task.ts';

/** So many in a row point to the cluster or the client, not to the targets. */
const MAX_FAILURES = 3;
const COMPLETE: readonly State[] = ['done', 'already', 'waiting'];

export interface Execution {
  readonly outcomes: readonly Outcome[];
  /** The clients that the work needs. */
  readonly engines: ReadonlySet<Engine>;
  /** What ended the run early. */
  readonly error?: OpsError;
}

/** Observes each task in turn and, unless it is a dry run, runs it. It knows no kind of plan, and no kind of step. */
export async function executeTasks(
  run: Run,
  tasks: readonly Task[],
  limit = Number.POSITIVE_INFINITY,
): Promise<Execution> {
  const results = new Map<Task, Map<string, Outcome>>(tasks.map((task) => [task, new Map()]));
  const incomplete = new Set<string>();
  const started = new Set<string | undefined>();
  const engines = new Set<Engine>();
  let left = limit;
  let failures = 0;
  let error: OpsError | undefined;

  async function perform(task: Task, outcomes: Map<string, Outcome>): Promise<void> {
    const keep = (outcome: Outcome): unknown => outcomes.set(partitionLabel(outcome.table, outcome.partition), outcome);
    const report = (outcome: Outcome): void => {
      keep(outcome);
      run.note(`${partitionLabel(outcome.table, outcome.partition)}: ${outcome.state}: ${outcome.detail}`);
      if (outcome.state === 'done') failures = 0;
    };
    const countFailure = (reason: string): void => {
      if (++failures >= MAX_FAILURES)
        throw new HaltError(`Stopped after ${failures} failures in a row. The last: ${reason}`);
    };
    if (task.after !== undefined && incomplete.has(task.after)) {
      for (const target of task.targets)
        keep({ ...target, state: 'skipped', detail: `step ${task.after} must be complete first` });
      return;
    }
    try {
      const observation = await task.observe(run, task.recovers ? Number.POSITIVE_INFINITY : left);
      observation.outcomes.forEach(keep);
      const todo = observation.outcomes.filter(({ state }) => state === 'todo').length;
      if (!task.recovers) left -= todo;
      if (todo > 0) started.add(task.id);
      for (const engine of observation.engines ?? []) engines.add(engine);
      if (run.isDryRun) return;
      for (const engine of engines) run.requireClient(engine);
      await observation.run((outcome) => {
        report(outcome);
        if (outcome.state === 'failed') countFailure(outcome.detail);
      });
    } catch (cause) {
      if (run.stop.aborted && cause === run.stop.reason) return;
      const detail = targetFailure(cause);
      // The tables' later tasks rely on recovery.
      if (task.recovers) throw cause;
      const open = [...outcomes.values()].filter(({ state }) => state === 'todo');
      for (const target of outcomes.size > 0 ? open : task.targets) report({ ...target, state: 'failed', detail });
      if (!run.isDryRun) countFailure(detail);
    }
  }

  for (const [task, outcomes] of results) {
    const isBound = task.together === true && started.has(task.after);
    const goesOn = !error && (isBound || (!run.stop.aborted && (left > 0 || task.recovers === 'own')));
    if (goesOn) {
      await perform(task, outcomes).catch((cause: unknown) => {
        if (!(cause instanceof OpsError)) throw cause;
        error = cause;
      });
    }
    for (const target of task.targets) {
      const label = partitionLabel(target.table, target.partition);
      if (!outcomes.has(label)) outcomes.set(label, { ...target, state: 'todo', detail: 'not reached' });
    }
    const isComplete = ({ state }: Outcome): boolean => COMPLETE.includes(state) || (state === 'todo' && run.isDryRun);
    if (![...outcomes.values()].every(isComplete)) incomplete.add(task.id);
  }
  return { outcomes: [...results.values()].flatMap((outcomes) => [...outcomes.values()]), engines, error };
}
