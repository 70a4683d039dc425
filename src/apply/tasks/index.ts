import type { PlanFolder } from '../../plan/folder.ts';
import type { Plan, Step } from '../../plan/plan.ts';
import { groupBy } from '../../support/collections.ts';
import { type History, stateOf } from '../history.ts';
import type { Task } from '../task.ts';
import { CompactTask } from './compact.ts';
import { ConfirmTask } from './confirm.ts';
import { CopyTask } from './copy.ts';
import { RecoverTask } from './recover.ts';
import { type Resolution, ResolveTask } from './resolve.ts';
import { SqlTask } from './sql.ts';
import { UndoTask } from './undo.ts';

export { purgeTasks } from './purge.ts';

/** Which partitions an undo or a resolution is for. */
export type Selector = (table: string, partition: string) => boolean;

/** A table that a run left half done is recovered before all else; any other, just before its first step. */
function withRecovery(history: History, steps: readonly { table: string; lock?: string; task: Task }[]): Task[] {
  const unsettled = history.unsettled();
  const tasks: Task[] = [...unsettled].map(([table, lock]) => new RecoverTask(table, lock, 'own'));
  const recovered = new Set(unsettled.keys());
  for (const { table, lock, task } of steps) {
    if (lock !== undefined && !recovered.has(table)) {
      recovered.add(table);
      tasks.push(new RecoverTask(table, lock, 'others'));
    }
    tasks.push(task);
  }
  return tasks;
}

function taskOf(folder: PlanFolder, step: Step): Task {
  switch (step.kind) {
    case 'sql':
      return new SqlTask(folder, step);
    case 'compact':
      return new CompactTask(folder, step);
    case 'copy':
      return new CopyTask(folder, step);
    case 'confirm':
      return new ConfirmTask(
        step,
        folder.plan.steps.filter((other) => other.kind === 'copy'),
      );
  }
}

export function applyTasks(folder: PlanFolder, history: History): Task[] {
  return withRecovery(
    history,
    folder.plan.steps.map((step) => ({ ...step, task: taskOf(folder, step) })),
  );
}

export function undoTasks(plan: Plan, history: History, selects: Selector): Task[] {
  const steps = plan.steps.flatMap((step) => {
    if (step.kind !== 'compact') return [];
    const partitions = step.outputs
      .flatMap(({ sources }) => sources.map(({ partition }) => partition))
      .filter((partition) => selects(step.table, partition));
    const isBegun = history.swapsOf(step.table).length > 0 || history.locks.has(step.table);
    return isBegun && partitions.length > 0 ? { ...step, task: new UndoTask(step, partitions) } : [];
  });
  return withRecovery(history, steps);
}

export function resolveTasks(history: History, resolution: Resolution, selects: Selector): Task[] {
  const conflicts = [...history.swaps.values()]
    .filter((record) => stateOf(record) === 'conflict')
    .map(({ swap }) => swap);
  const byPartition = groupBy(
    conflicts.filter(({ table, partition }) => selects(table, partition)),
    ({ location }) => location,
  );
  const steps = [...byPartition.values()].flatMap(([swap]) =>
    swap ? { ...swap, task: new ResolveTask(swap, resolution) } : [],
  );
  return withRecovery(history, steps);
}
