import type { Input } from '../input/input.ts';
import { kindOf } from '../input/kind.ts';
import type { Sink } from './statement.ts';

type Reader = (input: Input, sink: Sink) => Promise<void>;

const READERS = {
  auditLog: async () => (await import('./sources/audit-log.ts')).readAuditLog,
  profileLog: async () => (await import('./sources/archive.ts')).readArchive,
  managerQueries: async () => (await import('./sources/manager.ts')).readManagerQueries,
  queriesPage: async () => (await import('./sources/queries-page.ts')).readQueriesPage,
  queryLog: async () => (await import('./sources/query-log.ts')).readQueryLog,
} as const satisfies Record<string, () => Promise<Reader>>;

const IDS_REMEMBERED = 20_000;

/** Streams the statements of files of any accepted kind into one sink. */
export class LogReader {
  private recentIds = new Set<string>();
  private olderIds = new Set<string>();

  constructor(private readonly sink: Sink) {}

  async read(input: Input): Promise<void> {
    const kind = kindOf(input, Object.keys(READERS) as (keyof typeof READERS)[], 'profile');
    const reader = await READERS[kind]();
    // Copies of a page that are saved one after another overlap.
    const paged = kind === 'managerQueries' || kind === 'queriesPage';
    await reader(input, paged ? (statement) => this.isNew(statement.id) && this.sink(statement) : this.sink);
  }

  private isNew(id: string | undefined): boolean {
    if (id === undefined) return true;
    if (this.recentIds.has(id) || this.olderIds.has(id)) return false;
    if (this.recentIds.size >= IDS_REMEMBERED) [this.olderIds, this.recentIds] = [this.recentIds, new Set()];
    this.recentIds.add(id);
    return true;
  }
}
