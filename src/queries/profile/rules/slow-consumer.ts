import { formatDuration } from '../../../support/units.ts';
import { consumersOf, labelOf } from '../query.ts';
import { at, describeRates, mattersToExecution, percent, type Rule, scansLimitedBy } from './rule.ts';

export const slowConsumer: Rule = (query) =>
  scansLimitedBy(query, 'slow-consumer').flatMap(({ scan, reading }) => {
    const { consumerWaitMs, scannerMs, elapsedMs } = reading;
    const { phases } = query.summary;
    const blockedMs = ((elapsedMs || scannerMs) / (scan.measured?.instances ?? 1)) * (consumerWaitMs / scannerMs);
    const [slowest] = consumersOf(scan).sort((a, b) => (b.maxMs ?? 0) - (a.maxMs ?? 0));
    // The scan cannot have lost more than its consumers took. Any more was the client's doing, which has its own rule.
    const costMs = Math.min(blockedMs, slowest?.maxMs ?? phases?.execution ?? blockedMs);
    if (!mattersToExecution(costMs, query) || (phases && phases.client > phases.execution)) return [];
    return {
      rule: 'slow-consumer',
      severity: 'info',
      ...at(scan, { consumerWaitMs, scannerMs, consumer: slowest ? labelOf(slowest) : null }),
      costMs,
      message: `The scanners of ${labelOf(scan)} spent ${formatDuration(consumerWaitMs)}, ${percent(consumerWaitMs, scannerMs)} of their time, waiting for a slow consumer to take their rows. ${describeRates(reading)}`,
      consequence: 'The overall read rate looks low, but faster storage would not help.',
      remedy: `Look at ${slowest ? labelOf(slowest) : 'the operators above the scan'}, or send it fewer rows and columns.`,
    };
  });
