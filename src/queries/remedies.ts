import { impalaIdentifier } from '../sql/impala-names.ts';
import { shellCommand } from '../support/escape.ts';

export interface Remedy {
  readonly remedy: string;
  readonly command?: string;
}

/** Advice that ends in something to copy. */
export function withCommand(advice: string, command: string): Remedy {
  return { remedy: `${advice}: ${command}`, command };
}

/** Advice that ends in the plan that fixes `table`. An excerpt of a profile may not name its table. */
export function withPlan(
  advice: string,
  plan: 'compact' | 'convert' | 'refresh' | 'repartition' | 'stats',
  tables: string | readonly string[] | undefined,
): Remedy {
  const names = [...new Set([tables ?? []].flat())];
  if (names.length === 0) return { remedy: `${advice}; see "impala-ops plan ${plan} --help".` };
  // To --table, a bare name means a whole database.
  const pattern = (name: string): string => (name.includes('.') ? name : `*.${name}`);
  const operands =
    plan === 'convert' || plan === 'repartition' ? names : names.flatMap((name) => ['--table', pattern(name)]);
  return withCommand(advice, shellCommand('impala-ops', 'plan', plan, ...operands, '--out', `${plan}-${names[0]}`));
}

/** A column, or a table with or without its database, for a statement that users will copy. */
export function sqlName(name: string): string {
  return name.split('.').map(impalaIdentifier).join('.');
}
