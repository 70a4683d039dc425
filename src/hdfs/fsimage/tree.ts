import type { PbfReader } from 'pbf';
import { damaged } from './damage.ts';
import type { ImageFile } from './image-file.ts';
import type { InodeIndex } from './inode-index.ts';
import { BYTES, hasMore, nestedEnd, tag, VARINT } from './protobuf.ts';
import { forEachMessage } from './region.ts';

const ROOT_ID = 16_385;
const ENTRY = { parent: tag(1, VARINT), children: tag(2, BYTES), references: tag(3, BYTES) };
const REFERRED_ID = tag(1, VARINT);
const HAS_PARENT = 1;
/** An inode that was renamed while in a snapshot is listed apart from its siblings, so out of name order. */
const UNSORTED = 2;

/** Which slots are the children of which. */
export class Tree {
  readonly root: number;
  /** For each directory with children: their count, then their slots. It starts with a count of 0 for all the rest. */
  private readonly lists: Uint32Array;
  private readonly listStart: Uint32Array;
  private readonly flags: Uint8Array;
  private listsEnd = 1;

  private constructor(index: InodeIndex) {
    // Memory that is never written costs nothing, so there is room for every inode to be a directory.
    this.lists = new Uint32Array(2 * index.count + 1);
    this.listStart = new Uint32Array(index.count + 1);
    this.flags = new Uint8Array(index.count + 1);
    this.root = index.slotOf(ROOT_ID);
    this.flags[this.root] = HAS_PARENT;
  }

  static async read(image: ImageFile, index: InodeIndex): Promise<Tree> {
    const referredIds: number[] = [];
    await forEachMessage(await image.section('INODE_REFERENCE'), (pbf) => {
      referredIds.push(pbf.readVarint() === REFERRED_ID ? pbf.readVarint() : damaged('a reference has no inode'));
    });
    const tree = new Tree(index);
    const entries = await image.section('INODE_DIR', { required: true });
    await forEachMessage(entries, (pbf, end) => tree.addEntry(pbf, end, index, referredIds));
    return tree;
  }

  childCount(slot: number): number {
    return this.lists[this.listStart[slot] ?? 0] ?? 0;
  }

  child(slot: number, position: number): number {
    return this.lists[(this.listStart[slot] ?? 0) + 1 + position] ?? 0;
  }

  /** Puts a directory's children in order, if they need it. Names are on disk, so this waits until someone asks. */
  sortChildren(slot: number, sorted: (slots: number[]) => number[]): void {
    const flags = this.flags[slot] ?? 0;
    if (!(flags & UNSORTED)) return;
    const first = (this.listStart[slot] ?? 0) + 1;
    this.lists.set(sorted([...this.lists.subarray(first, first + this.childCount(slot))]), first);
    this.flags[slot] = flags & ~UNSORTED;
  }

  private addEntry(pbf: PbfReader, end: number, index: InodeIndex, referredIds: number[]): void {
    const parent = pbf.readVarint() === ENTRY.parent ? index.slotOf(pbf.readVarint()) : damaged('a list has no owner');
    if (this.listStart[parent] !== 0) damaged('a directory is listed twice');
    const start = this.listsEnd++;
    while (hasMore(pbf, end)) {
      const key = pbf.readVarint();
      if (key !== ENTRY.children && key !== ENTRY.references) damaged('a directory has children of an unknown kind');
      if (key === ENTRY.references) this.setFlag(parent, UNSORTED);
      for (const listEnd = nestedEnd(pbf, end); hasMore(pbf, listEnd); ) {
        const number = pbf.readVarint();
        const id = key === ENTRY.children ? number : (referredIds[number] ?? damaged('a reference is missing'));
        this.addChild(index.slotOf(id));
      }
    }
    this.lists[start] = this.listsEnd - start - 1;
    this.listStart[parent] = start;
  }

  /** With one parent for each inode and none for the root, no walk from the root can go round in a circle. */
  private addChild(slot: number): void {
    if ((this.flags[slot] ?? 0) & HAS_PARENT) damaged('an inode is in two directories');
    this.setFlag(slot, HAS_PARENT);
    this.lists[this.listsEnd++] = slot;
  }

  private setFlag(slot: number, flag: number): void {
    this.flags[slot] = (this.flags[slot] ?? 0) | flag;
  }
}
