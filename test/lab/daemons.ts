import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { childEnvironment, listens } from './process.ts';

export interface Daemon {
  name: string;
  argv: readonly string[];
  port?: number;
  env?: Record<string, string>;
  /** For a server that has no fixed port, or opens it before it can serve. */
  ready?: () => Promise<boolean>;
}

const POLL_MS = 100;
const START_TIMEOUT_MS = 900_000;
const LOG_TAIL_CHARACTERS = 3000;
const START_TIME_FIELD = 19;

/** A process id with its start time, which tells it from a later process that reuses the id. */
function identityOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    // The main thread turns into a zombie before the others have closed the ports.
    const [state, threads] = [fields[0], fields[17]];
    return state === 'Z' && threads === '1' ? undefined : `${pid} ${fields[START_TIME_FIELD]}`;
  } catch {
    return undefined;
  }
}

/** Detached servers, each with a pid file and a log in one folder, so that any later process can stop them. */
export class Daemons {
  constructor(private readonly folder: string) {}

  logFile(name: string): string {
    return join(this.folder, 'log', `${name}.log`);
  }

  /** The process id of a server that is running. */
  pid(name: string): number | undefined {
    if (!existsSync(this.pidFile(name))) return undefined;
    const identity = readFileSync(this.pidFile(name), 'utf8');
    const pid = Number.parseInt(identity, 10);
    return identityOf(pid) === identity ? pid : undefined;
  }

  /** Starts the server unless it is running, and waits until it serves. */
  async start(daemon: Daemon): Promise<void> {
    if (this.pid(daemon.name) === undefined) await this.launch(daemon);
    const ready = daemon.ready ?? (() => listens(daemon.port!));
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await ready())) {
      if (this.pid(daemon.name) === undefined || Date.now() > deadline) {
        const log = readFileSync(this.logFile(daemon.name), 'utf8');
        throw new Error(`${daemon.name} did not start\n${log.slice(-LOG_TAIL_CHARACTERS)}`);
      }
      await sleep(POLL_MS);
    }
  }

  async stop(name: string, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const pid = this.pid(name);
    if (pid !== undefined) process.kill(pid, signal);
    while (this.pid(name) !== undefined) await sleep(POLL_MS);
    rmSync(this.pidFile(name), { force: true });
  }

  private async launch({ name, argv, port, env }: Daemon): Promise<void> {
    if (port && (await listens(port)))
      throw new Error(`Port ${port}, for ${name}, is taken: choose another LAB_PORT_BASE`);
    mkdirSync(join(this.folder, 'log'), { recursive: true });
    const log = openSync(this.logFile(name), 'w');
    const [program = '', ...args] = argv;
    const child = spawn(program, args, {
      cwd: this.folder,
      env: childEnvironment(env),
      detached: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    child.unref();
    await once(child, 'spawn');
    writeFileSync(this.pidFile(name), identityOf(child.pid!) ?? '');
  }

  private pidFile(name: string): string {
    return join(this.folder, `${name}.pid`);
  }
}
