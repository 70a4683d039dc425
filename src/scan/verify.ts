import type { ContentSummary } from '../hdfs/filesystem.ts';
import { OpsError } from '../model/errors.ts';
import { forEachConcurrently } from '../support/pool.ts';
import type { Directory } from './directory.ts';
import type { Explorer } from './explorer.ts';

/** The suspects that are looked at before the totals are compared again. Each later round takes this many times more. */
const FIRST_ROUND = 4;

interface Tally {
  files: number;
  bytes: number;
  directories: number;
  /** False when a part is unread or left out, so that no content summary can agree. */
  whole: boolean;
  /** The latest write that the recalled listings know of; undefined without any. */
  newestRecalled: number | undefined;
}

/**
 * A recalled listing misses appends and truncations, so the totals below `directory` are compared with one content
 * summary. While they disagree, its parts are checked in turn, the latest written first, as those are the likely ones.
 */
export async function verify(explorer: Explorer, directory: Directory): Promise<void> {
  const before = tallyOf(directory);
  if (before.newestRecalled === undefined) return;
  let summary = before.whole ? await summaryOf(explorer, directory) : undefined;
  if (agree(before, summary)) return;
  if (directory.recalled) return relist(explorer, [directory]);

  const suspects = suspectsIn(directory);
  for (let size = FIRST_ROUND; suspects.length > 0; size *= FIRST_ROUND) {
    const round = suspects.splice(0, summary ? size : suspects.length);
    const branches = round.filter(({ recalled }) => !recalled);
    await relist(
      explorer,
      round.filter(({ recalled }) => recalled),
    );
    await forEachConcurrently(branches, FIRST_ROUND, (branch) => verify(explorer, branch));
    const after = tallyOf(directory);
    if (suspects.length === 0 || agree(after, summary)) return;
    // A writer may have moved on since the last summary.
    summary = await summaryOf(explorer, directory);
    if (agree(after, summary)) return;
  }
}

function relist(explorer: Explorer, leaves: readonly Directory[]): Promise<void> {
  for (const leaf of leaves) {
    const stamp = leaf.listing?.stamp;
    leaf.sighting = stamp && { fileId: stamp.fileId, modificationTime: stamp.modified, childrenNum: stamp.files };
  }
  return explorer.explore(leaves);
}

async function summaryOf(explorer: Explorer, { path }: Directory): Promise<ContentSummary | undefined> {
  const summary = await explorer.attempt(() => explorer.filesystem.summary(path));
  return summary instanceof OpsError ? undefined : summary;
}

function agree({ files, bytes, directories, whole }: Tally, summary: ContentSummary | undefined): boolean {
  return whole && summary?.fileCount === files && summary.length === bytes && summary.directoryCount === directories;
}

function suspectsIn(directory: Directory): Directory[] {
  return directory
    .present()
    .map((child) => ({ child, newest: tallyOf(child).newestRecalled ?? -1 }))
    .filter(({ newest }) => newest >= 0)
    .sort((a, b) => b.newest - a.newest)
    .map(({ child }) => child);
}

function tallyOf(root: Directory): Tally {
  const tally: Tally = { files: 0, bytes: 0, directories: 0, whole: true, newestRecalled: undefined };
  const add = ({ state, files, bytes, partial, recalled, listing, children }: Directory): void => {
    if (state === 'unread' || partial) tally.whole = false;
    if (state !== 'read') return;
    tally.files += files;
    tally.bytes += bytes;
    tally.directories++;
    if (recalled) tally.newestRecalled = Math.max(tally.newestRecalled ?? 0, listing?.newest ?? 0);
    children?.forEach(add);
  };
  add(root);
  return tally;
}
