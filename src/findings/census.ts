import { bytesOf, type Listing, smallFilesOf } from '../model/listing.ts';
import type { Partition, Table } from '../model/table.ts';
import type { TableFilter } from '../support/table-pattern.ts';
import { GB, KB, MB } from '../support/units.ts';

/** The upper bound of each step of the file-size histogram. One more step holds the rest. */
export const SIZE_STEPS = [16 * KB, 256 * KB, MB, 8 * MB, 32 * MB, 128 * MB, 256 * MB, GB] as const;

/** A table on its own. */
export interface Census {
  readonly smallFiles: number;
  /** Locations that hold data, and those of them that hold less than one small file. */
  readonly filled: number;
  readonly tiny: number;
  /** Locations in each state. */
  readonly states: Readonly<Record<Listing['state'], number>>;
}

/** What a table adds to the cluster's figures, in which a file under two locations counts once. */
export interface Share {
  readonly files: number;
  readonly smallFiles: number;
  readonly bytes: number;
  /** Files in each of `SIZE_STEPS`. */
  readonly histogram: readonly number[];
}

export function takeCensus(table: Table, smallFile: number): Census {
  const states = { read: 0, missing: 0, unread: 0, 'out-of-scope': 0 };
  const census = { smallFiles: 0, filled: 0, tiny: 0, states };
  for (const { listing } of table.partitions) {
    states[listing.state]++;
    if (listing.state !== 'read') continue;
    census.smallFiles += smallFilesOf(listing, smallFile);
    const bytes = bytesOf(listing);
    if (bytes > 0) census.filled++;
    if (bytes > 0 && bytes < smallFile) census.tiny++;
  }
  return census;
}

export function shareOf(table: Table, smallFile: number, selected: TableFilter): Share {
  const share = { files: 0, smallFiles: 0, bytes: 0, histogram: new Array<number>(SIZE_STEPS.length + 1).fill(0) };
  for (const partition of table.partitions) {
    const { listing } = partition;
    if (listing.state !== 'read' || isCountedElsewhere(partition, selected)) continue;
    share.files += listing.lengths.length;
    share.smallFiles += smallFilesOf(listing, smallFile);
    share.bytes += bytesOf(listing);
    for (const length of listing.lengths) {
      const step = stepOf(length);
      share.histogram[step] = (share.histogram[step] ?? 0) + 1;
    }
  }
  return share;
}

/** A report that leaves out the other table must count the files here. */
function isCountedElsewhere({ duplicate, sharedWith = '' }: Partition, selected: TableFilter): boolean {
  return duplicate === true && selected(sharedWith.replace(/\/.*/s, ''));
}

function stepOf(length: number): number {
  let step = 0;
  while (step < SIZE_STEPS.length && length >= (SIZE_STEPS[step] ?? 0)) step++;
  return step;
}
