import { statSync } from 'node:fs';
import { mkdir, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, OpsError, UsageError } from '../model/errors.ts';
import { DAY } from '../support/units.ts';
import { History } from './history.ts';
import { JOURNAL_VERSION, type JournalEvent, type JournalHeader } from './records.ts';

const SUFFIX = '.jsonl';
const NEWLINE = 0x0a;
/** Closes a line that a crash left unfinished. Nothing was done on such a line's word. */
const CUT_SHORT = ' (cut short)';

/** How long after a plan's last run it is still known which of its scripts have run. */
const SCRIPTS_REMEMBERED = 30 * DAY;

function journalsDir(stateDir: string): string {
  return join(stateDir, 'journals');
}

function scriptRunsDir(stateDir: string): string {
  return join(stateDir, 'script-runs');
}

/**
 * Where a plan's journal and its local lock are. Cron makes plans of scripts alone by the thousand, so those are kept
 * apart. Such a journal lies in its lock's folder, whose time is therefore that of the plan's last run.
 */
export function filesOf(stateDir: string, { plan, onlyScripts }: JournalHeader): { journal: string; lock: string } {
  const stem = join(onlyScripts ? scriptRunsDir(stateDir) : journalsDir(stateDir), plan);
  return onlyScripts
    ? { journal: join(stem, `journal${SUFFIX}`), lock: stem }
    : { journal: stem + SUFFIX, lock: `${stem}.lock` };
}

/** A plan that is forgotten would only run its scripts again. */
export async function forgetOldScriptRuns(stateDir: string): Promise<void> {
  const oldest = Date.now() - SCRIPTS_REMEMBERED;
  for (const name of (await readdir(scriptRunsDir(stateDir)).catch(ignoreAbsence)) ?? []) {
    const folder = join(scriptRunsDir(stateDir), name);
    const lastRun = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? oldest;
    if (lastRun < oldest) await rm(folder, { recursive: true, force: true });
  }
}

/** A plan's events, one JSON line each. A line is on the disk before the change that it announces is made. */
export class Journal {
  readonly history = new History();
  /** The end of the last whole line that was read. */
  private offset = 0;
  private begun = false;

  private constructor(
    readonly path: string,
    private stored: JournalHeader | undefined,
  ) {}

  get header(): JournalHeader {
    if (!this.stored) throw new OpsError(`The journal ${this.path} is empty`);
    return this.stored;
  }

  /** Nothing is written until the first event. */
  static async open(stateDir: string, header: JournalHeader): Promise<Journal> {
    const journal = new Journal(filesOf(stateDir, header).journal, header);
    await journal.catchUp();
    return journal;
  }

  /** Those of the plans that can move files. */
  static async *all(stateDir: string): AsyncIterable<Journal> {
    const names = await readdir(journalsDir(stateDir)).catch(ignoreAbsence);
    for (const name of (names ?? []).filter((found) => found.endsWith(SUFFIX)).sort()) {
      const journal = new Journal(join(journalsDir(stateDir), name), undefined);
      await journal.catchUp();
      if (journal.stored) yield journal;
    }
  }

  /** True until the header is on the disk. */
  get isEmpty(): boolean {
    return !this.begun;
  }

  /** Reads what was added since. A run of another plan adds to this journal when it recovers one of its swaps. */
  async catchUp(): Promise<void> {
    const file = await open(this.path).catch(ignoreAbsence);
    if (!file) return;
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of file.createReadStream({ start: this.offset, highWaterMark: 1 << 20 })) {
      rest = Buffer.concat([rest, chunk]);
      for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
        this.take(rest.toString('utf8', 0, end));
        this.offset += end + 1;
        rest = rest.subarray(end + 1);
      }
    }
  }

  async append(...events: readonly JournalEvent[]): Promise<void> {
    await this.catchUp();
    const lines = [...(this.isEmpty ? [this.header] : []), ...events.map((event) => ({ at: Date.now(), ...event }))];
    const folder = join(this.path, '..');
    await mkdir(folder, { recursive: true });
    const file = await open(this.path, 'a');
    try {
      // Another run may be appending too, so nothing is ever cut off, and the lines go in one write.
      const closing = (await file.stat()).size > this.offset ? `${CUT_SHORT}\n` : '';
      const bytes = Buffer.from(closing + lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
      if ((await file.write(bytes)).bytesWritten < bytes.length) throw new OpsError(`The disk of ${this.path} is full`);
      await file.sync();
    } finally {
      await file.close();
    }
    if (this.isEmpty) await open(folder).then((directory) => directory.sync().finally(() => directory.close()));
    await this.catchUp();
  }

  private take(text: string): void {
    if (text.endsWith(CUT_SHORT)) return;
    let line: JournalEvent & JournalHeader & { at: number };
    try {
      line = JSON.parse(text);
    } catch {
      throw new OpsError(`The journal ${this.path} is damaged at byte ${this.offset}; restore it before going on`);
    }
    if (this.begun) this.history.add(line, line.at);
    else if (line.version !== JOURNAL_VERSION) {
      throw new UsageError(`${this.path} is not a journal of format ${JOURNAL_VERSION}; use the release that wrote it`);
    } else this.stored = line;
    this.begun = true;
  }
}

function ignoreAbsence(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
}
