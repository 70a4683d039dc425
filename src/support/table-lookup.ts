import { UsageError } from '../model/errors.ts';
import { qualifiedName, type TableName } from '../model/table.ts';
import { type TableFilter, tableFilter } from './table-pattern.ts';

/** What `--table` and `--exclude` select among these tables. A mistyped pattern must not look like a clean result. */
export function requireSelection(
  tables: readonly TableName[],
  patterns: Parameters<typeof tableFilter>[0],
): TableFilter {
  const includes = tableFilter(patterns);
  if (patterns.table.length === 0 || tables.some((table) => includes(qualifiedName(table)))) return includes;
  const typed = patterns.table.join(', ');
  throw new UsageError(`No table in the inventory matches ${typed}; check --table and --exclude, or scan it first`);
}

/** The table that an operator named. */
export async function requireTable<T>(
  inventory: { table(qualified: string): Promise<T | undefined> },
  named: string,
): Promise<T> {
  const table = await inventory.table(named);
  if (table) return table;
  throw new UsageError(`The inventory has no table "${named}"; write it as DB.TABLE, or scan it first`);
}
