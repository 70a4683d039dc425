import type { Filesystem } from '../hdfs/filesystem.ts';
import type { FileStatus } from '../model/listing.ts';
import { joinPath } from '../model/location.ts';
import type { Swap } from './records.ts';
import { targetFailure } from './run.ts';

/** `_SUCCESS` and its like: nothing depends on which copy of it is kept. */
function isMarker({ type, pathSuffix, length }: FileStatus): boolean {
  return type === 'FILE' && length === 0 && pathSuffix.startsWith('_');
}

/** Named as Hive names a second file, and with the extension that tells a text file's codec. */
function freeName(name: string, taken: ReadonlySet<string>): string {
  let free = name;
  for (let copy = 1; taken.has(free); copy++) free = name.replace(/^(\.?[^.]*)/, `$1_copy_${copy}`);
  return free;
}

/**
 * Moves to the live directory whatever the backup holds besides the files that were replaced: markers, and files that
 * arrived late. It is `overtaken` when the live data was overwritten meanwhile, which should perhaps have removed them.
 */
export async function moveArrivals(
  filesystem: Filesystem,
  swap: Swap,
  live: string,
  listings: { readonly old: readonly FileStatus[]; readonly current: readonly FileStatus[] },
): Promise<'moved' | 'failed' | 'overtaken'> {
  const replaced = new Set(swap.outgoing.map(([name]) => name));
  const arrivals = listings.old.filter(({ pathSuffix }) => !replaced.has(pathSuffix));
  const late = new Set(arrivals.filter((status) => !isMarker(status)).map(({ fileId }) => fileId));
  const isOverwritten = (children: readonly FileStatus[]): boolean => {
    const present = new Set(children.map(({ fileId }) => fileId));
    return swap.incoming.some(([, id]) => !present.has(id));
  };
  if (late.size > 0 && isOverwritten(listings.current)) return 'overtaken';

  const taken = new Set(listings.current.map(({ pathSuffix }) => pathSuffix));
  for (const status of arrivals) {
    if (isMarker(status) && taken.has(status.pathSuffix)) continue;
    const name = freeName(status.pathSuffix, taken);
    taken.add(name);
    try {
      await filesystem.rename(joinPath(swap.backup, status.pathSuffix), joinPath(live, name));
    } catch (error) {
      targetFailure(error);
      return 'failed';
    }
  }
  const after = late.size > 0 ? ((await filesystem.list(live)) ?? []) : [];
  return after.some(({ fileId }) => late.has(fileId)) && isOverwritten(after) ? 'overtaken' : 'moved';
}
