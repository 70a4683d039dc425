import { formatDuration } from '../../../support/units.ts';
import { matters, type Rule } from './rule.ts';

export const queued: Rule = ({ summary: { phases, pool, queueReason } }) => {
  if (!phases || !matters(phases.queued, phases.total - phases.client)) return [];
  const reason = queueReason ? ` Impala's reason: ${queueReason.replace(/\.$/, '')}.` : '';
  return [
    {
      rule: 'queued',
      evidence: { queuedMs: phases.queued, pool: pool ?? null, reason: queueReason ?? null },
      costMs: phases.queued,
      message: `The query waited ${formatDuration(phases.queued)} for admission${pool ? ` to ${pool}` : ''}.${reason}`,
      consequence: 'No tuning of this query shortens the wait.',
      remedy:
        'Find what fills the pool with "impala-ops audit", such as loops and queries left open, before raising its limits.',
    },
  ];
};
