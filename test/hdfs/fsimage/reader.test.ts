import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createDeflate, createGzip } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { readImage } from '../../../src/hdfs/fsimage/index.ts';
import { compareNames } from '../../../src/hdfs/fsimage/name-order.ts';
import { UsageError } from '../../../src/model/errors.ts';
import { BLOCK_SIZE, type ImageOptions, ImageWriter, ROOT_ID } from '../../lab/grow/image-writer.ts';
import { growImage } from '../../lab/grow/index.ts';
import { walkImage } from './walk.ts';

const folder = mkdtempSync(join(tmpdir(), 'impala-ops-fsimage-'));
afterAll(() => rmSync(folder, { recursive: true }));

const TIME = 1_700_000_000_000;
const DEFLATE = { name: 'org.apache.hadoop.io.compress.DefaultCodec', compress: createDeflate };
const GZIP = { name: 'org.apache.hadoop.io.compress.GzipCodec', compress: createGzip };

/** A number is a file of that length. */
type Node = number | Map<string, Node>;

function bySignedBytes(a: string, b: string) {
  const signed = (name: string) => Buffer.from(name).map((byte) => byte ^ 0x80);
  return Buffer.compare(signed(a), signed(b));
}

let written = 0;
async function writeImage(fill: (writer: ImageWriter) => unknown, options?: ImageOptions) {
  const file = join(folder, `image-${written++}`);
  const writer = new ImageWriter(file);
  fill(writer);
  await writer.finish(options);
  return file;
}

function sortedEntries(directory: Map<string, Node>) {
  return [...directory].sort(([a], [b]) => bySignedBytes(a, b));
}

function addNode(writer: ImageWriter, name: string, node: Node, idGap = 0): number {
  writer.skipIds(idGap);
  if (typeof node === 'number') return writer.file(name, node, TIME);
  const children = sortedEntries(node).map(([childName, child]) => addNode(writer, childName, child, idGap));
  return writer.directory(name, TIME, children);
}

function flatten(node: Node, path = ''): [string, { length: number; childrenNum: number }][] {
  if (typeof node === 'number') return [];
  return sortedEntries(node).flatMap(([name, child]) => {
    const figures =
      typeof child === 'number' ? { length: child, childrenNum: 0 } : { length: 0, childrenNum: child.size };
    return [[`${path}/${name}`, figures], ...flatten(child, `${path}/${name}`)];
  });
}

function withoutChecksum(bytes: Uint8Array) {
  const file = join(folder, 'unchecked');
  writeFileSync(file, bytes);
  return file;
}

const anyName = fc.string({ unit: 'binary', minLength: 1, maxLength: 4 }).map((name) => name.replaceAll('/', '_'));
const directoryOf = (child: fc.Arbitrary<Node>) =>
  fc.array(fc.tuple(anyName, child), { maxLength: 6 }).map((entries) => new Map(entries));
// The record of a file of 100 blocks is longer than what is read past a page.
const anyFile = fc.oneof(fc.nat(1000), fc.integer({ min: 0, max: 100 * BLOCK_SIZE }));
const anyTree = directoryOf(fc.oneof(anyFile, directoryOf(fc.oneof(anyFile, directoryOf(anyFile)))));

const SAMPLE: Node = new Map<string, Node>([
  ['empty', new Map()],
  ['table', new Map([1, 2, 3].map((day) => [`ds=${day}`, new Map([[`part-${day}`, day * BLOCK_SIZE + 7]])]))],
]);
const sample = (options?: ImageOptions) => writeImage((writer) => addNode(writer, '', SAMPLE), options);

describe('readImage', () => {
  it('gives the fields of WebHDFS', async () => {
    const image = await readImage(await sample());
    const common = { modificationTime: TIME, owner: 'hive', group: 'hadoop', storagePolicy: 0 };
    const file = { ...common, type: 'FILE', length: BLOCK_SIZE + 7, blockSize: BLOCK_SIZE, replication: 3 };
    const expected = { ...file, permission: '644', fileId: ROOT_ID + 2, childrenNum: 0 };
    expect(image.list('/table/ds=1')).toStrictEqual([{ ...expected, pathSuffix: 'part-1' }]);
    expect(image.list('/table/ds=1/part-1')).toStrictEqual([{ ...expected, pathSuffix: '' }]);
    expect(image.status('/table/')).toMatchObject({ ...common, pathSuffix: '', type: 'DIRECTORY', childrenNum: 3 });
    expect(image.list('/empty')).toEqual([]);
    for (const absent of ['/nothing', '/table/ds=4', '/table/ds=1/part-1/below', '/nothing/below', 'table']) {
      expect([image.status(absent), image.list(absent)]).toEqual([undefined, undefined]);
    }
    image.close();
  });

  it('reads back any tree, with any codec and however sparse its ids', async () => {
    const codecs = fc.constantFrom(undefined, DEFLATE, GZIP);
    await fc.assert(
      fc.asyncProperty(anyTree, codecs, fc.constantFrom(0, 63, 2 ** 32), async (tree, codec, idGap) => {
        const file = await writeImage((writer) => addNode(writer, '', tree, idGap), { codec });
        const expected = flatten(tree);
        expect(await walkImage(file)).toMatchObject(expected);
        const image = await readImage(file);
        for (const [path, figures] of expected.reverse()) expect(image.status(path)).toMatchObject(figures);
        image.close();
      }),
      { numRuns: 60 },
    );
  });

  it('orders names as signed UTF-8 bytes', () => {
    fc.assert(
      fc.property(anyName, anyName, anyName, (prefix, a, b) => {
        expect(Math.sign(compareNames(prefix + a, prefix + b))).toBe(bySignedBytes(prefix + a, prefix + b));
      }),
    );
  });

  it('finds the true figures of a grown warehouse, with a directory larger than the read buffer', async () => {
    const file = join(folder, 'grown');
    const truth = await growImage(file, { partitions: 25_000, tablePartitions: 4000, directoryFiles: 400_000 });
    const image = await readImage(file);
    const lengthsBelow = (path: string): number[] =>
      image
        .list(path)!
        .flatMap((child) => (child.type === 'FILE' ? child.length : lengthsBelow(`${path}/${child.pathSuffix}`)));
    for (const { table, files, bytes } of truth) {
      const lengths = lengthsBelow(`/warehouse/${table.replace('.', '.db/')}`);
      expect([lengths.length, lengths.reduce((sum, length) => sum + length, 0)], table).toEqual([files, bytes]);
    }
    expect(truth.at(-1)).toMatchObject({ table: 'medium_data.tv_data', partitions: 19_376, files: 38_656 });
    image.close();
  });

  it('leaves no file open, whether it reads an image or refuses it', async () => {
    const file = await sample({ codec: GZIP });
    const openFiles = () => readdirSync('/dev/fd').length;
    const before = openFiles();
    await walkImage(file);
    await expect(readImage(withoutChecksum(readFileSync(file).fill(0, 80, 90)))).rejects.toThrow('damaged');
    expect(openFiles()).toBe(before);
  });
});

