import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../../src/model/report.ts';
import { qualifiedName, type Table } from '../../src/model/table.ts';
import { auditReport } from '../../src/queries/audit/report.ts';
import { Layouts } from '../../src/queries/layouts.ts';
import type { QueryRecord } from '../../src/queries/profile/record.ts';
import { profileReport } from '../../src/queries/profile/report.ts';
import { tempDir } from '../helpers/cli.ts';
import { THRESHOLDS } from '../helpers/tables.ts';

export function layouts(tables: Table[] = []) {
  const table = async (name: string) => tables.find((candidate) => qualifiedName(candidate) === name);
  return new Layouts({ table }, () => THRESHOLDS);
}

export function saved(content: string | Buffer, name = 'input') {
  const file = join(tempDir(), name);
  writeFileSync(file, content);
  return file;
}

export async function profileFile(file: string, tables?: Table[]) {
  const report = await profileReport([file], { layouts: layouts(tables) });
  return { ...report, queries: report.details?.queries as QueryRecord[] };
}

export const profiled = (content: string | Buffer, tables?: Table[]) => profileFile(saved(content), tables);

export const audited = (content: string | Buffer, tables?: Table[]) =>
  auditReport([saved(content)], { layouts: layouts(tables) });

export const rulesOf = ({ findings }: Report) => findings.map(({ rule }) => rule);

/** Everything but the name of the file. */
export const figuresOf = ({ queries, findings }: Awaited<ReturnType<typeof profiled>>) => ({
  queries: queries.map(({ file: _, ...query }) => query),
  findings,
});
