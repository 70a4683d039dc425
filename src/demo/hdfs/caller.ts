import { parentOf } from '../../model/location.ts';
import { EXECUTE, formatBits, permits, STICKY, WRITE } from './acl.ts';
import { type Inode, Refusal } from './inode.ts';
import { type Namespace, SUPERUSER } from './namespace.ts';

/** The permission checks of one user's call. */
export class Caller {
  readonly isSuperuser: boolean;
  readonly groups: readonly string[];
  readonly user: string;
  private readonly namespace: Namespace;

  constructor(namespace: Namespace, user: string) {
    this.namespace = namespace;
    this.user = user;
    this.groups = namespace.groups.get(user) ?? [];
    this.isSuperuser = user === SUPERUSER || this.groups.includes('supergroup');
  }

  deny(reason: string): never {
    throw new Refusal('AccessControlException', reason);
  }

  need(inode: Inode, wanted: number): void {
    if (this.isSuperuser || permits(inode, this.user, this.groups, wanted)) return;
    const subject = `inode="${inode.path}":${inode.owner}:${inode.group}`;
    this.deny(`Permission denied: user=${this.user}, access=${formatBits(wanted)}, ${subject}`);
  }

  /** The inode at `path`, if the caller may pass through every directory above it. */
  find(path: string): Inode | undefined {
    const { inode, missing } = this.namespace.descend(path);
    const above = missing.length === 0 ? inode.parent : inode;
    if (above && !above.children) this.deny(`${above.path} (is not a directory)`);
    for (const directory of above?.lineage() ?? []) this.need(directory, EXECUTE);
    return missing.length === 0 ? inode : undefined;
  }

  get(path: string, wanted = 0): Inode {
    const inode = this.find(path) ?? this.namespace.get(path);
    this.need(inode, wanted);
    return inode;
  }

  owned(path: string): Inode {
    const inode = this.get(path);
    if (this.isSuperuser || inode.owner === this.user) return inode;
    return this.deny(`Permission denied. user=${this.user} is not the owner of inode=${path}`);
  }

  mayCreate(path: string): void {
    const { inode } = this.namespace.descend(parentOf(path));
    if (inode.children) this.get(inode.path, WRITE | EXECUTE);
  }

  mayRemove(inode: Inode): void {
    const parent = this.get(parentOf(inode.path), WRITE | EXECUTE);
    if (parent.mode & STICKY && !this.isSuperuser && ![parent.owner, inode.owner].includes(this.user)) {
      this.deny(`Permission denied by sticky bit: user=${this.user}, path="${inode.path}"`);
    }
  }
}
