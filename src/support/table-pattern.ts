import picomatch from 'picomatch';

export type TableFilter = (table: string) => boolean;

/** Matches qualified names against globs such as `sales.*`, in any letter case. A bare name means a whole database. */
export function matchesAny(patterns: readonly string[]): TableFilter {
  const globs = patterns.map((pattern) => (pattern.includes('.') ? pattern : `${pattern}.*`));
  const matches = picomatch(globs, { nocase: true, dot: true, nonegate: true });
  return (table) => matches(table);
}

/** What `--table` and `--exclude` select. Without `--table`, every table is included. */
export function tableFilter(selection: { table: readonly string[]; exclude: readonly string[] }): TableFilter {
  const included = matchesAny(selection.table);
  const excluded = matchesAny(selection.exclude);
  return (table) => (selection.table.length === 0 || included(table)) && !excluded(table);
}
