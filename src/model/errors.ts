/** The documented exit codes. */
export const Exit = { done: 0, failed: 1, usage: 2, findings: 3, incomplete: 4, locked: 5 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** An expected failure. Its message is one line that names the cause and the fix; no stack trace is shown. */
export class OpsError extends Error {
  readonly exitCode: ExitCode = Exit.failed;
}

/** Wrong usage, config or input file. */
export class UsageError extends OpsError {
  override readonly exitCode: ExitCode = Exit.usage;
}

/** Another run holds a lock. */
export class LockedError extends OpsError {
  override readonly exitCode: ExitCode = Exit.locked;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node.js system error or a database driver's error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}
