import { OpsError } from '../model/errors.ts';
import type { FileStatus } from '../model/listing.ts';
import { parentOf } from '../model/location.ts';
import type { Place } from './filesystem.ts';

/** The path itself if it exists, or else the closest directory above it that does. */
export async function nearestExisting({ filesystem, path }: Place): Promise<{ path: string; status: FileStatus }> {
  const status = await filesystem.status(path);
  if (status) return { path, status };
  if (path === '/') throw new OpsError(`${filesystem.uri} has no root directory`);
  return nearestExisting({ filesystem, path: parentOf(path) });
}

/** The top of the run of encrypted directories that an encrypted path is in. WebHDFS has no call that names a zone. */
export async function zoneRoot({ filesystem, path }: Place): Promise<string> {
  let root = path;
  while (root !== '/' && (await filesystem.status(parentOf(root)))?.encBit) root = parentOf(root);
  return root;
}
