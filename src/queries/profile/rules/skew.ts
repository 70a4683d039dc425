import { sum } from '../../../support/collections.ts';
import { formatDuration } from '../../../support/units.ts';
import { isExchange, isScan, labelOf, type Operator } from '../query.ts';
import { at, mattersToExecution, type Rule } from './rule.ts';

/** How many times the others' mean the slowest instance must take. */
const SLOWER_BY = 2.5;
/** From this many times the others' rows, the data explains it and not the host. */
const MORE_ROWS_BY = 1.5;

function remedyFor(operator: Operator, rowsRatio: number | undefined): string {
  if (rowsRatio !== undefined && rowsRatio < MORE_ROWS_BY) {
    return "It had no more rows than the others, so check that host's disks, CPU and network.";
  }
  return isScan(operator)
    ? 'Look for a few large or unsplittable files, and for blocks that lie on few DataNodes.'
    : 'Look for a very common value, such as NULL, in the keys that spread its rows, and handle it apart.';
}

/** An exchange's time is mostly its senders', so it is not judged. */
export const skew: Rule = (query) =>
  query.operators.flatMap((operator) => {
    const { hosts = 1, instances = hosts, meanMs = 0, maxMs = 0 } = operator;
    if (hosts < 2 || instances < 2 || isExchange(operator)) return [];
    const othersMs = Math.max(0, (meanMs * instances - maxMs) / (instances - 1));
    const costMs = maxMs - meanMs;
    if (maxMs < SLOWER_BY * othersMs || !mattersToExecution(costMs, query)) return [];

    const [slowest, ...others] = (operator.measured?.runs ?? []).toSorted((a, b) => b.ms - a.ms);
    const otherRows = sum(others, ({ rows }) => rows) / others.length;
    const rowsRatio = slowest && others.length > 0 ? slowest.rows / Math.max(1, otherRows) : undefined;
    const where = slowest ? `on ${slowest.host}` : 'on its slowest host';
    const load = rowsRatio === undefined ? '' : ` That host had ${rowsRatio.toFixed(1)} times their rows.`;
    return {
      rule: 'skew',
      ...at(operator, { maxMs, meanMs, hosts, host: slowest?.host ?? null, rowsRatio: rowsRatio ?? null }),
      costMs,
      message: `${labelOf(operator)} took ${formatDuration(maxMs)} ${where}, and ${formatDuration(othersMs)} on average elsewhere.${load}`,
      consequence: 'The query waits for its slowest host while the others idle.',
      remedy: remedyFor(operator, rowsRatio),
    };
  });
