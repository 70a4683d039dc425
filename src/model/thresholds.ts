/** The limits that one table is held to. */
export interface Thresholds {
  /** A file below this many bytes is small. */
  readonly smallFile: number;
  /** The bytes that a rewrite aims to put in each file. */
  readonly targetSize: number;
  /** The small files that make a partition worth compacting. */
  readonly minFiles: number;
  readonly partitionsWarning: number;
  readonly partitionsCritical: number;
  /** Impala's `--inc_stats_size_limit_bytes`. */
  readonly incrementalStatsLimit: number;
}

export type ThresholdsFor = (table: string) => Thresholds;
