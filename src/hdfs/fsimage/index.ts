import type { FileStatus } from '../../model/listing.ts';
import { explain } from './damage.ts';
import { readDictionary } from './dictionary.ts';
import { ImageFile } from './image-file.ts';
import { InodeDecoder } from './inode.ts';
import { InodeIndex } from './inode-index.ts';
import { Namespace } from './namespace.ts';
import { Records } from './records.ts';
import { Tree } from './tree.ts';

/**
 * The live files and directories of an fsimage, as WebHDFS listed them when it was saved. Paths are raw and absolute,
 * and lead through no symlink or snapshot. Inodes are decoded when asked for, so either call can find damage and throw.
 */
export interface ImageNamespace {
  status(path: string): FileStatus | undefined;
  /** A directory's children, in the NameNode's order. A file lists as itself, with no name. */
  list(path: string): FileStatus[] | undefined;
  close(): void;
}

async function index(image: ImageFile): Promise<Namespace> {
  await image.open();
  const decoder = new InodeDecoder(await readDictionary(image));
  const section = await image.section('INODE', { required: true });
  const inodes = await InodeIndex.read(section);
  return new Namespace(await Tree.read(image, inodes), new Records(section, inodes.offsets), decoder);
}

/** Indexes a binary fsimage. Only its shape is kept in memory, so the file stays open until `close`. */
export async function readImage(file: string): Promise<ImageNamespace> {
  const explained = <Result>(work: () => Result): Result => {
    try {
      return work();
    } catch (error) {
      throw explain(file, error);
    }
  };
  const image = explained(() => new ImageFile(file));
  const namespace = await index(image).catch((error) => {
    image.close();
    throw explain(file, error);
  });
  return {
    status: (path) => explained(() => namespace.status(path)),
    list: (path) => explained(() => namespace.list(path)),
    close: () => image.close(),
  };
}
