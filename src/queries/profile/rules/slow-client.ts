import { formatDuration, SECOND } from '../../../support/units.ts';
import { percent, type Rule } from './rule.ts';

const LONG_WAIT_MS = 10 * SECOND;
const LEAST_SHARE = 0.25;

export const slowClient: Rule = ({ summary: { phases } }) => {
  if (!phases || phases.client < Math.max(LONG_WAIT_MS, LEAST_SHARE * phases.total)) return [];
  return [
    {
      rule: 'slow-client',
      evidence: { clientWaitMs: phases.client, durationMs: phases.total },
      costMs: phases.client,
      message: `Impala waited ${formatDuration(phases.client)}, ${percent(phases.client, phases.total)} of the query's time, for the client to fetch rows or close the query.`,
      consequence: 'Until its last row is fetched, a query keeps its memory and its place in the pool.',
      remedy:
        'Have the client fetch everything and close the statement. Set --idle_query_timeout on the coordinators, or QUERY_TIMEOUT_S, to end those that do not.',
    },
  ];
};
