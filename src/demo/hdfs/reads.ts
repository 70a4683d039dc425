import type { FileStatus } from '../../model/listing.ts';
import { EXECUTE, parseBits, READ, STICKY } from './acl.ts';
import type { Call, Operation } from './call.ts';
import { type Inode, Refusal } from './inode.ts';

/** HDFS orders names by their UTF-8 bytes, which it takes as signed. */
function sortKey(name: string): string {
  return Buffer.from(Buffer.from(name).map((byte) => byte ^ 0x80)).toString('latin1');
}

function list({ caller, path }: Call, after = ''): FileStatus[] {
  const inode = caller.get(path);
  if (!inode.children) return [inode.status()];
  caller.need(inode, READ | EXECUTE);
  const start = sortKey(after);
  return [...inode.children.values()]
    .map((child) => ({ child, key: sortKey(child.name) }))
    .filter(({ key }) => key > start)
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ child }) => child.status(child.name));
}

function listPage(call: Call): unknown {
  const { listLimit, httpFs } = call.behaviour;
  const rest = list(call, call.parameters.startafter);
  const remaining = Math.max(0, rest.length - listLimit);
  return {
    DirectoryListing: {
      partialListing: { FileStatuses: { FileStatus: rest.slice(0, listLimit) } },
      remainingEntries: httpFs ? Math.sign(remaining) : remaining,
    },
  };
}

function summarise({ caller, path }: Call): ReturnType<Inode['usage']> & { quota: number; spaceQuota: number } {
  const root = caller.get(path);
  for (const inode of root.subtree()) if (inode.children) caller.need(inode, READ | EXECUTE);
  return { ...root.usage(), quota: root.quota, spaceQuota: root.spaceQuota };
}

export function readableFile({ caller, path }: Call): Inode {
  const file = caller.get(path, READ);
  if (file.children) throw new Refusal('FileNotFoundException', `Path is not a file: ${path}`);
  return file;
}

/** The GET operations. */
export const READS: Readonly<Record<string, Operation>> = {
  GETFILESTATUS: ({ caller, path }) => ({ FileStatus: caller.get(path).status() }),
  LISTSTATUS: (call) => ({ FileStatuses: { FileStatus: list(call) } }),
  LISTSTATUS_BATCH: listPage,
  GETCONTENTSUMMARY: (call) => ({
    ContentSummary: { ...summarise(call), snapshotLength: 0, snapshotFileCount: 0, snapshotDirectoryCount: 0 },
  }),
  GETQUOTAUSAGE: (call) => {
    const { fileCount, directoryCount, quota, spaceQuota, spaceConsumed } = summarise(call);
    return { QuotaUsage: { fileAndDirectoryCount: fileCount + directoryCount, quota, spaceQuota, spaceConsumed } };
  },
  OPEN: (call) => {
    const { path } = readableFile(call);
    const start = Number(call.parameters.offset ?? 0);
    const end = start + Number(call.parameters.length ?? Number.POSITIVE_INFINITY);
    return call.namespace.read(path).subarray(start, end);
  },
  GET_BLOCK_LOCATIONS: (call) => {
    const { length, open } = readableFile(call);
    return {
      LocatedBlocks: { fileLength: length, isUnderConstruction: open, isLastBlockComplete: !open, locatedBlocks: [] },
    };
  },
  GETACLSTATUS: ({ caller, path }) => {
    const { acl, owner, group, mode } = caller.get(path);
    return { AclStatus: { entries: acl, owner, group, permission: mode.toString(8), stickyBit: (mode & STICKY) > 0 } };
  },
  GETXATTRS: ({ caller, path }) => ({
    XAttrs: Object.entries(caller.get(path, READ).xattrs).map(([name, value]) => ({ name, value })),
  }),
  CHECKACCESS: ({ caller, path, parameters }) => {
    caller.get(path, parseBits(parameters.fsaction ?? ''));
  },
  GETHOMEDIRECTORY: ({ user }) => ({ Path: `/user/${user}` }),
};
