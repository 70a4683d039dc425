import { baseName, parentOf } from '../../model/location.ts';
import { inheritAcl } from './acl.ts';
import { Inode, NO_QUOTA, Refusal } from './inode.ts';

export const SUPERUSER = 'hdfs';

const ROOT_ID = 16385;
const DIRECTORY_MODE = 0o755;
const FILE_MODE = 0o644;
/** HDFS adds these bits to a directory that it makes on the way to another inode. */
const OWNER_MAY_ADD = 0o300;
const REPLICATION = 3;

/** For a new inode. Missing parents get the same owner and group. */
export interface Attributes {
  readonly owner?: string;
  readonly group?: string;
  readonly mode?: number;
}

/** Real contents, or only a length. */
export type Content = Buffer | string | number;

/** Follows its file through a rename, as a real writer does. */
export interface FileWriter {
  write(content: Content): void;
  close(): void;
}

/** An in-memory HDFS namespace. Its calls are synchronous and check no permission. Paths are absolute and literal. */
export class Namespace {
  clock: () => number = Date.now;
  /** Each user's groups. */
  readonly groups = new Map<string, readonly string[]>();
  readonly root = Object.assign(new Inode(ROOT_ID, 'DIRECTORY'), {
    owner: SUPERUSER,
    group: 'supergroup',
    mode: DIRECTORY_MODE,
  });
  private lastId = ROOT_ID;

  find(path: string): Inode | undefined {
    const { inode, missing } = this.descend(path);
    return missing.length === 0 ? inode : undefined;
  }

  get(path: string): Inode {
    const inode = this.find(path);
    if (!inode) throw new Refusal('FileNotFoundException', `File does not exist: ${path}`);
    return inode;
  }

  /** The deepest inode that exists along `path`, and the names that are left. */
  descend(path: string): { inode: Inode; missing: string[] } {
    const names = path.split('/').filter((name) => name !== '');
    let inode = this.root;
    for (const [depth, name] of names.entries()) {
      const child = inode.children?.get(name);
      if (!child) return { inode, missing: names.slice(depth) };
      inode = child;
    }
    return { inode, missing: [] };
  }

  /** Every file at or below `path`, hidden ones too. */
  files(path: string): Inode[] {
    return [...(this.find(path)?.subtree() ?? [])].filter((inode) => !inode.children);
  }

  read(path: string): Buffer {
    const file = this.get(path);
    if (file.children) throw new Refusal('FileNotFoundException', `Path is not a file: ${path}`);
    return file.content ?? Buffer.alloc(file.length);
  }

  mkdirs(path: string, attributes: Attributes = {}): Inode {
    const { inode, missing } = this.descend(path);
    if (!inode.children) {
      if (missing.length === 0) throw new Refusal('FileAlreadyExistsException', `Path is not a directory: ${path}`);
      throw new Refusal('ParentNotDirectoryException', `${inode.path} (is not a directory)`);
    }
    return missing.reduce((parent, name, depth) => {
      const mode = (attributes.mode ?? DIRECTORY_MODE) | (depth < missing.length - 1 ? OWNER_MAY_ADD : 0);
      return this.add(parent, name, 'DIRECTORY', { ...attributes, mode });
    }, inode);
  }

  /** Creates or replaces a closed file. */
  write(path: string, content: Content, attributes: Attributes = {}): Inode {
    if (this.find(path)?.children) {
      throw new Refusal('FileAlreadyExistsException', `${path} already exists as a directory`);
    }
    const { inode: above } = this.descend(parentOf(path));
    if (!above.children) throw new Refusal('ParentNotDirectoryException', `${above.path} (is not a directory)`);
    const parent = this.mkdirs(parentOf(path), { ...attributes, mode: above.mode | OWNER_MAY_ADD });
    this.delete(path);
    const file = this.add(parent, baseName(path), 'FILE', { mode: FILE_MODE, ...attributes });
    file.ecPolicy = parent.status().ecPolicy;
    file.replication = REPLICATION;
    this.append(path, content);
    return file;
  }

  append(path: string, content: Content): void {
    const writer = this.open(path);
    try {
      writer.write(content);
    } finally {
      writer.close();
    }
  }