describe('a bad image', () => {
  async function refusal(work: Promise<unknown>) {
    const error = await work.then(
      () => undefined,
      (reason) => reason,
    );
    expect(error).toBeInstanceOf(UsageError);
    return error.message;
  }

  it('is named for what it is', async () => {
    expect(await refusal(readImage(join(folder, 'absent')))).toMatch(/Cannot read the fsimage .*ENOENT/);
    expect(await refusal(readImage(folder))).toMatch(/Cannot read the fsimage .*EISDIR/);
    for (const text of ['', '<?xml version="1.0"?><fsimage>']) {
      expect(await refusal(readImage(withoutChecksum(Buffer.from(text))))).toContain('not a binary fsimage');
    }
    const lzo = await sample({ codec: { ...GZIP, name: 'com.hadoop.compression.lzo.LzoCodec' } });
    expect(await refusal(readImage(lzo))).toContain('compressed with "com.hadoop.compression.lzo.LzoCodec"');
  });

  it('is refused wherever it is cut short', async () => {
    const bytes = readFileSync(await sample());
    for (let length = 'HDFSIMG1'.length; length < bytes.length; length++) {
      expect(await refusal(readImage(withoutChecksum(bytes.subarray(0, length))))).toContain('is damaged');
    }
  });

  it.each<[string, (writer: ImageWriter) => unknown]>([
    ['in two directories', (writer) => writer.directory('', TIME, [writer.directory('loop', TIME, [ROOT_ID])])],
    ['is missing', (writer) => writer.directory('', TIME, [ROOT_ID + 9])],
    ['with a slash', (writer) => writer.directory('', TIME, [writer.directory('/', TIME, [])])],
    ['out of order', (writer) => writer.directory('', TIME, [writer.file('b', 1, TIME), writer.file('a', 1, TIME)])],
  ])('is refused with "%s"', async (cause, fill) => {
    expect(await refusal(walkImage(await writeImage(fill)))).toContain(cause);
  });

  const anyDamage = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 255 })), { minLength: 1, maxLength: 3 });
  function damage(bytes: Buffer, flips: [number, number][]) {
    const copy = Buffer.from(bytes);
    for (const [position, bits] of flips) copy[position % copy.length]! ^= bits;
    fc.pre(!copy.equals(bytes));
    return withoutChecksum(copy);
  }

  it('is refused for any change, when its checksum lies beside it', async () => {
    const file = await sample();
    await fc.assert(
      fc.asyncProperty(anyDamage, async (flips) => {
        const changed = join(folder, 'checked');
        copyFileSync(damage(readFileSync(file), flips), changed);
        copyFileSync(`${file}.md5`, `${changed}.md5`);
        await refusal(readImage(changed));
      }),
    );
  });

  it('is refused or read rightly, when it is compressed', async () => {
    const file = await sample({ codec: DEFLATE });
    const expected = await walkImage(file);
    await fc.assert(
      fc.asyncProperty(anyDamage, async (flips) => {
        const result = await walkImage(damage(readFileSync(file), flips)).catch((error) => error);
        if (!(result instanceof UsageError)) expect(result).toEqual(expected);
      }),
      { numRuns: 200 },
    );
  });

  it('is refused or walked to its end, when nothing can vouch for its bytes', async () => {
    const bytes = readFileSync(await sample());
    await fc.assert(
      fc.asyncProperty(anyDamage, async (flips) => {
        const result = await walkImage(damage(bytes, flips)).catch((error) => error);
        if (!(result instanceof UsageError)) expect(result).toHaveLength(flatten(SAMPLE).length);
      }),
      { numRuns: 400 },
    );
  });
});
