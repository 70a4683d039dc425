import { spawn } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { codeOf, OpsError, UsageError } from '../model/errors.ts';
import { LINE_LIMIT, NO_LINE_LIMIT } from '../model/line-limit.ts';
import type { Engine } from '../model/table.ts';
import { redact } from '../support/redact.ts';
import { formatDuration } from '../support/units.ts';

interface EngineConfig {
  readonly command: readonly string[];
  readonly user?: string;
  readonly sessions?: number;
}

export interface EngineSettings {
  readonly engines: Readonly<Partial<Record<Engine, EngineConfig>>>;
  readonly statementTimeout: number;
}

interface Client {
  readonly program: string;
  /** What asks for tab-separated rows and a stop at any error, whatever the site's defaults. The script follows. */
  readonly flags: readonly string[];
  /** Flags with which the client would carry on after an error and exit 0, and that no later flag undoes. */
  readonly carryOn?: RegExp;
  /** What it prints for a failure that its own settings file, or an old release, lets end in exit 0. */
  readonly failed?: RegExp;
}

/** With other values Spark leaves out rows of text and Avro without a word. A script's SET does not reach these. */
const SPARK_READS_ALL = [
  'spark.files.ignoreCorruptFiles=false',
  'spark.files.ignoreMissingFiles=false',
  `spark.hadoop.${LINE_LIMIT}=${NO_LINE_LIMIT}`,
];

const CLIENTS: Readonly<Record<Engine, Client>> = {
  impala: {
    program: 'impala-shell',
    flags: ['-B', '--output_delimiter=\\t', '-f'],
    carryOn: /^(-c|--ignore_query_failure)$/,
    failed: /^Could not execute command/,
  },
  hive: {
    program: 'beeline',
    // Without a terminal, old releases print "null" for each prompt. That must land on a header, not on the first row.
    flags: ['--force=false', '--silent=true', '--showHeader=true', '--outputformat=tsv2', '-f'],
    failed: /^(Error: .*\(state=|No current connection)/,
  },
  spark: {
    program: 'spark-sql',
    flags: [
      ...SPARK_READS_ALL.flatMap((pair) => ['--conf', pair]),
      '--hiveconf',
      'hive.cli.errors.ignore=false',
      '-S',
      '-f',
    ],
  },
};

const KEPT_LOG_LINES = 200;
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

/** Runs a script through the site's own client, and gives the lines that it printed: rows, headers and others. */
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
    const { program, flags, failed } = CLIENTS[engine];
    const { code, stdout, log, saidFailed } = await execute([...command, ...flags, script], failed, stop);
    if (code === 0 && !saidFailed)
      return stdout.split(/\r?\n/).flatMap((line) => (line === '' ? [] : [line.split('\t')]));
    signal?.throwIfAborted();
    if (timeout.aborted) {
      throw new OpsError(
        `${program} took longer than --statement-timeout, ${formatDuration(settings.statementTimeout)}`,
      );
    }
    const reason = hideSecrets(reasonIn(log || stdout), command).slice(0, LONGEST_REASON);
    throw new OpsError(`${program} failed: ${reason || `exit code ${code}`}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

interface Result {
  readonly code: number | null;
  readonly stdout: string;
  /** The end of stderr without its stack traces, up to the first line that is a client's `failed`. */
  readonly log: string;
  readonly saidFailed: boolean;
}

function execute(
  [program = '', ...args]: readonly string[],
  failed: Client['failed'],
  stop: AbortSignal,
): Promise<Result> {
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
    const log: string[] = [];
    let saidFailed = false;
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
    });
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (saidFailed || !/^\S/.test(line)) return;
      saidFailed = failed?.test(line) ?? false;
      if (log.push(line) > KEPT_LOG_LINES) log.shift();
    });
    stop.addEventListener('abort', kill);
    child.on('error', (error) =>
      reject(new OpsError(`Cannot run ${program} (${codeOf(error)}); check "engines" in the config`)),
    );
    child.on('close', (code) => {
      stop.removeEventListener('abort', kill);
      resolve({ code, stdout, log: log.join('\n'), saidFailed });
    });
  });
}

/** The line that says what went wrong, among a client's logs. Impala puts it on the line after "Query ID failed:". */
function reasonIn(output: string): string {
  const lines = output.trim().replaceAll('failed:\n', 'failed: ').split('\n');
  const isReason = (line: string): boolean => /^(error|warnings:|\[[A-Z_.]+\])|Exception[:\]]/i.test(line);
  return lines.findLast(isReason) ?? lines.at(-1) ?? '';
}

function hideSecrets(text: string, command: readonly string[]): string {
  const passwords = command.filter((_, index) => ['-p', '--password'].includes(command[index - 1] ?? ''));
  return passwords.reduce((hidden, password) => (password ? hidden.replaceAll(password, '***') : hidden), redact(text));
}
