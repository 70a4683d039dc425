import { formatBytes, GB, plural } from '../../../support/units.ts';
import { counterOf, hasNote, labelOf, type Operator } from '../query.ts';
import { at, inTime, type Rule, scansOf } from './rule.ts';

/** Reading every partition matters for a large table that has a fair number, and for any that has very many. */
const SOME_PARTITIONS = 20;
const LARGE_TABLE = GB;
const MANY_PARTITIONS = 5000;

function mayStopShort(scan: Operator): boolean {
  // Runtime filters prune too, and only a query that ran shows whether they did.
  const filtered = scan.measured ? counterOf(scan, 'Files rejected') > 0 : hasNote(scan, 'runtime filters:');
  return filtered || hasNote(scan, 'limit:') || hasNote(scan, 'partition key scan');
}

export const noPartitionPruning: Rule = (query, layouts) =>
  scansOf(query).flatMap((scan) => {
    const { partitions: { read, total } = { read: 0, total: 0 }, fileBytes: bytes = 0 } = scan;
    const large = total >= MANY_PARTITIONS || (total >= SOME_PARTITIONS && bytes >= LARGE_TABLE);
    if (read < total || !large || mayStopShort(scan)) return [];
    const keys = layouts.of(scan.table)?.keys.join(' or ') || 'a partition key';
    return {
      rule: 'no-partition-pruning',
      ...at(scan, { partitions: total, bytes }),
      costMs: scan.maxMs,
      message: `${labelOf(scan)} reads all ${plural(total, 'partition')}, which hold ${formatBytes(bytes)}${inTime(scan)}.`,
      consequence: 'The query gets slower with every partition that is added.',
      remedy: `Unless it needs the whole table, compare ${keys} with constants in its WHERE clause.`,
    };
  });
