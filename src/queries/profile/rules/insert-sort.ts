import { formatCount, formatDuration, plural } from '../../../support/units.ts';
import { withPlan } from '../../remedies.ts';
import { counterOf, labelOf } from '../query.ts';
import { isShuffled, matters, percent, type Rule } from './rule.ts';

/** The share of the execution from which the sort dominates it. */
const DOMINANT = 0.4;
const MANY_PARTITIONS = 1000;

export const insertSort: Rule = (query) => {
  const { insert, summary } = query;
  const [sort] = query.operators;
  if (!insert || sort?.name !== 'SORT') return [];
  const { maxMs } = sort;
  const executionMs = summary.phases?.execution ?? 0;
  // Each instance counts the partitions that it writes to.
  const sharers = isShuffled(query) ? 1 : (insert.measured?.instances ?? 1);
  const partitions = Math.round(counterOf(insert, 'PartitionsCreated') / sharers) || insert.estimatedPartitions;
  const many = insert.dynamic && (partitions ?? MANY_PARTITIONS) >= MANY_PARTITIONS;
  if (maxMs === undefined ? !many : !matters(maxMs) || maxMs < DOMINANT * executionMs) return [];

  const targets = partitions === undefined ? 'an unknown number of partitions' : plural(partitions, 'partition');
  const rows = sort.rows === undefined ? 'every row' : `${formatCount(sort.rows)} rows`;
  const took =
    maxMs === undefined
      ? ''
      : `. That took ${formatDuration(maxMs)}, ${percent(maxMs, executionMs)} of the insert's ${formatDuration(executionMs)}`;
  const advice = insert.dynamic
    ? 'Load a few partitions in each statement, with constant keys where you can. /* +NOCLUSTERED */ drops the sort unless the table has SORT BY columns, but then each open partition needs memory'
    : "The table's SORT BY columns ask for this sort. Give it more memory, or load less at a time";
  return [
    {
      rule: 'insert-sort',
      table: insert.table,
      evidence: { operator: labelOf(sort), sortMs: maxMs ?? null, executionMs, partitions: partitions ?? null },
      costMs: maxMs,
      message: `${labelOf(sort)} sorts ${rows} before the insert writes to ${targets}${took}.`,
      consequence: 'Nothing is written until all the rows are sorted.',
      ...(many
        ? withPlan(`${advice}. The lasting fix is fewer partitions`, 'repartition', insert.table)
        : { remedy: `${advice}.` }),
    },
  ];
};
