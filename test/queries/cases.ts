// Plans and figures that several suites share.
import { GB, MB, MINUTE } from '../../src/support/units.ts';
import type { Ran, Spec } from './profiles.ts';

export function scanPlan(layout = 'partitions=2/400 files=8 size=2.00GB', notes = '', rows = '2.00M') {
  return `PLAN-ROOT SINK
|
02:EXCHANGE [UNPARTITIONED]
|
01:AGGREGATE
|  row-size=8B cardinality=200
|
00:SCAN HDFS [sales.orders, RANDOM]
   HDFS ${layout}${notes && `\n   ${notes}`}
   row-size=16B cardinality=${rows}`;
}

/** Five seconds of fast, local reading, of which no part stands out. */
export function scanRan(counters: Ran['counters'] = {}, more: Ran = {}): Ran {
  return {
    ms: [5000, 5000],
    rows: 1e6,
    info: { 'File Formats': 'PARQUET/SNAPPY:4' },
    ...more,
    counters: {
      BytesRead: GB,
      BytesReadLocal: GB,
      TotalRawHdfsReadTime: 2000,
      TotalRawHdfsOpenFileTime: 10,
      TotalReadThroughput: 200 * MB,
      ScannerThreadsTotalWallClockTime: 10_000,
      ScannerIoWaitTime: 2000,
      MaterializeTupleTime: 3000,
      RowBatchQueuePutWaitTime: 500,
      ...counters,
    },
  };
}

export const HEALTHY: Spec = {
  sql: "select count(*) from orders where day = '2027-01-01' and card = 4111111111111111",
  plan: scanPlan(),
  ran: { 0: scanRan() },
};

export function joinPlan(build: string, probe: string, kind = 'INNER JOIN, BROADCAST') {
  return `PLAN-ROOT SINK
|
02:HASH JOIN [${kind}]
|  hash predicates: u.id = c.id
|
|--03:EXCHANGE [BROADCAST]
|  |
|  00:SCAN HDFS [weblog.clicks c]
|     ${build.replace('\n', '\n|     ')}
|
01:SCAN HDFS [weblog.users u]
   ${probe.replace('\n', '\n   ')}`;
}

export const CLICKS = 'partitions=1/1 files=976 size=3.09GB';
export const USERS = 'partitions=1/1 files=4 size=811.63MB';

export function insertPlan(keys = 'media_id,ds', partitions = 'unavailable') {
  return `WRITE TO HDFS [medium_data.tv_data, OVERWRITE=false, PARTITION-KEYS=(${keys})]
|  partitions=${partitions}
|
02:SORT
|  order by: media_id ASC NULLS LAST, ds ASC NULLS LAST
|
01:EXCHANGE [HASH(media_id,ds)]
|
00:SCAN KUDU [staging.adverts]`;
}

/** 80 minutes, nearly all in the sort, to write 816 MB as 38,656 files in 19,376 partitions. */
export const SLOW_INSERT: Spec = {
  plan: insertPlan(),
  ran: { 0: { ms: [4000, 4200] }, 2: { ms: [74 * MINUTE, 76 * MINUTE], rows: 30e6 } },
  writer: { FilesCreated: 19_328, PartitionsCreated: 9688, BytesWritten: 408 * MB, TotalTime: 3 * MINUTE },
  ms: { execution: 80 * MINUTE },
};
