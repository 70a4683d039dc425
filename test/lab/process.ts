import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';

export interface RunOptions {
  input?: string;
  env?: Record<string, string>;
  cwd?: string;
  /** Takes the output, when that is too large to hold. */
  stdoutFile?: string;
}

const ERROR_TAIL_CHARACTERS = 4000;

/** Java takes the encoding of arguments and file names from the locale. */
export function childEnvironment(env: Record<string, string> = {}): NodeJS.ProcessEnv {
  return { ...process.env, LC_ALL: 'C.UTF-8', ...env };
}

/** Runs a program to its end and returns its stdout. A failure throws, with the end of its output. */
export async function run(argv: readonly string[], { input, env, cwd, stdoutFile }: RunOptions = {}): Promise<string> {
  const [program = '', ...args] = stdoutFile ? ['sh', '-c', 'exec "$@" >"$0"', stdoutFile, ...argv] : argv;
  const child = spawn(program, args, { env: childEnvironment(env), cwd });
  // A program may exit without reading its input; its exit code tells the story.
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code !== 0) {
    throw new Error(`${argv.join(' ')} exited with ${code}\n${(stdout + stderr).slice(-ERROR_TAIL_CHARACTERS)}`);
  }
  return stdout;
}

export function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

export async function listens(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  const connected = await succeeds(once(socket, 'connect'));
  socket.destroy();
  return connected;
}

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Writes an executable that runs `argv` followed by its own arguments. */
export function writeWrapper(file: string, argv: readonly string[], env: Record<string, string> = {}): void {
  const variables = Object.entries({ LC_ALL: 'C.UTF-8', ...env }).map(([name, value]) => `${name}=${value}`);
  const command = ['env', ...variables, ...argv].map(shellQuote).join(' ');
  writeFileSync(file, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
}
