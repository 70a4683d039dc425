import type { Rule } from '../rule.ts';
import { abandonedFiles } from './abandoned-files.ts';
import { catalogSize } from './catalog-size.ts';
import { foreignLocation } from './foreign-location.ts';
import { incrementalStatsLimit } from './incremental-stats-limit.ts';
import { missingLocation } from './missing-location.ts';
import { missingStats } from './missing-stats.ts';
import { sharedLocation } from './shared-location.ts';
import { smallFiles } from './small-files.ts';
import { staleStats } from './stale-stats.ts';
import { textFormat } from './text-format.ts';
import { tinyPartitions } from './tiny-partitions.ts';
import { tooManyPartitions } from './too-many-partitions.ts';
import { unregisteredDirectory } from './unregistered-directory.ts';

/** In the order in which a report lists findings of one severity. */
export const RULES: readonly Rule[] = [
  smallFiles,
  tooManyPartitions,
  tinyPartitions,
  missingStats,
  staleStats,
  incrementalStatsLimit,
  textFormat,
  catalogSize,
  missingLocation,
  sharedLocation,
  foreignLocation,
  unregisteredDirectory,
  abandonedFiles,
];
