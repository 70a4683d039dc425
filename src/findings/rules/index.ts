import type { Rule } from '../rule.ts';
import { abandonedFiles } from './abandoned-files.ts';
import { foreignLocation } from './foreign-location.ts';
import { missingLocation } from './missing-location.ts';
import { sharedLocation } from './shared-location.ts';
import { smallFiles } from './small-files.ts';
import { textFormat } from './text-format.ts';
import { tooManyPartitions } from './too-many-partitions.ts';
import { unregisteredDirectory } from './unregistered-directory.ts';

/** In the order in which a report lists findings of one severity. */
export const RULES: readonly Rule[] = [
  smallFiles,
  tooManyPartitions,
  textFormat,
  missingLocation,
  sharedLocation,
  foreignLocation,
  unregisteredDirectory,
  abandonedFiles,
];
