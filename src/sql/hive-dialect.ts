import type { FileFormat } from '../model/table.ts';
import { type Dialect, propertyList, type WriteOptions } from './dialect.ts';

const STORED_AS: Partial<Record<FileFormat, string>> = { parquet: 'PARQUET', orc: 'ORC', avro: 'AVRO' };

const TEXT_CODECS = { gzip: 'GzipCodec', bzip2: 'BZip2Codec', deflate: 'DefaultCodec', snappy: 'SnappyCodec' };

function eachCodec(codecs: readonly string[], statements: (codec: string) => string[]): Record<string, string[]> {
  return Object.fromEntries(codecs.map((codec) => [codec, statements(codec)]));
}

function codecs({ format, table }: WriteOptions): Record<string, string[]> {
  const property = (key: string, value: string): string[] => [
    `ALTER TABLE ${table} SET TBLPROPERTIES ('${key}'='${value.toUpperCase()}')`,
  ];
  const compressed = (setting: string): string[] => ['SET hive.exec.compress.output=true', `SET ${setting}`];
  const none = ['SET hive.exec.compress.output=false'];
  switch (format) {
    case 'parquet':
      return eachCodec(['snappy', 'gzip', 'zstd', 'lz4', 'none'], (codec) =>
        property('parquet.compression', codec === 'none' ? 'uncompressed' : codec),
      );
    case 'orc':
      return eachCodec(['zlib', 'snappy', 'none'], (codec) => property('orc.compress', codec));
    case 'avro':
      return {
        none,
        ...eachCodec(['snappy', 'deflate', 'bzip2'], (codec) => compressed(`avro.output.codec=${codec}`)),
      };
    default: {
      const setting = 'mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.';
      const named = Object.entries(TEXT_CODECS).map(([codec, name]) => [codec, compressed(setting + name)]);
      return { none, ...Object.fromEntries(named) };
    }
  }
}

/**
 * Anything that a client could take for a variable, a comment or the end of a statement becomes an escape, and so
 * does anything outside ASCII, which a client in cron's locale would garble.
 */
function literal(text: string): string {
  const escaped = text.replace(/[^\w /:=.,%+@()-]|(?<=-)-/g, (found) => {
    const code = found.charCodeAt(0);
    return code < 128 ? `\\${code.toString(8).padStart(3, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
  });
  return `'${escaped}'`;
}

export const hive: Dialect = {
  identifier: (name) => `\`${name.replaceAll('`', '``')}\``,
  literal,
  location: literal,
  storageClauses({ format, storage }) {
    if (!storage) return [`STORED AS ${STORED_AS[format]}`];
    const { serde, serdeParameters, inputFormat, outputFormat } = storage;
    return [
      `ROW FORMAT SERDE ${literal(serde ?? '')}`,
      ...(Object.keys(serdeParameters).length > 0
        ? [`WITH SERDEPROPERTIES ${propertyList(hive, serdeParameters)}`]
        : []),
      `STORED AS INPUTFORMAT ${literal(inputFormat ?? '')} OUTPUTFORMAT ${literal(outputFormat ?? '')}`,
    ];
  },
  session: ['SET hive.stats.autogather=false'],
  reading: [
    'SET hive.compute.query.using.stats=false',
    'SET hive.vectorized.execution.enabled=false',
    'SET hive.exec.orc.skip.corrupt.data=false',
  ],
  writing: ({ files }) => [
    'SET hive.exec.dynamic.partition=true',
    'SET hive.exec.dynamic.partition.mode=nonstrict',
    `SET hive.exec.max.dynamic.partitions=${files}`,
    `SET hive.exec.max.dynamic.partitions.pernode=${files}`,
  ],
  codecs,
  routing: (keys, sortBy) => ({
    hint: [],
    tail: [`DISTRIBUTE BY ${keys.join(', ')}`, `SORT BY ${[...keys, ...sortBy].join(', ')}`],
  }),
  valueText(expression, type) {
    // In hex, so that bytes that are not UTF-8 are compared too.
    if (type === 'string' || type === 'binary') return `hex(${expression})`;
    return type.includes('char') ? `hex(cast(${expression} AS string))` : `cast(${expression} AS string)`;
  },
  hash: (text) => `cast(conv(substr(md5(${text}), 1, 15), 16, 10) AS bigint)`,
  fromHex: (digits) => `decode(unhex(${digits}), 'UTF-8')`,
  recoverPartitions: (table) => `MSCK REPAIR TABLE ${table}`,
  analyse: (table, keys) => [
    `ANALYZE TABLE ${table}${keys.length > 0 ? ` PARTITION (${keys.join(', ')})` : ''} COMPUTE STATISTICS`,
  ],
};
