import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import writeFileAtomic from 'write-file-atomic';

const MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url));

let parser: { validate(sql: string): { startLine: number; message: string }[] } | undefined;

/** dt-sql-parser's modules import each other in a way that Node refuses, so they are bundled once for each version. */
function loadParser() {
  const { version } = JSON.parse(readFileSync(join(MODULES, 'dt-sql-parser/package.json'), 'utf8'));
  const bundle = join(MODULES, `.cache/impala-grammar-${version}.cjs`);
  if (!existsSync(bundle)) {
    const entryPoints = [join(MODULES, 'dt-sql-parser/dist/parser/impala/index.js')];
    const { outputFiles } = buildSync({ entryPoints, bundle: true, platform: 'node', write: false });
    mkdirSync(dirname(bundle), { recursive: true });
    writeFileAtomic.sync(bundle, outputFiles[0]!.text);
  }
  return new (createRequire(import.meta.url)(bundle).ImpalaSQL)();
}

const QUOTED = String.raw`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\x60[^\x60]*\x60`;
const PIECE = new RegExp(String.raw`${QUOTED}|--.*|/\*[^]*?\*/|[^]`, 'g');

/** The statements of a script, without their line comments and closing semicolons. */
export function impalaStatements(sql: string) {
  const statements = [''];
  for (const [piece] of sql.matchAll(PIECE)) {
    if (piece === ';') statements.push('');
    else if (!piece.startsWith('--')) statements[statements.length - 1] += piece;
  }
  return statements.map((statement) => statement.trim()).filter(Boolean);
}

/**
 * The grammar takes one PARTITION clause, where Impala takes several in ADD PARTITION (from 2.9) and REFRESH (from 5.0).
 * Such a statement, with a clause on each line, is checked as one statement for each clause.
 */
function withinGrammar(statement: string): string[] {
  const [, head, clauses] =
    /^(REFRESH \S+|ALTER TABLE \S+ ADD(?: IF NOT EXISTS)?)\s+(PARTITION .*)/s.exec(statement) ?? [];
  return clauses ? clauses.split(/\n\s*(?=PARTITION )/).map((clause) => `${head} ${clause}`) : [statement];
}

/** What an independent Impala grammar finds wrong with a script. It checks syntax alone, of no one version. */
export function impalaSyntaxErrors(sql: string): string[] {
  parser ??= loadParser();
  return impalaStatements(sql).flatMap((statement) =>
    withinGrammar(statement).flatMap((known) =>
      parser!.validate(`${known};`).map(({ message }) => `${message} in: ${statement.slice(0, 200)}`),
    ),
  );
}
