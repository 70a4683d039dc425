import { keptKey } from '../assess/layout-keys.ts';
import { UsageError } from '../model/errors.ts';
import { qualifiedName, type Table } from '../model/table.ts';
import type { Draft } from './plan.ts';
import { planRebuild, type RebuildOptions } from './rebuild.ts';

export function planConversion(table: Table, options: RebuildOptions): Draft {
  const formats = new Set([table, ...table.partitions].map(({ storage }) => storage.format));
  formats.delete('parquet');
  if (formats.size === 0)
    throw new UsageError(`${qualifiedName(table)} is Parquet already; there is nothing to convert`);
  return planRebuild(table, { kind: 'convert', keys: table.keys.map(keptKey), preface: '' }, options);
}
