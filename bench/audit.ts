import { deepStrictEqual, strictEqual } from 'node:assert';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes, formatCount } from '../src/support/units.ts';
import { ensurePackages } from '../test/lab/software.ts';
import { STATEMENTS_A_DAY, writeAuditLog } from './audit-log.ts';
import { formatMemory, formatSeconds, type Measurement, measure, median, PRODUCT, printTable } from './measure.ts';

const ROUNDS = 3;
/** The quickest way to count by user in jq alone: no slurping, and no sort. */
const JQ_COUNT = 'reduce inputs[] as $event ({}; .[$event.user] += 1)';

/** Audits one day and ten days of statements, beside jq counting the same file by user. */
export async function run(): Promise<void> {
  await ensurePackages('jq');
  const folder = mkdtempSync(join(tmpdir(), 'impala-ops-bench-audit-'));
  try {
    const rows: string[][] = [];
    for (const allDifferent of [false, true]) {
      for (const days of [1, 10]) rows.push(await compare(folder, days, allDifferent));
    }
    printTable(['Shapes', 'Statements', 'Size', 'audit', 'jq', 'Times as fast', 'Peak memory of audit'], rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function compare(folder: string, days: number, allDifferent: boolean): Promise<string[]> {
  const log = join(folder, 'audit.log');
  writeAuditLog(log, days, allDifferent);
  const ours: Measurement[] = [];
  const theirs: Measurement[] = [];
  for (let round = 0; round < (days === 1 ? ROUNDS : 1); round++) {
    const audit = await measure([...PRODUCT, 'audit', log, '--json', '--state-dir', folder]);
    const jq = await measure(['jq', '-n', JQ_COUNT, log]);
    checkAgreement(JSON.parse(audit.stdout), JSON.parse(jq.stdout), days);
    ours.push(audit);
    theirs.push(jq);
  }
  const [auditSeconds = 0, jqSeconds = 0] = [ours, theirs].map((runs) => median(runs.map(({ seconds }) => seconds)));
  return [
    allDifferent ? 'all different' : 'usual mix',
    formatCount(days * STATEMENTS_A_DAY),
    formatBytes(statSync(log).size),
    formatSeconds(auditSeconds),
    formatSeconds(jqSeconds),
    (jqSeconds / auditSeconds).toFixed(1),
    formatMemory(median(ours.map(({ peakBytes }) => peakBytes))),
  ];
}

interface AuditJson {
  readonly totals: { readonly statements: number };
  readonly users: readonly { readonly user: string; readonly statements: number }[];
}

function checkAgreement({ totals, users }: AuditJson, counts: Record<string, number>, days: number): void {
  strictEqual(totals.statements, days * STATEMENTS_A_DAY);
  deepStrictEqual(
    users.map(({ statements }) => statements),
    users.map(({ user }) => counts[user]),
  );
}
