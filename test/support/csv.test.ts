import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UsageError } from '../../src/model/errors.ts';
import { readCsv } from '../../src/support/csv.ts';

const LAYOUT = { columns: { name: ['title'], size: [], note: [] }, required: ['name', 'size'] } as const;

async function rows(...chunks: (string | Buffer)[]) {
  const found = [];
  for await (const row of readCsv('f.csv', LAYOUT, Readable.from(chunks.map((chunk) => Buffer.from(chunk))))) {
    found.push(row);
  }
  return found;
}

describe('readCsv', () => {
  it.each([
    ['semicolons under a title with commas', 'Hosts, racks, 2026\n\nName;SIZE\na;1\n'],
    ["Excel's separator line", 'sep=|\r\nname|size\r\na|1\r\n'],
    ['a byte-order mark', '\ufeffname,size\na,1'],
    ['UTF-16 with tabs', Buffer.from('\ufeffname\tsize\r\na\t1\r\n', 'utf16le')],
    ['an empty first column and tabs', '\tname\tsize\n\ta\t1\n'],
    ['empty rows and padding', ',,\n name , size ,\n,,\n  \n a , "1",\n,,\n'],
    ['another spelling and order', 'other,Size,Title\nx,1,a\n'],
    ['the header again', 'name,size\na,1\nname,size\n'],
  ])('reads %s', async (_, text) => {
    expect((await rows(text)).map(({ cells }) => cells)).toEqual([{ name: 'a', size: '1' }]);
  });

  it('numbers rows as a spreadsheet does', async () => {
    const found = await rows('Title\n\nname,size\n"two\nlines",1\n\nb,2\n');
    expect(found.map(({ row }) => row)).toEqual([4, 6]);
  });

  it('streams past the part in which it looks for the header', async () => {
    const found = await rows('name,size\n', ...Array(30).fill(`"${'x'.repeat(90)}",1\n`.repeat(100)));
    expect(found).toHaveLength(3000);
  });

  it.each([
    ['', 'f.csv has no header row'],
    ['Title\nname,note\na,b\n', 'row 2: the header has no column size'],
    ['name,size,Size\n', 'the column size twice'],
    ['name,size\na,1,5\n', 'row 2 has more cells than the header'],
    ['name,size\na,1\n"b,2\nc,3\n', 'row 3: a quote is opened and never closed'],
  ])('refuses %j', async (text, message) => {
    await expect(rows(text)).rejects.toThrow(message);
  });

  it('hands bad rows to a reader that skips them, and keeps the rest', async () => {
    const [bad, good]: string[][] = [[], []];
    const bytes = Readable.from([Buffer.from('name,size\na,1\nb\nc,1,2\nd,1\n"e,')]);
    for await (const { cells } of readCsv('f.csv', { ...LAYOUT, onBadRow: (message) => bad.push(message) }, bytes)) {
      good.push(cells.name!);
    }
    expect(good).toEqual(['a', 'd']);
    expect(bad.join()).toMatch(/row 3 has fewer.*row 4 has more.*row 6: a quote/);
  });

  it('takes a missing file for wrong usage', async () => {
    await expect(readCsv('no-such-file.csv', LAYOUT).next()).rejects.toThrow(UsageError);
  });

  it('gives back any cells that were written, whatever the separator', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab,;|\t"\n 表') }).map((text) => `x${text}x`);
    const table = fc.array(fc.record({ name: cell, size: cell }), { maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(table, fc.constantFrom(...',;|\t'), async (records, delimiter) => {
        const found = await rows(stringify(records, { header: true, columns: ['name', 'size'], delimiter }));
        expect(found.map(({ cells }) => cells)).toEqual(records);
      }),
    );
  });
});