  /** Opens a file for writing, and creates it if need be. Its length and time stay frozen until it is closed. */
  open(path: string): FileWriter {
    const file = this.find(path) ?? this.write(path, '');
    if (file.children) throw new Refusal('FileAlreadyExistsException', `Cannot append to directory ${path}`);
    if (file.open) throw new Refusal('AlreadyBeingCreatedException', `${path} is already open for writing`);
    file.open = true;
    let length = file.length;
    return {
      write: (content) => {
        const added = typeof content === 'number' ? content : Buffer.byteLength(content);
        checkQuotas([...file.lineage()], 0, added * file.replication);
        const before = length === 0 ? Buffer.alloc(0) : file.content;
        file.content =
          typeof content === 'number' ? undefined : before && Buffer.concat([before, Buffer.from(content)]);
        length += added;
      },
      close: () => {
        Object.assign(file, { open: false, length, modificationTime: this.clock() });
      },
    };
  }

  /** Moves the inode unchanged. It fails if `to` exists. */
  rename(from: string, to: string): void {
    const inode = this.get(from);
    const parent = this.get(parentOf(to));
    if (!parent.children) throw new Refusal('ParentNotDirectoryException', `${parent.path} (is not a directory)`);
    if (this.find(to)) throw new Refusal('FileAlreadyExistsException', `rename destination ${to} already exists`);
    if (parent.nearest((above) => above === inode)) {
      throw new Refusal('IOException', `Rename destination ${to} is a directory or file under source ${from}`);
    }
    const zoneOf = (directory?: Inode): Inode | undefined => directory?.nearest((above) => above.encryptionZone);
    if (zoneOf(inode.parent) !== zoneOf(parent)) {
      throw new Refusal('IOException', `${from} can't be moved into or out of an encryption zone.`);
    }
    const { fileCount, directoryCount, spaceConsumed } = inode.usage();
    const entered = [...parent.lineage()].filter((directory) => !inode.nearest((above) => above === directory));
    checkQuotas(entered, fileCount + directoryCount, spaceConsumed);
    this.delete(from);
    this.link(parent, baseName(to), inode);
  }

  /** Deletes a whole subtree. False when nothing was there. */
  delete(path: string): boolean {
    const inode = this.find(path);
    if (!inode?.parent) return false;
    inode.parent.children?.delete(inode.name);
    this.touch(inode.parent);
    return true;
  }

  /** Sets the modification time of everything at or below `path`. */
  backdate(path: string, time: number): void {
    for (const inode of this.get(path).subtree()) inode.modificationTime = time;
  }

  private add(parent: Inode, name: string, type: 'FILE' | 'DIRECTORY', attributes: Attributes): Inode {
    checkQuotas([...parent.lineage()], 1, 0);
    const inode = new Inode(++this.lastId, type);
    inode.owner = attributes.owner ?? SUPERUSER;
    inode.group = attributes.group ?? parent.group;
    inode.mode = attributes.mode ?? FILE_MODE;
    inode.modificationTime = this.clock();
    inheritAcl(inode, parent);
    this.link(parent, name, inode);
    return inode;
  }

  private link(parent: Inode, name: string, inode: Inode): void {
    inode.name = name;
    inode.parent = parent;
    parent.children?.set(name, inode);
    this.touch(parent);
  }

  /** Only the direct parent notices a change, and its time never goes back. */
  private touch(directory: Inode): void {
    directory.modificationTime = Math.max(directory.modificationTime, this.clock());
  }
}

function checkQuotas(directories: readonly Inode[], names: number, space: number): void {
  for (const directory of directories) {
    if (directory.quota === NO_QUOTA && directory.spaceQuota === NO_QUOTA) continue;
    const { fileCount, directoryCount, spaceConsumed } = directory.usage();
    if (names > 0 && directory.quota !== NO_QUOTA && fileCount + directoryCount + names > directory.quota) {
      throw new Refusal('NSQuotaExceededException', `The NameSpace quota of directory ${directory.path} is exceeded`);
    }
    if (space > 0 && directory.spaceQuota !== NO_QUOTA && spaceConsumed + space > directory.spaceQuota) {
      throw new Refusal('DSQuotaExceededException', `The DiskSpace quota of ${directory.path} is exceeded`);
    }
  }
}
