import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exampleOf, shapeOf } from '../../src/queries/sql-shape.ts';

test.each([
  ['SELECT  a,b FROM `Db`.`T`\nWHERE x=-1.5e3;', 'select a, b from db.t where x = ?'],
  ["select * from t where a IN (1, 2,'x') and b<>.5", 'select * from t where a in (?) and b <> ?'],
  ["select 'it\\'s -- no comment', c2 /* it's one */ from logs.2024_x", 'select ?, c2 from logs.2024_x'],
  ['select a - 1 -- it\'s\nfrom t where b = "运\'"', 'select a - ? from t where b = ?'],
  ["select * from t where name = 'cut off", 'select * from t where name = ?'],
  ["-- ann's job  select * from t where card = '4111'", '-- ...'],
])('masks %s', (sql, example) => {
  expect(exampleOf(sql, false)).toBe(example);
});

test('the text of a literal or a comment never changes a shape', () => {
  const quoted = (text: string, quote: string) => quote + text.replace(/['"\\]/g, '\\$&') + quote;
  const text = fc.string({ unit: fc.constantFrom(...'\'"\\`-/*;\n a1é运') });
  const { text: expected, digest } = shapeOf('select a from t where b = 0 and c in (0)');
  fc.assert(
    fc.property(text, text, fc.nat(), fc.double({ min: 0, max: 1e9, noNaN: true }), (a, b, whole, fraction) => {
      const comment = `/* ${a.replaceAll('*/', '* /')} */ -- ${b.replaceAll('\n', ' ')}\n`;
      const sql = `SELECT a ${comment} FROM t WHERE b=${quoted(a, "'")} AND c IN (${whole}, -${fraction.toFixed(3)}, ${quoted(b, '"')})`;
      expect(shapeOf(sql)).toMatchObject({ text: expected, digest });
    }),
  );
});

test('different shapes have different digests', () => {
  const digests = Array.from({ length: 50_000 }, (_, index) => shapeOf(`select c${index} from t${index % 7}`).digest);
  expect(new Set(digests).size).toBe(digests.length);
});
