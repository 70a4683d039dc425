import { PbfReader } from 'pbf';
import { damaged } from './damage.ts';

export const VARINT = 0;
export const FIXED64 = 1;
export const BYTES = 2;
export const FIXED32 = 5;

/** What precedes a field's value: its number and its wire type. */
export function tag(field: number, wireType: number): number {
  return field * 8 + wireType;
}

/** Reads the length of a nested value, and returns where that value ends. */
export function nestedEnd(pbf: PbfReader, outerEnd: number): number {
  const end = pbf.readVarint() + pbf.pos;
  return end <= outerEnd ? end : damaged('a field runs past the end of its record');
}

/** Whether a message has another field. Its last field must end exactly where it does. */
export function hasMore(pbf: PbfReader, end: number): boolean {
  return pbf.pos < end || (pbf.pos !== end && damaged('a field runs past the end of its record'));
}

/** A message with all its fields decoded, for those that are too few for speed to matter. */
export class Message {
  private readonly fields: { field: number; value: number | Buffer }[] = [];

  constructor(bytes: Buffer) {
    const pbf = new PbfReader(bytes);
    while (hasMore(pbf, bytes.length)) {
      const key = pbf.readVarint();
      const [field, wireType] = [key >>> 3, key & 7];
      if (wireType === VARINT) this.fields.push({ field, value: pbf.readVarint() });
      else if (wireType === FIXED32) this.fields.push({ field, value: pbf.readFixed32() });
      else if (wireType === BYTES) this.fields.push({ field, value: pbf.readBytes() as Buffer });
      else pbf.skip(key);
    }
  }

  /** The message from the reader's position to `end`. */
  static at(pbf: PbfReader, end: number): Message {
    return new Message((pbf.buf as Buffer).subarray(pbf.pos, end));
  }

  number(field: number): number | undefined {
    return this.values(field).find((value) => typeof value === 'number');
  }

  /** A repeated number, packed or not. */
  numbers(field: number): number[] {
    return this.values(field).flatMap((value) => {
      if (typeof value === 'number') return value;
      const [pbf, numbers] = [new PbfReader(value), [] as number[]];
      while (hasMore(pbf, value.length)) numbers.push(pbf.readVarint());
      return numbers;
    });
  }

  bytes(field: number): Buffer | undefined {
    return this.values(field).find((value) => typeof value !== 'number');
  }

  text(field: number): string | undefined {
    return this.bytes(field)?.toString();
  }

  messages(field: number): Message[] {
    return this.values(field).flatMap((value) => (typeof value === 'number' ? [] : new Message(value)));
  }

  private values(field: number): (number | Buffer)[] {
    return this.fields.filter((entry) => entry.field === field).map((entry) => entry.value);
  }
}
