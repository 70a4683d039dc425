import { read, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { PbfReader } from 'pbf';
import { damaged } from './damage.ts';

/** A range of bytes in an open file. */
export interface Region {
  readonly fd: number;
  readonly start: number;
  readonly end: number;
}

/** Gets a message that lies between the reader's position and `end`, and the offset in the region where it ends. */
export type MessageVisitor = (pbf: PbfReader, end: number, endOffset: number) => void;

const CHUNK_BYTES = 2 ** 20;
const MAX_LENGTH_PREFIX_BYTES = 5;
/** Far above the children of the largest directory that HDFS allows. A damaged length must not exhaust memory. */
const MAX_MESSAGE_BYTES = 2 ** 28;

const readAsync = promisify(read);

function checkRead(bytesRead: number, wanted: number): void {
  if (bytesRead !== wanted) damaged('it is shorter than its index says');
}

export function readInto(buffer: Buffer, at: number, { fd, start, end }: Region): void {
  checkRead(readSync(fd, buffer, at, end - start, start), end - start);
}

export function bytesOf(region: Region): Buffer {
  if (region.end - region.start > MAX_MESSAGE_BYTES) damaged('a record is impossibly long');
  const buffer = Buffer.allocUnsafe(region.end - region.start);
  readInto(buffer, 0, region);
  return buffer;
}

async function readChunk({ fd, start, end }: Region, buffer: Buffer): Promise<Buffer> {
  const length = Math.min(buffer.length, end - start);
  checkRead((await readAsync(fd, buffer, 0, length, start)).bytesRead, length);
  return buffer.subarray(0, length);
}

export async function* chunksOf(region: Region): AsyncGenerator<Buffer> {
  for (let start = region.start; start < region.end; start += CHUNK_BYTES) {
    yield await readChunk({ ...region, start }, Buffer.allocUnsafe(CHUNK_BYTES));
  }
}

/** Visits each whole message of a chunk, and returns how many bytes those take. */
function visitChunk(chunk: Buffer, offset: number, isLast: boolean, visit: MessageVisitor): number {
  const pbf = new PbfReader(chunk);
  const lastStart = chunk.length - (isLast ? 1 : MAX_LENGTH_PREFIX_BYTES);
  let position = 0;
  while (position <= lastStart) {
    pbf.pos = position;
    const end = pbf.readVarint() + pbf.pos;
    if (end > chunk.length) break;
    visit(pbf, end, offset + end);
    position = end;
  }
  return position;
}

/** Streams a region of length-prefixed messages, in memory that follows the largest of them. */
export async function forEachMessage(region: Region, visit: MessageVisitor): Promise<void> {
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let start = region.start; start < region.end; ) {
    const chunk = await readChunk({ ...region, start }, buffer);
    const isLast = start + chunk.length === region.end;
    const consumed = visitChunk(chunk, start - region.start, isLast, visit);
    start += consumed;
    if (consumed > 0) continue;
    if (isLast || buffer.length >= MAX_MESSAGE_BYTES) damaged('a record runs past the end of its section');
    buffer = Buffer.allocUnsafe(buffer.length * 2);
  }
}
