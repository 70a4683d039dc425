import { readFile } from 'node:fs/promises';
import { codeOf, UsageError } from '../model/errors.ts';

/** The text of a file that an operator named, with the flag that names it where that is not obvious. */
export async function readNamedFile(file: string, flag?: string): Promise<string> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new UsageError(`Cannot read ${file} (${codeOf(error)})${flag ? `; check ${flag}` : ''}`);
  });
  return new TextDecoder().decode(bytes);
}

/** The first line of what `source` gave. Spaces belong to the password. */
export function passwordIn(text: string, source: string): string {
  const line = /[^\r\n]+/.exec(text)?.[0];
  if (line === undefined) throw new UsageError(`${source} gave an empty password`);
  return line;
}

/** The certificates of `--ca-file`. */
export async function readAuthorities(file: string): Promise<string> {
  const text = await readNamedFile(file, '--ca-file');
  if (text.includes('-----BEGIN CERTIFICATE-----')) return text;
  throw new UsageError(`${file} holds no PEM certificate; a Java truststore converts with "keytool -list -rfc"`);
}
