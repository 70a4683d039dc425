import { createHash, randomUUID } from 'node:crypto';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PbfReader } from 'pbf';
import { UsageError } from '../../model/errors.ts';
import { CODECS, type Codec } from './codecs.ts';
import { damaged } from './damage.ts';
import { Message, nestedEnd } from './protobuf.ts';
import { bytesOf, chunksOf, forEachMessage, type Region } from './region.ts';

const MAGIC = 'HDFSIMG1';
const FORMAT_VERSION = 1;
const SUMMARY_LENGTH_BYTES = 4;
const SUMMARY = { formatVersion: 1, codec: 3, sections: 4 };
const SECTION = { name: 1, length: 2, offset: 3 };
/** A sub-section marks a part of the section of that name, for a NameNode that loads in parallel. */
const SUB_SECTION = '_SUB';

interface Section extends Region {
  readonly name: string;
}

/** The container: a magic word, sections of messages, then a summary that lists the sections, then its length. */
export class ImageFile {
  private readonly fd: number;
  private readonly decompressed: number[] = [];
  private sections: Section[] = [];
  private codec: Codec | undefined;

  constructor(private readonly path: string) {
    this.fd = openSync(path, 'r');
  }

  /** Reads the summary. Nothing else works before this. */
  async open(): Promise<void> {
    const whole = { fd: this.fd, start: 0, end: fstatSync(this.fd).size };
    if (bytesOf({ ...whole, end: Math.min(MAGIC.length, whole.end) }).toString() !== MAGIC) {
      throw new UsageError(
        `${this.path} is not a binary fsimage of Hadoop 2.4 or later. Fetch one with "hdfs dfsadmin -fetchImage".`,
      );
    }
    this.readSummary(whole.end);
    await this.verifyChecksum(whole);
  }

  close(): void {
    for (const fd of [this.fd, ...this.decompressed]) closeSync(fd);
  }

  /** A section's plain bytes. An absent one is empty, as old images lack the later ones. */
  async section(name: string, { required = false } = {}): Promise<Region> {
    const section = this.sections.find((candidate) => candidate.name === name);
    if (!section) return required ? damaged(`it has no ${name} section`) : { fd: this.fd, start: 0, end: 0 };
    return this.codec ? this.decompress(section, this.codec) : section;
  }

  /** All the messages of a small section. */
  async messages(name: string): Promise<Message[]> {
    const messages: Message[] = [];
    await forEachMessage(await this.section(name), (pbf, end) => {
      const bytes = Buffer.from(pbf.buf.subarray(pbf.pos, end));
      messages.push(new Message(bytes));
    });
    return messages;
  }

  private readSummary(size: number): void {
    const end = size - SUMMARY_LENGTH_BYTES;
    const start = end - bytesOf({ fd: this.fd, start: end, end: size }).readUInt32BE();
    if (start < MAGIC.length || start === end) damaged('its index is missing, so it was probably cut short');
    const pbf = new PbfReader(bytesOf({ fd: this.fd, start, end }));
    const summary = Message.at(pbf, nestedEnd(pbf, end - start));
    const version = summary.number(SUMMARY.formatVersion) ?? damaged('its index has no format version');
    if (version !== FORMAT_VERSION) {
      throw new UsageError(`The fsimage ${this.path} has the unknown format version ${version}. Scan without it.`);
    }
    this.codec = this.codecNamed(summary.text(SUMMARY.codec));
    this.sections = summary.messages(SUMMARY.sections).map((section) => {
      const offset = section.number(SECTION.offset) ?? 0;
      const name = section.text(SECTION.name) ?? '';
      return { name, fd: this.fd, start: offset, end: offset + (section.number(SECTION.length) ?? 0) };
    });
    this.checkSectionsAdjoin(start);
  }

  private checkSectionsAdjoin(summaryStart: number): void {
    let expectedStart = MAGIC.length;
    for (const { name, start, end } of this.sections) {
      if (name.endsWith(SUB_SECTION)) continue;
      if (start !== expectedStart || end > summaryStart) damaged('its sections are not where its index says');
      expectedStart = end;
    }
  }

  private codecNamed(name: string | undefined): Codec | undefined {
    if (!name || CODECS.has(name)) return CODECS.get(name ?? '');
    throw new UsageError(
      `The fsimage ${this.path} is compressed with ${JSON.stringify(name)}, which cannot be read. ` +
        'Scan without it, or set dfs.image.compression.codec to the default, Gzip or Snappy codec.',
    );
  }

  /** Only the checksum file that a NameNode keeps beside an image can show a changed letter or digit. */
  private async verifyChecksum(whole: Region): Promise<void> {
    const checksumFile = `${this.path}.md5`;
    if (!existsSync(checksumFile)) return;
    const md5 = createHash('md5');
    for await (const chunk of chunksOf(whole)) md5.update(chunk);
    const expected = readFileSync(checksumFile, 'utf8').toLowerCase();
    if (!expected.includes(md5.digest('hex'))) damaged(`it does not match the checksum in ${checksumFile}`);
  }

  /** Inodes are read at random, so a section is decompressed into a file. That has no name, and cannot be left behind. */
  private async decompress(section: Section, codec: Codec): Promise<Region> {
    const path = join(tmpdir(), `impala-ops-${randomUUID()}`);
    const fd = openSync(path, 'wx+', 0o600);
    this.decompressed.push(fd);
    unlinkSync(path);
    for (const stream of this.streamsOf(section)) await codec(stream, (bytes) => writeFileSync(fd, bytes));
    return { fd, start: 0, end: fstatSync(fd).size };
  }

  /** Each sub-section is compressed by itself. */
  private streamsOf(section: Section): Region[] {
    const parts = this.sections.filter(({ name }) => name === section.name + SUB_SECTION);
    const cuts = [section.start, ...parts.map(({ end }) => end), section.end];
    const streams = cuts.slice(1).map((end, index) => ({ fd: this.fd, start: cuts[index] ?? end, end }));
    if (streams.some(({ start, end }) => start > end)) damaged('its sub-sections are not where its index says');
    return streams.filter(({ start, end }) => start < end);
  }
}
