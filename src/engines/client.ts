import { spawn } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, OpsError, UsageError } from '../model/errors.ts';
import type { Engine } from '../model/table.ts';
import { redact } from '../support/redact.ts';
import { formatDuration } from '../support/units.ts';

export interface EngineSettings {
  readonly engines: Readonly<Partial<Record<Engine, { readonly command: readonly string[]; readonly user?: string }>>>;
  readonly statementTimeout: number;
}

interface Client {
  readonly program: string;
  /** What asks for bare tab-separated rows. The script's path follows. */
  readonly flags: readonly string[];
  /** Flags with which the client would carry on after an error, and exit 0. */
  readonly carryOn?: RegExp;
  /** What it prints for a failure that its own settings file, or an old release, lets end in exit 0. */
  readonly failed?: RegExp;
}

const CLIENTS: Readonly<Record<Engine, Client>> = {
  impala: {
    program: 'impala-shell',
    flags: ['-B', '-f'],
    carryOn: /^(-c|--ignore_query_failure)$/,
    failed: /^Could not execute command/m,
  },
  hive: {
    program: 'beeline',
    flags: ['--silent=true', '--showHeader=false', '--outputformat=tsv2', '-f'],
    carryOn: /^--force(=true)?$/,
    failed: /^(Error: .*\(state=|No current connection)/m,
  },
  spark: { program: 'spark-sql', flags: ['-S', '-f'] },
};

const KEPT_STDERR = 64 * 1024;
const LONGEST_REASON = 500;
const LONGEST_TIMER = 2 ** 31 - 1;

/** The configured command for an engine. */
export function clientCommand(engine: Engine, settings: EngineSettings): readonly string[] {
  const { program, carryOn } = CLIENTS[engine];
  const command = settings.engines[engine]?.command;
  if (!command) {
    throw new UsageError(`Set engines.${engine}.command in the config to the ${program} arguments that connect`);
  }
  const unsafe = command.find((argument, index) => carryOn?.test(argument) && !/sh$/.test(command[index - 1] ?? ''));
  if (unsafe) throw new UsageError(`Remove ${unsafe} from engines.${engine}.command: it hides failed statements`);
  return command;
}

/** Runs a script through the site's own client, and gives the rows that it printed. */
export async function runScript(
  engine: Engine,
  settings: EngineSettings,
  sql: string,
  signal?: AbortSignal,
): Promise<string[][]> {
  const command = clientCommand(engine, settings);
  const folder = await mkdtemp(join(tmpdir(), 'impala-ops-'));
  try {
    const script = join(folder, 'script.sql');
    await writeFile(script, sql);
    const timeout = AbortSignal.timeout(Math.min(settings.statementTimeout, LONGEST_TIMER));
    const stop = signal ? AbortSignal.any([signal, timeout]) : timeout;
    const { code, stdout, stderr } = await execute([...command, ...CLIENTS[engine].flags, script], stop);
    if (code === 0 && !CLIENTS[engine].failed?.test(stderr))
      return stdout.split(/\r?\n/).flatMap((line) => (line === '' ? [] : [line.split('\t')]));
    signal?.throwIfAborted();
    const { program } = CLIENTS[engine];
    if (timeout.aborted) {
      throw new OpsError(
        `${program} took longer than --statement-timeout, ${formatDuration(settings.statementTimeout)}`,
      );
    }
    throw new OpsError(`${program} failed: ${hideSecrets(reasonIn(stderr || stdout), command) || `exit code ${code}`}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

interface Result {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

function execute([program = '', ...args]: readonly string[], stop: AbortSignal): Promise<Result> {
  stop.throwIfAborted();
  return new Promise((resolve, reject) => {
    // In a process group of its own: Ctrl-C must not cut a REFRESH short, and a stop must reach a wrapper's children.
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], detached: true });
    const kill = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
    };
    let stdout = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
    stop.addEventListener('abort', kill);
    child.on('error', (error) =>
      reject(new OpsError(`Cannot run ${program} (${codeOf(error)}); check "engines" in the config`)),
    );
    child.on('close', (code) => {
      stop.removeEventListener('abort', kill);
      resolve({ code, stdout, stderr });
    });
  });
}

/** The line that says what went wrong, among a client's logs and stack traces. */
function reasonIn(output: string): string {
  const lines = output.split('\n').filter((line) => /^\S/.test(line));
  const reason = lines.findLast((line) => /^(error|\[[A-Z_.]+\])|Exception:/i.test(line)) ?? lines.at(-1) ?? '';
  return reason.slice(0, LONGEST_REASON);
}

function hideSecrets(text: string, command: readonly string[]): string {
  const passwords = command.filter((_, index) => ['-p', '--password'].includes(command[index - 1] ?? ''));
  return passwords.reduce((hidden, password) => (password ? hidden.replaceAll(password, '***') : hidden), redact(text));
}
