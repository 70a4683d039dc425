import type { Dialect } from './dialect.ts';
import { hive } from './hive-dialect.ts';

/** Spark speaks Hive's SQL for Hive tables; only its settings differ. */
export const spark: Dialect = {
  ...hive,
  session: [],
  reading: [
    'SET spark.sql.files.ignoreCorruptFiles=false',
    'SET spark.sql.files.ignoreMissingFiles=false',
    'SET spark.sql.caseSensitive=false',
    'SET spark.sql.optimizer.metadataOnly=false',
    'SET spark.sql.hive.convertMetastoreParquet=true',
    'SET spark.sql.parquet.int96TimestampConversion=false',
    '-- In UTC, no two timestamps have the same text.',
    'SET spark.sql.session.timeZone=UTC',
  ],
  writing: (options) => [
    ...hive.writing(options),
    'SET spark.sql.files.maxRecordsPerFile=0',
    'SET spark.sql.parquet.outputTimestampType=INT96',
    '-- Hive and older Impala cannot read the decimals that Spark writes otherwise.',
    'SET spark.sql.parquet.writeLegacyFormat=true',
  ],
};
