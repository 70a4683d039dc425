import { SECOND } from '../../../support/units.ts';
import { labelOf } from '../query.ts';
import { formatRowRate } from '../scan.ts';
import { at, describeRates, mattersToExecution, partOfScan, percent, type Rule, scansLimitedBy } from './rule.ts';
import { readsMuchText } from './text-format.ts';

/** What one core decodes and filters in a second, by the measure of Cloudera's profile analyser. */
const USUAL_ROWS_PER_SECOND = 10e6;

export const slowDecoding: Rule = (query, layouts) =>
  scansLimitedBy(query, 'decoding').flatMap(({ scan, reading }) => {
    const { decodeMs, scannerMs, rowsRead } = reading;
    const decodedRowsPerSecond = (rowsRead * SECOND) / decodeMs;
    const costMs = partOfScan(scan, reading, decodeMs) * (1 - decodedRowsPerSecond / USUAL_ROWS_PER_SECOND);
    if (!mattersToExecution(costMs, query) || readsMuchText(scan, layouts)) return [];
    return {
      rule: 'slow-decoding',
      ...at(scan, { decodeMs, scannerMs, rowsRead, decodedRowsPerSecond }),
      costMs,
      message: `The scanners of ${labelOf(scan)} spent ${percent(decodeMs, scannerMs)} of their time decoding and filtering, at ${formatRowRate(decodedRowsPerSecond)} a thread. ${describeRates(reading)}`,
      consequence: 'The scan is bound by CPU, so faster storage would not help.',
      remedy: 'Select fewer columns, simplify the predicates on strings, and prefer Snappy or LZ4 to gzip.',
    };
  });
