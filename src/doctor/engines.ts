import { runScript } from '../engines/client.ts';
import { OpsError } from '../model/errors.ts';
import { compareVersions } from '../model/impala-version.ts';
import type { Engine } from '../model/table.ts';
import { MINUTE } from '../support/units.ts';
import { failed, ok, skipped, type Verdict, warning } from './check.ts';
import type { DoctorSettings } from './settings.ts';

/** Spark on a busy YARN queue can take minutes to start. */
const LONGEST_START = 5 * MINUTE;
const TOKEN = 'impala-ops';

/** Runs one statement that reads no table. */
export async function checkEngine(engine: Engine, settings: DoctorSettings, signal: AbortSignal): Promise<Verdict> {
  const key = `engines.${engine}.command`;
  if (!settings.engines[engine]) {
    if (engine !== 'impala') return skipped(`${key} is not set`);
    return warning(
      `${key} is not set, so apply cannot run REFRESH`,
      'set it in the config, or apply with --no-refresh',
    );
  }
  const fix = `run ${key} by hand, and correct it until it connects without a prompt`;
  const limited = { ...settings, statementTimeout: Math.min(settings.statementTimeout, LONGEST_START) };
  const sql = `SELECT '${TOKEN}'${engine === 'impala' ? ', version()' : ''};\n`;
  try {
    const row = (await runScript(engine, limited, sql, signal)).find(([first]) => first === TOKEN);
    if (!row) return failed('the client ends well, but prints no bare row', `take output options out of ${key}`);
    return checkVersion(row[1] ?? '', settings) ?? ok('runs a query');
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof OpsError) return failed(error.message, fix);
    throw error;
  }
}

function checkVersion(banner: string, { impalaVersion }: DoctorSettings): Verdict | undefined {
  const [, major, minor] = /impalad version (\d+)\.(\d+)/.exec(banner) ?? [];
  if (!major) return undefined;
  const [running, detail] = [
    { major: Number(major), minor: Number(minor) },
    `runs a query, on Impala ${major}.${minor}`,
  ];
  if (!impalaVersion || compareVersions(impalaVersion, running) <= 0) return ok(detail);
  return failed(`${detail}, but SQL is written for a newer one`, `set --impala-version ${major}.${minor}`);
}
