import type { FileStatus } from '../../model/listing.ts';
import { damaged } from './damage.ts';
import type { Inherited, InodeDecoder } from './inode.ts';
import { compareNames } from './name-order.ts';
import type { Records } from './records.ts';
import type { Tree } from './tree.ts';

const MAX_REMEMBERED_PARENTS = 4096;

interface Inode {
  readonly slot: number;
  readonly status: FileStatus;
  /** Where to look first for a child: a scan mostly asks for them in order. */
  likelyChild: number;
}

/** Resolves paths in an indexed image. */
export class Namespace {
  private readonly root: Inode;
  private readonly parents = new Map<string, Inode>();

  constructor(
    private readonly tree: Tree,
    private readonly records: Records,
    private readonly decoder: InodeDecoder,
  ) {
    // The NameNode calls the root snapshottable whether or not anyone has allowed it.
    const status = { ...this.statusOf(tree.root, {}), snapshotEnabled: true };
    this.root = { slot: tree.root, status, likelyChild: 0 };
  }

  status(path: string): FileStatus | undefined {
    const inode = this.resolve(path);
    return inode && { ...inode.status, pathSuffix: '' };
  }

  list(path: string): FileStatus[] | undefined {
    const inode = this.resolve(path);
    if (!inode) return undefined;
    if (inode.status.type !== 'DIRECTORY') return [{ ...inode.status, pathSuffix: '' }];
    const children: FileStatus[] = [];
    let previousName = '';
    for (let position = 0, count = this.prepareChildren(inode); position < count; position++) {
      const child = this.statusOf(this.tree.child(inode.slot, position), inode.status);
      if (compareNames(previousName, child.pathSuffix) >= 0) damaged(`the names in ${path} are out of order`);
      // Such a name would lead back to this directory, and a walk would never end.
      if (child.pathSuffix.startsWith('/')) damaged(`a name in ${path} starts with a slash`);
      previousName = child.pathSuffix;
      children.push(child);
    }
    return children;
  }

  private resolve(path: string): Inode | undefined {
    if (path === '') return this.root;
    const slash = path.lastIndexOf('/');
    const parent = slash < 0 ? undefined : this.resolveParent(path.slice(0, slash));
    const name = path.slice(slash + 1);
    return parent && name !== '' ? this.findChild(parent, name) : parent;
  }

  private resolveParent(path: string): Inode | undefined {
    const remembered = this.parents.get(path);
    if (remembered) return remembered;
    const inode = this.resolve(path);
    if (this.parents.size >= MAX_REMEMBERED_PARENTS) this.parents.clear();
    if (inode) this.parents.set(path, inode);
    return inode;
  }

  /** A binary search that starts at the likely child. */
  private findChild(parent: Inode, name: string): Inode | undefined {
    let low = 0;
    let high = this.prepareChildren(parent) - 1;
    for (let position = Math.min(parent.likelyChild, high); low <= high; position = (low + high) >>> 1) {
      const slot = this.tree.child(parent.slot, position);
      const status = this.statusOf(slot, parent.status);
      if (status.pathSuffix === name) {
        parent.likelyChild = position + 1;
        return { slot, status, likelyChild: 0 };
      }
      if (compareNames(status.pathSuffix, name) < 0) low = position + 1;
      else high = position - 1;
    }
    return undefined;
  }

  /** Makes sure that the children are in the order of their names, and returns their count. */
  private prepareChildren({ slot }: Inode): number {
    this.tree.sortChildren(slot, this.sortedByName);
    return this.tree.childCount(slot);
  }

  private readonly sortedByName = (slots: number[]): number[] =>
    slots
      .map((slot) => ({ slot, name: this.statusOf(slot, {}).pathSuffix }))
      .sort((a, b) => compareNames(a.name, b.name))
      .map(({ slot }) => slot);

  private statusOf(slot: number, parent: Inherited): FileStatus {
    return this.decoder.decode(this.records.open(slot), this.tree.childCount(slot), parent);
  }
}
