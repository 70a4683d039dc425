import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../model/errors.ts';
import { readPlan } from '../plan/folder.ts';
import type { Plan } from '../plan/plan.ts';
import { sum } from '../support/collections.ts';
import { renderTemplate } from '../support/templates.ts';
import { type History, keptBy, type SwapRecord, stateOf } from './history.ts';
import { dataOf, type FileMark, type JournalHeader, type Left } from './records.ts';
import { outputKey } from './tasks/placements.ts';

interface Figures {
  readonly targets: number;
  readonly filesBefore?: number;
  readonly filesAfter?: number;
  readonly bytesBefore?: number;
  readonly bytesAfter?: number;
}

/** The content of result.json: the forecast against what has happened so far. */
export interface Result {
  readonly version: 1;
  readonly plan: string;
  readonly kind: Plan['kind'];
  readonly updatedAt: number;
  readonly forecast: Figures;
  readonly actual: Figures;
  readonly undone: number;
  readonly backups: { readonly directories: number; readonly files: number; readonly bytes: number };
  /** Files, directories and blocks that purges have deleted, less those of the files that replaced them. */
  readonly namenodeObjectsFreed: number;
  /** The longest that a directory was absent, in milliseconds. */
  readonly longestAbsence: number | null;
  readonly left: readonly Left[];
}

function bytesOf(marks: readonly FileMark[]): number {
  return sum(marks, ([, , length]) => length);
}

function actualOf(plan: Plan, history: History, compactions: readonly SwapRecord[]): Figures {
  const before = compactions.flatMap(({ swap }) => dataOf(swap.outgoing));
  const after = compactions.flatMap(({ swap }) => swap.incoming);
  const placed = [...history.placements.values()].flatMap(({ files }) => files);
  const copied = plan.steps.flatMap((step) =>
    step.kind === 'copy' ? step.outputs.filter((output) => history.placements.has(outputKey(step, output))) : [],
  );
  const names = new Set(copied.flatMap(({ sources }) => sources.map(({ partition }) => partition)));
  const sources = plan.targets.filter(({ partition }) => names.has(partition));
  const rewrites = plan.steps.some(({ kind }) => kind !== 'sql');
  if (!rewrites) {
    return {
      targets: sum(plan.steps, (step) =>
        step.kind === 'sql' && history.stepsRun.has(step.id) ? step.partitions.length || 1 : 0,
      ),
    };
  }
  return {
    targets: compactions.length + sources.length,
    filesBefore: before.length + sum(sources, ({ files = 0 }) => files),
    filesAfter: after.length + placed.length,
    bytesBefore: bytesOf(before) + sum(sources, ({ bytes = 0 }) => bytes),
    bytesAfter: bytesOf(after) + bytesOf(placed),
  };
}

function objectsFreed({ ending, purged }: SwapRecord): number {
  return purged && ending?.state === 'swapped' ? ending.kept.objects - ending.objectsAdded : 0;
}

function resultOf(plan: Plan, history: History): Result {
  const records = [...history.swaps.values()];
  const compactions = records.filter((record) => record.swap.purpose === 'compact' && stateOf(record) === 'swapped');
  const kept = records.flatMap((record) => keptBy(record) ?? []);
  const absences = records.flatMap(({ ending }) => (ending?.state === 'swapped' ? (ending.absentMs ?? []) : []));
  const actual = actualOf(plan, history, compactions);
  const bytes = sum(plan.targets, (target) => target.bytes ?? 0);
  const sizes = {
    filesBefore: sum(plan.targets, ({ files = 0 }) => files),
    filesAfter: plan.forecast?.files ?? sum(plan.targets, ({ filesAfter = 0 }) => filesAfter),
    bytesBefore: bytes,
    bytesAfter: bytes,
  };
  return {
    version: 1,
    plan: plan.id,
    kind: plan.kind,
    updatedAt: Date.now(),
    forecast: { targets: plan.targets.length, ...(actual.filesBefore !== undefined && sizes) },
    actual,
    undone: records.filter((record) => record.swap.purpose === 'undo' && stateOf(record) === 'swapped').length,
    backups: { directories: kept.length, files: sum(kept, ({ files }) => files), bytes: sum(kept, (one) => one.bytes) },
    namenodeObjectsFreed: sum(compactions, objectsFreed),
    longestAbsence: absences.length > 0 ? absences.reduce((a, b) => Math.max(a, b)) : null,
    left: history.left,
  };
}

/** The journal is the record. So a folder that has gone, or cannot be written, does not fail the run. */
export async function writeResult(
  { dir, plan: id }: JournalHeader,
  history: History,
  warn: (line: string) => void,
): Promise<void> {
  try {
    const plan = await readPlan(dir);
    if (plan.id !== id) return;
    const result = resultOf(plan, history);
    await writeFileAtomic(join(dir, 'result.json'), `${JSON.stringify(result, null, 2)}\n`);
    await writeFileAtomic(join(dir, 'result.md'), renderTemplate('plan/result.md', result));
  } catch (error) {
    warn(`The result file in ${dir} was not updated: ${messageOf(error)}`);
  }
}
