import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const BINARY = fileURLToPath(new URL('../../bin/run.js', import.meta.url));

let scratch: string | undefined;

/** A new empty folder, removed after the test file. */
export function tempDir() {
  scratch ??= mkdtempSync(join(tmpdir(), 'impala-ops-test-'));
  return mkdtempSync(join(scratch, 'dir-'));
}

export function removeTempDirs() {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  scratch = undefined;
}

export interface CliOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** Starts the real binary, away from the developer's own config and state. */
export function startCli(args: string[], { env, cwd = tempDir() }: CliOptions = {}) {
  const child = spawn(process.execPath, [BINARY, ...args], {
    cwd,
    env: { ...process.env, XDG_CONFIG_HOME: join(cwd, '.config'), XDG_STATE_HOME: join(cwd, '.state'), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  const done = new Promise<{ code: number | null; stdout: string; stderr: string; json: () => any }>((resolve) =>
    child.on('close', (code) => resolve({ code, stdout, stderr, json: () => JSON.parse(stdout) })),
  );
  return { child, done };
}

export function cli(args: string[], options?: CliOptions) {
  return startCli(args, options).done;
}
