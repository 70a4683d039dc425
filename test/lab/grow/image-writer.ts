import { createHash } from 'node:crypto';
import { appendFileSync, createReadStream, createWriteStream, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { PbfWriter } from 'pbf';

export const ROOT_ID = 16_385;
export const BLOCK_SIZE = 128 * 2 ** 20;

const FLUSH_BYTES = 2 ** 20;
const GENERATION_STAMP = 1001;
const FIXED64 = 1;
/** The string table: owner 1 and group 2. */
const NAMES = ['hive', 'hadoop'];
const OWNER_AND_GROUP = 2 ** 40 + 2 * 2 ** 16;
const INODE_TYPE = { file: 1, directory: 2, symlink: 3 };
const DETAILS_FIELD = { file: 4, directory: 5, symlink: 6 };

export interface ImageOptions {
  namespaceId?: number;
  layoutVersion?: number;
  codec?: { name: string; compress: () => Transform };
}

type Fields = (pbf: PbfWriter) => void;

function writeFields(fields: Fields, pbf: PbfWriter): void {
  fields(pbf);
}

function delimited(...messages: Fields[]): Uint8Array {
  const pbf = new PbfWriter();
  for (const fields of messages) pbf.writeRawMessage(writeFields, fields);
  return pbf.finish();
}

function writePermission(pbf: PbfWriter, field: number, mode: number): void {
  pbf.writeTag(field, FIXED64);
  pbf.writeFixed64(OWNER_AND_GROUP + mode);
}

/** The body of a section, which may be far larger than memory. */
class MessageFile {
  private readonly pbf = new PbfWriter();

  constructor(private readonly path: string) {
    writeFileSync(path, '');
  }

  add(fields: Fields): void {
    this.pbf.writeRawMessage(writeFields, fields);
    if (this.pbf.pos > FLUSH_BYTES) this.flush();
  }

  async *drain(): AsyncGenerator<Uint8Array> {
    this.flush();
    yield* createReadStream(this.path, { highWaterMark: FLUSH_BYTES });
    rmSync(this.path);
  }

  private flush(): void {
    appendFileSync(this.path, this.pbf.buf.subarray(0, this.pbf.pos));
    this.pbf.pos = 0;
  }
}

/** Writes an fsimage with the sections that a NameNode needs to start. Children come before their directory. */
export class ImageWriter {
  inodeCount = 0;
  private readonly inodes: MessageFile;
  private readonly entries: MessageFile;
  private lastId = ROOT_ID;
  private lastBlock = 2 ** 30;

  constructor(private readonly path: string) {
    this.inodes = new MessageFile(`${path}.inodes`);
    this.entries = new MessageFile(`${path}.entries`);
  }

  /** Leaves a gap in the ids, as deleted files do. */
  skipIds(count: number): void {
    this.lastId += count;
  }

  /** Adds a file and returns its id. */
  file(name: string, length: number, time: number): number {
    return this.inode(++this.lastId, name, 'file', (pbf) => {
      pbf.writeVarintField(1, 3);
      pbf.writeVarintField(2, time);
      pbf.writeVarintField(3, time);
      pbf.writeVarintField(4, BLOCK_SIZE);
      writePermission(pbf, 5, 0o644);
      for (let left = length; left > 0; left -= BLOCK_SIZE) {
        pbf.writeMessage(6, writeFields, () => {
          pbf.writeVarintField(1, ++this.lastBlock);
          pbf.writeVarintField(2, GENERATION_STAMP);
          pbf.writeVarintField(3, Math.min(left, BLOCK_SIZE));
        });
      }
    });
  }

  /** Adds a symlink, which a stock NameNode loads but will not create. */
  symlink(name: string, target: string, time: number): number {
    return this.inode(++this.lastId, name, 'symlink', (pbf) => {
      writePermission(pbf, 1, 0o777);
      pbf.writeStringField(2, target);
      pbf.writeVarintField(3, time);
    });
  }

  /** Adds a directory, with children in the order of their names, and returns its id. The root has no name. */
  directory(name: string, time: number, children: number[]): number {
    const id = name === '' ? ROOT_ID : ++this.lastId;
    if (children.length > 0) {
      this.entries.add((pbf) => {
        pbf.writeVarintField(1, id);
        pbf.writePackedVarint(2, children);
      });
    }
    return this.inode(id, name, 'directory', (pbf) => {
      pbf.writeVarintField(1, time);
      pbf.writeVarintField(2, id === ROOT_ID ? Number.MAX_SAFE_INTEGER : -1);
      pbf.writeVarintField(3, -1);
      writePermission(pbf, 4, 0o755);
    });
  }

  /** Writes the image and the checksum file beside it. */
  async finish({ namespaceId = 1, layoutVersion = -67, codec }: ImageOptions = {}): Promise<void> {
    writeFileSync(this.path, 'HDFSIMG1');
    const index: Fields[] = [];
    for (const [name, head, body] of this.sections(namespaceId)) {
      const offset = statSync(this.path).size;
      const content = async function* (): AsyncGenerator<Uint8Array> {
        yield delimited(...head);
        if (body) yield* body.drain();
      };
      const output = createWriteStream(this.path, { flags: 'a' });
      await (codec ? pipeline(content, codec.compress(), output) : pipeline(content, output));
      const length = statSync(this.path).size - offset;
      index.push((pbf) => {
        pbf.writeStringField(1, name);
        pbf.writeVarintField(2, length);
        pbf.writeVarintField(3, offset);
      });
    }
    this.writeSummary((pbf) => {
      pbf.writeVarintField(1, 1);
      pbf.writeVarintField(2, layoutVersion >>> 0);
      if (codec) pbf.writeStringField(3, codec.name);
      for (const section of index) pbf.writeMessage(4, writeFields, section);
    });
    await this.writeChecksum();
  }

  private inode(id: number, name: string, type: keyof typeof INODE_TYPE, details: Fields): number {
    this.inodeCount++;
    this.inodes.add((pbf) => {
      pbf.writeVarintField(1, INODE_TYPE[type]);
      pbf.writeVarintField(2, id);
      pbf.writeStringField(3, name);
      pbf.writeMessage(DETAILS_FIELD[type], writeFields, details);
    });
    return id;
  }

  private sections(namespaceId: number): [name: string, head: Fields[], body?: MessageFile][] {
    const nameSystem: Fields = (pbf) => {
      pbf.writeVarintField(1, namespaceId);
      pbf.writeVarintField(2, GENERATION_STAMP - 1);
      pbf.writeVarintField(3, GENERATION_STAMP);
      pbf.writeVarintField(5, this.lastBlock);
      pbf.writeVarintField(6, 0);
      pbf.writeVarintField(8, -(2 ** 63));
    };
    const inodeHead: Fields = (pbf) => {
      pbf.writeVarintField(1, this.lastId);
      pbf.writeVarintField(2, this.inodeCount);
    };
    const strings = NAMES.map((name, index): Fields => {
      return (pbf) => {
        pbf.writeVarintField(1, index + 1);
        pbf.writeStringField(2, name);
      };
    });
    return [
      ['NS_INFO', [nameSystem]],
      ['INODE', [inodeHead], this.inodes],
      ['INODE_DIR', [], this.entries],
      ['STRING_TABLE', [(pbf) => pbf.writeVarintField(1, NAMES.length), ...strings]],
    ];
  }

  private writeSummary(fields: Fields): void {
    const summary = delimited(fields);
    const length = Buffer.alloc(4);
    length.writeInt32BE(summary.length);
    appendFileSync(this.path, Buffer.concat([summary, length]));
  }

  private async writeChecksum(): Promise<void> {
    const md5 = createHash('md5');
    for await (const chunk of createReadStream(this.path, { highWaterMark: FLUSH_BYTES })) md5.update(chunk);
    writeFileSync(`${this.path}.md5`, `${md5.digest('hex')} *${basename(this.path)}\n`);
  }
}
