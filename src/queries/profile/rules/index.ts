import { badEstimate } from './bad-estimate.ts';
import { insertSmallFiles } from './insert-small-files.ts';
import { insertSort } from './insert-sort.ts';
import { largeBroadcast } from './large-broadcast.ts';
import { lateRuntimeFilter } from './late-runtime-filter.ts';
import { missingStats } from './missing-stats.ts';
import { noPartitionPruning } from './no-partition-pruning.ts';
import { queued } from './queued.ts';
import { remoteReads } from './remote-reads.ts';
import type { Rule } from './rule.ts';
import { skew } from './skew.ts';
import { slowClient } from './slow-client.ts';
import { slowConsumer } from './slow-consumer.ts';
import { slowDecoding } from './slow-decoding.ts';
import { slowMetadata } from './slow-metadata.ts';
import { slowStorage } from './slow-storage.ts';
import { smallFiles } from './small-files.ts';
import { spilling } from './spilling.ts';
import { textFormat } from './text-format.ts';
import { tooManyPartitions } from './too-many-partitions.ts';

/** Findings of equal or unknown cost keep this order, which puts a cause before its effects. */
export const RULES: readonly Rule[] = [
  missingStats,
  insertSort,
  largeBroadcast,
  textFormat,
  tooManyPartitions,
  smallFiles,
  noPartitionPruning,
  insertSmallFiles,
  badEstimate,
  spilling,
  skew,
  lateRuntimeFilter,
  remoteReads,
  slowStorage,
  slowDecoding,
  slowConsumer,
  slowMetadata,
  queued,
  slowClient,
];
