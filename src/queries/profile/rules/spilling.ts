import { formatBytes } from '../../../support/units.ts';
import { counterOf, labelOf, type Operator } from '../query.ts';
import { at, type Rule } from './rule.ts';

function spilled(operator: Operator): boolean {
  const counted = ['SpilledPartitions', 'SpilledRuns', 'WriteIoBytes'].some((name) => counterOf(operator, name) > 0);
  return counted || (operator.measured?.info.get('ExecOption') ?? []).some((options) => options.includes('Spilled'));
}

export const spilling: Rule = ({ operators }) =>
  operators.filter(spilled).map((operator) => {
    const spilledBytes = Math.round(counterOf(operator, 'WriteIoBytes'));
    const waitMs = counterOf(operator, 'ReadIoWaitTime') + counterOf(operator, 'WriteIoWaitTime');
    const amount = spilledBytes > 0 ? ` ${formatBytes(spilledBytes)}` : '';
    const peak = operator.peakBytes ? `, with a peak of ${formatBytes(operator.peakBytes)} in memory` : '';
    return {
      rule: 'spilling',
      ...at(operator, { spilledBytes, peakBytes: operator.peakBytes ?? null }),
      // Before 2.10 an operator does not time its own spilling.
      costMs: waitMs / (operator.measured?.instances ?? 1) || operator.maxMs,
      message: `${labelOf(operator)} spilled${amount} to disk${peak}.`,
      consequence: 'Spilled rows are written and read again, on disks that other queries share.',
      remedy: 'Raise MEM_LIMIT for this query, or give the operator fewer rows and narrower ones.',
    };
  });
