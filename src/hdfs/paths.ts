import { OpsError } from '../model/errors.ts';

/** Characters that no server or proxy misreads. `=` stays raw, because some take `%3D` literally. */
const PLAIN = /^[\w/=.-]*$/;
/** A relative path, a colon, or an empty, `.` or `..` segment. */
const INVALID = /^(?!\/)|:|\/\/|\/\.\.?(\/|$)|.\/$/s;

export function checkPath(path: string): string {
  if (INVALID.test(path)) throw new OpsError(`"${path}" is not a valid HDFS path`);
  return path;
}

/** Encodes a literal path exactly once. Hive's own escapes are part of the name, so `p=a%3Ab` becomes `p=a%253Ab`. */
export function encodePath(path: string): string {
  if (PLAIN.test(checkPath(path))) return path;
  return encodeURIComponent(path).replaceAll('%2F', '/').replaceAll('%3D', '=');
}

export type Parameters = Readonly<Record<string, string | number | boolean | undefined>>;

/** Each parameter starts with `&`. */
export function encodeParameters(parameters: Parameters): string {
  return Object.entries(parameters)
    .map(([name, value]) => (value === undefined ? '' : `&${name}=${encodeURIComponent(value)}`))
    .join('');
}
