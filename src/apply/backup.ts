import type { Filesystem } from '../hdfs/filesystem.ts';
import { walk } from '../hdfs/walk.ts';
import type { Entry, FileStatus } from '../model/listing.ts';
import { joinPath, parentOf } from '../model/location.ts';
import { sha256 } from '../plan/folder.ts';
import { sum } from '../support/collections.ts';
import { type FileMark, type Kept, markOf, type Swap } from './records.ts';

/**
 * Each backup is alone in a directory, whose removal makes a delayed rename fail. Its own name is hidden, because
 * HttpFS moves a directory inside one that a writer has just made at the destination.
 */
export function backupPath(backups: string, swap: string): string {
  return joinPath(backups, swap, `.${swap}`);
}

export function backupsOf({ backup }: Swap): string {
  return parentOf(parentOf(backup));
}

/** What the NameNode keeps for a directory with these inodes in it. */
export function objectsOf(inodes: readonly FileStatus[]): number {
  return 1 + sum(inodes, ({ length, blockSize }) => 1 + (blockSize > 0 ? Math.ceil(length / blockSize) : 0));
}

export function keptIn(entries: readonly Entry[]): Kept {
  const files = entries.map(({ status }) => status).filter(({ type }) => type !== 'DIRECTORY');
  const marks = entries.map(({ path, status }) => (status.type === 'DIRECTORY' ? path : [path, markOf(status)]));
  return {
    digest: sha256(JSON.stringify(marks)),
    files: files.length,
    bytes: sum(files, ({ length }) => length),
    objects: objectsOf(entries.map(({ status }) => status)),
  };
}

/** The first of the marked files that is not in the listing exactly as marked. */
export function firstChanged(marks: readonly FileMark[], children: readonly FileStatus[]): string | undefined {
  const present = new Set(children.map((status) => markOf(status).join('/')));
  return marks.find((mark) => !present.has(mark.join('/')))?.[0];
}

/**
 * The first of these files that is open for writing. Ask before listing: an open file's length stays frozen, so only
 * a listing made afterwards shows a file that was closed in between.
 */
export async function firstOpen(
  filesystem: Filesystem,
  directory: string,
  names: readonly string[],
): Promise<string | undefined> {
  const open = await Promise.all(names.map((name) => filesystem.isOpenForWriting(joinPath(directory, name))));
  return names[open.indexOf(true)];
}

/** A backup's entries if it is exactly as its swap left it, else what is wrong. Undefined if it has gone. */
export async function examineBackup(
  filesystem: Filesystem,
  path: string,
  kept: Kept,
): Promise<Entry[] | string | undefined> {
  const files = (await walk(filesystem, path))?.filter(({ status }) => status.type === 'FILE') ?? [];
  const open = await firstOpen(
    filesystem,
    path,
    files.map((file) => file.path),
  );
  if (open) return `${joinPath(path, open)} is open for writing`;
  const entries = await walk(filesystem, path);
  return (
    entries && (keptIn(entries).digest === kept.digest ? entries : `the backup ${path} has changed since the swap`)
  );
}

/** The children that have the marked files' names. */
export function among(children: readonly FileStatus[], marks: readonly FileMark[]): FileStatus[] {
  const names = new Set(marks.map(([name]) => name));
  return children.filter(({ pathSuffix }) => names.has(pathSuffix));
}
