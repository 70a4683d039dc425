import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, UsageError } from '../model/errors.ts';
import { isMapping } from './settings/setting.ts';

export interface ConfigFile {
  /** Undefined when there is none. */
  readonly path: string | undefined;
  readonly values: Readonly<Record<string, unknown>>;
}

const FILE_NAME = 'impala-ops.yaml';

function usualPlaces(): string[] {
  const userFolder = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  return [FILE_NAME, join(userFolder, 'impala-ops', FILE_NAME), join('/etc/impala-ops', FILE_NAME)];
}

/** Reads the named file, or else the first that exists in the usual places. */
export async function readConfigFile(named: string | undefined): Promise<ConfigFile> {
  const path = named || usualPlaces().find((place) => existsSync(place));
  if (path === undefined) return { path, values: {} };
  const source = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new UsageError(`Cannot read the config file ${path} (${codeOf(error)}); check --config`);
  });
  const { LineCounter, parseDocument } = await import('yaml');
  const lineCounter = new LineCounter();
  // The failsafe schema keeps every value as text: version 2.10 must not become the number 2.1.
  const document = parseDocument(source, { schema: 'failsafe', prettyErrors: false, lineCounter });
  const [error] = document.errors;
  if (error) {
    // YAML's own message can quote the line, and the line can hold a password.
    const cause = error.code.toLowerCase().replaceAll('_', ' ');
    throw new UsageError(`${path}, line ${lineCounter.linePos(error.pos[0]).line}: not valid YAML (${cause})`);
  }
  const values: unknown = document.toJS() || {};
  if (!isMapping(values)) throw new UsageError(`${path} must hold "key: value" lines`);
  return { path, values };
}
