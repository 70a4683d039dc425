import { PbfReader } from 'pbf';
import type { WholeNumbers } from './inode-index.ts';
import { bytesOf, type Region, readInto } from './region.ts';

const PAGE_BYTES = 8192;
/** Read past each page, so that an ordinary record which starts in a page also ends in it. */
const OVERLAP_BYTES = 512;
const FRAME_BYTES = PAGE_BYTES + OVERLAP_BYTES;
/** Few, because touching fresh memory costs more than reading a page again. */
const FRAMES = 1024;

/**
 * Inode records stay on disk, and are read when asked for. The files of a directory are mostly made together, and so
 * lie together in the image: a cache of pages saves most of the system calls.
 */
export class Records {
  private readonly frames = Buffer.allocUnsafeSlow(FRAMES * FRAME_BYTES);
  private readonly pageInFrame = new Float64Array(FRAMES).fill(-1);
  private readonly reader = new PbfReader(this.frames);

  constructor(
    private readonly section: Region,
    private readonly offsets: WholeNumbers,
  ) {}

  /** A reader at the length that precedes a slot's record. It holds until the next call. */
  open(slot: number): PbfReader {
    const start = this.offsets[slot - 1] ?? 0;
    const end = this.offsets[slot] ?? 0;
    const page = Math.floor(start / PAGE_BYTES);
    const pageStart = page * PAGE_BYTES;
    if (end - pageStart > FRAME_BYTES) return new PbfReader(bytesOf(this.range(start, end)));
    const frame = page % FRAMES;
    if (this.pageInFrame[frame] !== page) {
      readInto(this.frames, frame * FRAME_BYTES, this.range(pageStart, pageStart + FRAME_BYTES));
      this.pageInFrame[frame] = page;
    }
    this.reader.pos = frame * FRAME_BYTES + start - pageStart;
    return this.reader;
  }

  private range(from: number, to: number): Region {
    const { fd, start, end } = this.section;
    return { fd, start: start + from, end: Math.min(start + to, end) };
  }
}
