import type { PbfReader } from 'pbf';
import type { FileStatus } from '../../model/listing.ts';
import { damaged } from './damage.ts';
import type { Dictionary } from './dictionary.ts';
import { BYTES, FIXED64, hasMore, Message, nestedEnd, tag, VARINT } from './protobuf.ts';

type Status = { -readonly [Key in keyof FileStatus]: FileStatus[Key] };

/** What an inode takes from its directory, unless it says otherwise. */
export type Inherited = Pick<FileStatus, 'storagePolicy' | 'encBit' | 'ecPolicy'>;

const INODE = {
  id: tag(2, VARINT),
  name: tag(3, BYTES),
  file: tag(4, BYTES),
  directory: tag(5, BYTES),
  symlink: tag(6, BYTES),
};
const FILE = {
  replication: tag(1, VARINT),
  modificationTime: tag(2, VARINT),
  blockSize: tag(4, VARINT),
  permission: tag(5, FIXED64),
  block: tag(6, BYTES),
  acl: tag(8, BYTES),
  storagePolicy: tag(10, VARINT),
  ecPolicy: tag(12, VARINT),
};
const DIRECTORY = {
  modificationTime: tag(1, VARINT),
  permission: tag(4, FIXED64),
  acl: tag(5, BYTES),
  attributes: tag(6, BYTES),
};
const SYMLINK = { permission: tag(1, FIXED64), modificationTime: tag(3, VARINT) };
const BLOCK_LENGTH = tag(3, VARINT);
const ATTRIBUTES = 1;
const ATTRIBUTE = { name: 1, value: 2 };
const NAMESPACES = ['user', 'trusted', 'security', 'system', 'raw'];
/** The policy's name follows its length. */
const EC_NAME_OFFSET = 4;
/** A directory with this policy opts out of its parent's. */
const NO_ERASURE_CODING = 'replication';

const MODE_MASK = 0o1777;
const OCTAL_MODES = Array.from({ length: MODE_MASK + 1 }, (_, mode) => mode.toString(8));

/** Turns an inode's record into the status that WebHDFS lists for it. */
export class InodeDecoder {
  constructor(private readonly dictionary: Dictionary) {}

  decode(pbf: PbfReader, childrenNum: number, parent: Inherited): FileStatus {
    const status = blankStatus(childrenNum, parent);
    for (const end = nestedEnd(pbf, pbf.length); hasMore(pbf, end); ) {
      const key = pbf.readVarint();
      if (key === INODE.id) status.fileId = pbf.readVarint();
      else if (key === INODE.name) status.pathSuffix = readName(pbf, nestedEnd(pbf, end));
      else if (key === INODE.file) this.readFile(pbf, nestedEnd(pbf, end), status);
      else if (key === INODE.directory) this.readDirectory(pbf, nestedEnd(pbf, end), status, parent);
      else if (key === INODE.symlink) this.readSymlink(pbf, nestedEnd(pbf, end), status);
      else pbf.skip(key);
    }
    if (status.permission === '') damaged(`inode ${status.fileId} has no permission`);
    if (childrenNum > 0 && status.type !== 'DIRECTORY') damaged(`the file ${status.fileId} has children`);
    return status;
  }

  private readFile(pbf: PbfReader, end: number, status: Status): void {
    while (hasMore(pbf, end)) {
      const key = pbf.readVarint();
      if (key === FILE.block) status.length += readBlockLength(pbf, nestedEnd(pbf, end));
      else if (key === FILE.replication) status.replication = pbf.readVarint();
      else if (key === FILE.modificationTime) status.modificationTime = pbf.readVarint(true);
      else if (key === FILE.blockSize) status.blockSize = pbf.readVarint();
      else if (key === FILE.permission) this.readPermission(pbf, status);
      else if (key === FILE.storagePolicy) status.storagePolicy = pbf.readVarint() || status.storagePolicy;
      else if (key === FILE.ecPolicy) this.readEcPolicy(pbf, status);
      else {
        if (key === FILE.acl) status.aclBit = true;
        pbf.skip(key);
      }
    }
  }

