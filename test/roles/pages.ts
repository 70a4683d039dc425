import { tempDir } from '../helpers/cli.ts';
import { nodeName, saved } from './fixtures.ts';

/** A coordinator's debug pages. `roles` has a letter for each daemon: coordinator, executor or both. */
export function debugPages({ roles = 'cee', flags = {}, duration = '2s001ms' }): Record<string, unknown> {
  const backends = [...roles].map((role, at) => ({
    address: `${nodeName(at + 1)}:22000`,
    krpc_address: `192.0.2.${at + 1}:27000`,
    is_coordinator: role !== 'e',
    is_executor: role !== 'c',
  }));
  const current = {
    hostname: nodeName(1),
    idle_query_timeout: '1800',
    idle_session_timeout: '7200',
    use_local_catalog: 'false',
    catalog_topic_mode: 'full',
    compact_catalog_topic: 'true',
    invalidate_tables_timeout_s: '0',
    ...flags,
  };
  return {
    backends: { backends },
    varz: { flags: Object.entries(current).map(([name, value]) => ({ name, type: 'string', current: value })) },
    queries: { in_flight_queries: [{ duration: '90h1m', waiting: true }], completed_queries: [{ duration }] },
  };
}

export function savedPages(options: Parameters<typeof debugPages>[0]) {
  const folder = tempDir();
  for (const [name, page] of Object.entries(debugPages(options))) saved(`${name}.json`, page, folder);
  return folder;
}
