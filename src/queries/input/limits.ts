import { UsageError } from '../../model/errors.ts';
import { formatBytes, GB, MB } from '../../support/units.ts';

/** Sizes are those after decompression. */
export const LIMITS = {
  /** A file that is streamed. */
  fileBytes: 16 * GB,
  /** What is held whole: a text file, a JSON document, or one archived profile. */
  documentBytes: 128 * MB,
  /** One line of a log. Impala itself refuses a statement over 16 MB. */
  lineBytes: 32 * MB,
  jsonDepth: 1000,
  planOperators: 5000,
} as const;

export function tooLarge(what: string, limit: number): UsageError {
  return new UsageError(`${what} is over the limit of ${formatBytes(limit)}, counted after decompression`);
}