  private readDirectory(pbf: PbfReader, end: number, status: Status, parent: Inherited): void {
    status.type = 'DIRECTORY';
    if (parent.ecPolicy) status.ecPolicy = parent.ecPolicy;
    if (this.dictionary.snapshottable.has(status.fileId ?? 0)) status.snapshotEnabled = true;
    while (hasMore(pbf, end)) {
      const key = pbf.readVarint();
      if (key === DIRECTORY.modificationTime) status.modificationTime = pbf.readVarint(true);
      else if (key === DIRECTORY.permission) this.readPermission(pbf, status);
      else if (key === DIRECTORY.attributes) this.readAttributes(pbf, nestedEnd(pbf, end), status);
      else {
        if (key === DIRECTORY.acl) status.aclBit = true;
        pbf.skip(key);
      }
    }
  }

  private readSymlink(pbf: PbfReader, end: number, status: Status): void {
    status.type = 'SYMLINK';
    while (hasMore(pbf, end)) {
      const key = pbf.readVarint();
      if (key === SYMLINK.permission) this.readPermission(pbf, status);
      else if (key === SYMLINK.modificationTime) status.modificationTime = pbf.readVarint(true);
      else pbf.skip(key);
    }
  }

  /** From the top: 24 bits for the owner, 24 for the group, 16 for the mode. */
  private readPermission(pbf: PbfReader, status: Status): void {
    const low = pbf.readSFixed32();
    const high = pbf.readSFixed32();
    const { users, groups } = this.dictionary;
    status.owner = users.get(high >>> 8) ?? damaged('an owner has no name');
    status.group = groups.get(((high & 0xff) << 16) | (low >>> 16)) ?? damaged('a group has no name');
    status.permission = OCTAL_MODES[low & MODE_MASK] ?? '';
  }

  /** A striped file has no replication of its own, and the NameNode reports 1. */
  private readEcPolicy(pbf: PbfReader, status: Status): void {
    status.ecPolicy = this.dictionary.ecPolicies.get(pbf.readVarint()) ?? damaged('a file has an unknown EC policy');
    status.replication = 1;
  }

  /** A directory keeps its policies and its encryption zone in extended attributes. */
  private readAttributes(pbf: PbfReader, end: number, status: Status): void {
    for (const attribute of Message.at(pbf, end).messages(ATTRIBUTES)) {
      const name = this.attributeName(attribute.number(ATTRIBUTE.name) ?? 0);
      const value = attribute.bytes(ATTRIBUTE.value);
      if (name === 'raw.hdfs.crypto.encryption.zone') status.encBit = true;
      if (name === 'system.hsm.block.storage.policy.id') status.storagePolicy = value?.[0] || status.storagePolicy;
      if (name === 'system.hdfs.erasurecoding.policy') status.ecPolicy = value?.toString('utf8', EC_NAME_OFFSET);
    }
    if (status.ecPolicy === NO_ERASURE_CODING) delete status.ecPolicy;
    pbf.pos = end;
  }

  /** From the top: the namespace's two low bits, 24 for the name, then the namespace's third bit. */
  private attributeName(bits: number): string {
    const namespace = NAMESPACES[(bits >>> 30) | (((bits >>> 5) & 1) << 2)];
    return `${namespace}.${this.dictionary.attributes.get((bits >>> 6) & 0xff_ffff)}`;
  }
}

function blankStatus(childrenNum: number, parent: Inherited): Status {
  const status: Status = {
    pathSuffix: '',
    type: 'FILE',
    length: 0,
    blockSize: 0,
    replication: 0,
    modificationTime: 0,
    owner: '',
    group: '',
    permission: '',
    fileId: 0,
    childrenNum,
    storagePolicy: parent.storagePolicy ?? 0,
  };
  if (parent.encBit) status.encBit = true;
  return status;
}

function readName(pbf: PbfReader, end: number): string {
  const name = (pbf.buf as Buffer).toString(undefined, pbf.pos, end);
  pbf.pos = end;
  return name;
}

function readBlockLength(pbf: PbfReader, end: number): number {
  let length = 0;
  while (hasMore(pbf, end)) {
    const key = pbf.readVarint();
    if (key === BLOCK_LENGTH) length = pbf.readVarint();
    else pbf.skip(key);
  }
  return length;
}
