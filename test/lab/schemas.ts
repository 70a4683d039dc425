import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureSchemas } from './software.ts';

export type SchemaVersion = '1.2' | '2.3' | '3.1' | '4.0';

const SCRIPTS: Record<SchemaVersion, string[]> = {
  '1.2': ['hive-schema-1.2.0'],
  // The release archive has no whole 2.x schema, so it is reached as sites reached it.
  '2.3': [
    'hive-schema-1.2.0',
    'upgrade-1.2.0-to-2.0.0',
    'upgrade-2.0.0-to-2.1.0',
    'upgrade-2.1.0-to-2.2.0',
    'upgrade-2.2.0-to-2.3.0',
  ],
  '3.1': ['hive-schema-3.1.0'],
  '4.0': ['hive-schema-4.0.0'],
};

/** Hive's own scripts for an empty metastore. */
export async function schemaScript(dialect: 'mysql' | 'postgres', version: SchemaVersion): Promise<string> {
  const folder = join(await ensureSchemas(), dialect);
  return SCRIPTS[version].map((name) => readFileSync(join(folder, `${name}.${dialect}.sql`), 'utf8')).join('\n');
}
