import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type RunOptions, run } from '../test/lab/process.ts';
import { ensurePackages } from '../test/lab/software.ts';

/** The built product, as users run it. */
export const PRODUCT = [process.execPath, fileURLToPath(new URL('../bin/run.js', import.meta.url))];

export interface Measurement {
  seconds: number;
  /** The peak resident memory of the command's largest process. */
  peakBytes: number;
  stdout: string;
}

/** Times a command from its start to its exit. It throws if the command fails. */
export async function measure(argv: readonly string[], options: RunOptions = {}): Promise<Measurement> {
  await ensurePackages('time');
  const folder = mkdtempSync(join(tmpdir(), 'impala-ops-measure-'));
  try {
    const peakFile = join(folder, 'peak');
    const start = performance.now();
    const stdout = await run(['/usr/bin/time', '-f', '%M', '-o', peakFile, ...argv], options);
    const seconds = (performance.now() - start) / 1000;
    return { seconds, peakBytes: Number(readFileSync(peakFile, 'utf8')) * 1024, stdout };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export function formatSeconds(seconds: number): string {
  return `${seconds.toFixed(2)} s`;
}

export function formatMemory(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MiB`;
}

/** Prints a Markdown table that also reads well on a terminal. */
export function printTable(header: readonly string[], rows: readonly (readonly string[])[]): void {
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)));
  const rule = widths.map((width) => '-'.repeat(width));
  console.log();
  for (const row of [header, rule, ...rows]) {
    console.log(`| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`);
  }
}
