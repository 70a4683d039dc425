/** Where Hive puts rows whose key is NULL or the empty string. */
export const DEFAULT_PARTITION = '__HIVE_DEFAULT_PARTITION__';

// biome-ignore lint/suspicious/noControlCharactersInRegex: Hive escapes control characters
const ESCAPED = /[\u0000-\u001f\u007f"#%'*/:=?\\[\]^{]/g;

export function escapePathName(text: string): string {
  return text.replace(ESCAPED, (found) => `%${found.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/** Each `%XX` is one character, not a UTF-8 byte, and a malformed `%` stays: `decodeURIComponent` would be wrong. */
export function unescapePathName(text: string): string {
  return text.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** The values in a partition's name, in key order. The default partition's is null. */
export function partitionValues(name: string): (string | null)[] {
  if (name === '') return [];
  return name.split('/').map((pair) => {
    const value = unescapePathName(pair.slice(pair.indexOf('=') + 1));
    return value === DEFAULT_PARTITION ? null : value;
  });
}

export function partitionName(keys: readonly string[], values: readonly (string | null)[]): string {
  return keys
    .map((key, index) => `${escapePathName(key.toLowerCase())}=${escapePathName(values[index] || DEFAULT_PARTITION)}`)
    .join('/');
}
