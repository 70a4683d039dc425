import fc from 'fast-check';
import { expect, it } from 'vitest';
import { canonicalName, isSelectable, usualNames } from '../../src/model/key-value.ts';

const type = fc.constantFrom('string', 'varchar(3)', 'int', 'date', 'decimal(4,1)', 'boolean');
const value = fc.oneof(
  fc.stringMatching(/^-?\d{1,3}$/),
  fc.stringMatching(/^\d{4}-[01]\d-[0-3]\d$/),
  fc.stringMatching(/^[a '%2._-]{0,4}$/),
);

it('takes a name for usual only if it is canonical and selectable', () => {
  let usual = 0;
  fc.assert(
    fc.property(fc.array(fc.tuple(type, value), { minLength: 1, maxLength: 2 }), (pairs) => {
      const keys = pairs.map(([type], index) => ({ name: `k${index}`, type }));
      const name = pairs.map(([, value], index) => `k${index}=${value}`).join('/');
      if (!usualNames(keys).test(name)) return;
      usual++;
      expect([canonicalName(keys, name), isSelectable(keys, name, undefined)]).toEqual([name, true]);
    }),
    { numRuns: 2000 },
  );
  expect(usual).toBeGreaterThan(100);
});
