import { joinPath } from '../../model/location.ts';
import { sha256 } from '../../plan/folder.ts';
import type { CopyStep } from '../../plan/plan.ts';
import { firstChanged } from '../backup.ts';
import { placeOf, type Run } from '../run.ts';
import { type LiveSource, listSource } from '../sources.ts';

export type CopyOutput = CopyStep['outputs'][number];

/** An output's name in the journal. */
export function outputKey(step: CopyStep, { number }: CopyOutput): string {
  return `${step.id}_${number}`;
}

export function listSources(run: Run, output: CopyOutput): Promise<LiveSource[]> {
  return Promise.all(output.sources.map((source) => listSource(run, source)));
}

export function digestOf(sources: readonly LiveSource[]): string {
  return sha256(sources.map(({ listing }) => listing.digest).join());
}

/** Whether the new table's directory holds, untouched, the copy of these sources as they are now. */
export async function isPlaced(
  run: Run,
  step: CopyStep,
  output: CopyOutput,
  sources: readonly LiveSource[],
): Promise<boolean> {
  const placement = run.journal.history.placements.get(outputKey(step, output));
  if (placement?.digest !== digestOf(sources)) return false;
  const { filesystem, path } = placeOf(run, step.root);
  const children = await filesystem.list(joinPath(path, output.directory));
  return children !== undefined && firstChanged(placement.files, children) === undefined;
}
