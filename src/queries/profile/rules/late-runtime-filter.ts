import { formatDuration } from '../../../support/units.ts';
import { labelOf } from '../query.ts';
import { at, describeRates, mattersToExecution, type Rule, scansLimitedBy } from './rule.ts';

/** A wait that ended with the filter's arrival is the price of reading less, so only a missed filter counts. */
export const lateRuntimeFilter: Rule = (query) =>
  scansLimitedBy(query, 'late-filter').flatMap(({ scan, reading }) => {
    const { filtersMissed, filterWaitMs, rowsRead, rowsReturned } = reading;
    const costMs = Math.max(filterWaitMs, scan.maxMs ?? 0);
    if (!filtersMissed || !mattersToExecution(costMs, query)) return [];
    return {
      rule: 'late-runtime-filter',
      ...at(scan, { filterWaitMs, rowsRead, rowsReturned }),
      costMs,
      message: `${labelOf(scan)} waited ${formatDuration(filterWaitMs)} for runtime filters, then started without some of them. ${describeRates(reading)}`,
      consequence: 'The wait is lost, and the scan reads files and rows that the filters would have skipped.',
      remedy:
        "Raise RUNTIME_FILTER_WAIT_TIME_MS above the time that the join's build side takes, or make that side faster.",
    };
  });
