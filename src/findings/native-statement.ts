import { partitionValues } from '../model/partition-name.ts';
import type { Table } from '../model/table.ts';

/** Reads the same to every engine inside quotes, with no escape. */
const PLAIN = /^[\w .:-]+$/;

/**
 * The statement by which a table's own format compacts it: for a transactional table, one partition of it.
 * Undefined where a name or value would need escaping, which is the SQL dialects' business.
 */
export function nativeStatement({ kind, db, name, keys }: Table, partition: string): string | undefined {
  const values = partitionValues(partition);
  const words = [db, name, ...keys.map((key) => key.name), ...values];
  if (!words.every((word) => word !== null && PLAIN.test(word))) return undefined;
  const table = `\`${db}\`.\`${name}\``;
  switch (kind) {
    case 'acid':
    case 'insert-only': {
      const spec = keys.map((key, index) => `\`${key.name}\`='${values[index]}'`).join(', ');
      return `ALTER TABLE ${table}${spec && ` PARTITION (${spec})`} COMPACT 'major';`;
    }
    case 'iceberg':
      return `OPTIMIZE TABLE ${table};`;
    case 'delta':
      return `OPTIMIZE ${table};`;
    case 'hudi':
      return `CALL run_clustering(table => '${db}.${name}');`;
    case 'paimon':
      return `CALL sys.compact(table => '${db}.${name}');`;
    default:
      return undefined;
  }
}
