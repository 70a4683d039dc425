import { isAtLeast } from '../model/impala-version.ts';
import { DAY, formatDuration, HOUR, MINUTE, SECOND } from '../support/units.ts';
import type { Host } from './cluster.ts';
import { type FlagName, flagsFor, hasFlag } from './flags.ts';
import type { RoleOptions } from './options.ts';
import type { Decision } from './roles-file.ts';

/** The flags that hold seconds. */
const TIMERS = {
  idle_query_timeout: {
    option: 'idleQueryTimeout',
    usual: 30 * MINUTE,
    purpose: 'Cancels a query whose client has stopped fetching, which frees its memory and its admission slot',
  },
  idle_session_timeout: {
    option: 'idleSessionTimeout',
    usual: 2 * HOUR,
    purpose: 'Expires a forgotten session. Its client must reconnect, so connection pools should recycle sooner',
  },
  invalidate_tables_timeout_s: {
    option: 'evictTablesAfter',
    usual: 2 * DAY,
    purpose: 'Evicts a table that nobody has used for this long; tables that daily jobs read stay loaded',
  },
} as const satisfies Partial<Record<FlagName, { option: keyof RoleOptions; usual: number; purpose: string }>>;

export interface StageFlags {
  readonly flags: Record<string, string>;
  readonly decisions: Decision[];
}

/** An option outranks what the site has set, which outranks the default. */
function timer(flag: keyof typeof TIMERS, host: Host | undefined, options: RoleOptions): StageFlags {
  const { option, usual, purpose } = TIMERS[flag];
  const today = Number(host?.today?.flags[flag]) * SECOND || undefined;
  const duration = options[option] ?? today ?? usual;
  const kept = options[option] === undefined && today !== undefined;
  const value = duration === 0 ? 'off' : formatDuration(duration);
  return {
    flags: { [flag]: String(Math.ceil(duration / SECOND)) },
    decisions: [{ stage: 2, subject: flag, value, reason: kept ? 'Kept as it is today' : purpose }],
  };
}

export function coordinatorTuning(host: Host, catalogd: Host | undefined, options: RoleOptions): StageFlags {
  const timers = [timer('idle_query_timeout', host, options), timer('idle_session_timeout', host, options)];
  const wanted = Object.assign({}, ...timers.map(({ flags }) => flags), {
    use_local_catalog: 'true',
    ...eviction(catalogd, options).flags,
  });
  return { flags: flagsFor(options.impalaVersion, wanted), decisions: timers.flatMap(({ decisions }) => decisions) };
}

/** Impala needs these on catalogd and on the coordinators alike. */
function eviction(catalogd: Host | undefined, options: RoleOptions): StageFlags {
  const { flags, decisions } = timer('invalidate_tables_timeout_s', catalogd, options);
  const reason = "Evicts the least used tenth of the tables when catalogd's heap is 60% full after a collection";
  return {
    flags: { ...flags, invalidate_tables_on_memory_pressure: 'true' },
    decisions: [...decisions, { stage: 2, subject: 'invalidate_tables_on_memory_pressure', value: 'true', reason }],
  };
}

export function catalogdTuning(catalogd: Host | undefined, options: RoleOptions): StageFlags {
  const version = options.impalaVersion;
  const evicting = eviction(catalogd, options);
  const flags = flagsFor(version, { catalog_topic_mode: 'minimal', ...evicting.flags });
  if (!hasFlag(version, 'use_local_catalog')) {
    const reason = `They need Impala 3.1${version ? '' : '; give --impala-version if yours is as new'}`;
    return { flags, decisions: [{ stage: 2, subject: 'Local catalog mode and eviction', value: 'left out', reason }] };
  }
  const caveat = isAtLeast(version, 3, 4)
    ? ''
    : '. Before Impala 3.4, INVALIDATE METADATA then fails without a table name';
  const reason = `Coordinators fetch the metadata that they need, and catalogd broadcasts only what has changed, by name${caveat}`;
  return {
    flags,
    decisions: [{ stage: 2, subject: 'Local catalog mode', value: 'on', reason }, ...evicting.decisions],
  };
}
