import { codeOf, messageOf, OpsError, UsageError } from '../../model/errors.ts';

/** Throws what `explain` turns into the message about a damaged image. */
export function damaged(what: string): never {
  throw new Error(what);
}

/** Any failure to decode means damage, whether this reader, zlib or the protobuf library noticed it. */
export function explain(file: string, error: unknown): OpsError {
  if (error instanceof OpsError) return error;
  if (codeOf(error) === 'ENOSPC') {
    return new OpsError(`There is no room to decompress the fsimage ${file}. Set TMPDIR to a larger disk.`);
  }
  if (error instanceof Error && 'syscall' in error) {
    return new UsageError(`Cannot read the fsimage ${file}: ${error.message}`);
  }
  return new UsageError(
    `The fsimage ${file} is damaged: ${messageOf(error)}. Fetch it again with "hdfs dfsadmin -fetchImage".`,
  );
}
