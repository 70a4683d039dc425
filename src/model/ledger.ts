import type { ReadListing } from './listing.ts';
import type { Engine } from './table.ts';

/** What a statement tells Impala or computes, once it has run. */
export type Settlement =
  /** A REFRESH of these partitions. */
  | { readonly kind: 'refreshed-partitions'; readonly partitions: readonly string[] }
  /** A REFRESH of the table. It does not cover an altered partition. */
  | { readonly kind: 'refreshed-table' }
  /** An INVALIDATE METADATA of the table, which covers everything. */
  | { readonly kind: 'invalidated' }
  /** Statistics of these partitions; of all of them without the list. */
  | { readonly kind: 'analysed'; readonly partitions?: readonly string[] };

/** Something that `apply` or `undo` did or learned, which later scans and plans must take into account. */
export type LedgerEntry = {
  /** The qualified name. */
  readonly table: string;
  /** When the work began: only changes seen before then are settled by it. */
  readonly at: number;
} & (
  | Settlement
  /** The files of digest `from` gave way to `to`, with the same rows. That is no change. */
  | { readonly kind: 'swapped'; readonly partition: string; readonly from: string; readonly to: ReadListing }
  /** This engine cannot rewrite the files of this digest. */
  | {
      readonly kind: 'refused';
      readonly partition: string;
      readonly digest: string;
      readonly engine: Engine;
      readonly reason: string;
      readonly mayRetry?: boolean;
    }
);
