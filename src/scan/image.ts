import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Filesystem } from '../hdfs/filesystem.ts';
import type { ImageNamespace } from '../hdfs/fsimage/index.ts';
import { OpsError } from '../model/errors.ts';

/** In place of a file: download the latest image. */
export const FROM_NAMENODE = 'namenode';

/** The fsimage of a scan, which tables start without. Both are absent if there is none. */
export interface Image {
  /** Never fails. It settles once `namespace` is there, or will not be. */
  loading?: Promise<void>;
  namespace?: ImageNamespace;
}

export interface ImageContext {
  readonly filesystem: Filesystem;
  /** A folder that is cleared after the scan. */
  readonly scratch: string;
  readonly signal: AbortSignal;
  readonly warn: (line: string) => void;
}

/** Undefined when the NameNode will not hand it over, since listing gives the same result. */
export async function loadImage(source: string, context: ImageContext): Promise<ImageNamespace | undefined> {
  const [file, { readImage }] = await Promise.all([
    source === FROM_NAMENODE ? download(context) : source,
    import('../hdfs/fsimage/index.ts'),
  ]);
  return file === undefined ? undefined : readImage(file);
}

async function download({ filesystem, scratch, signal, warn }: ImageContext): Promise<string | undefined> {
  // The image names every file of the cluster, those that other accounts here may not see among them.
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const file = join(scratch, 'fsimage');
  try {
    await filesystem.downloadImage(file);
    return file;
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof OpsError)) throw error;
    warn(`Cannot fetch the fsimage, so the scan lists the directories instead: ${error.message}`);
    return undefined;
  }
}
