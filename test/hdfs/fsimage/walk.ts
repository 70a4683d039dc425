import { readImage } from '../../../src/hdfs/fsimage/index.ts';
import type { FileStatus } from '../../../src/model/listing.ts';

/** Every path below the root with its status, depth first and in listing order. */
export async function walk(list: (path: string) => FileStatus[] | Promise<FileStatus[]>) {
  const found: [string, FileStatus][] = [];
  async function visit(parent: string) {
    for (const status of await list(parent || '/')) {
      const path = `${parent}/${status.pathSuffix}`;
      found.push([path, status]);
      if (status.type === 'DIRECTORY') await visit(path);
    }
  }
  await visit('');
  return found;
}

export async function walkImage(file: string) {
  const image = await readImage(file);
  try {
    return await walk((path) => image.list(path)!);
  } finally {
    image.close();
  }
}
