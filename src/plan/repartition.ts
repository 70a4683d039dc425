import { assessLayouts, forecastLayout, layoutBy } from '../assess/layout.ts';
import { UsageError } from '../model/errors.ts';
import type { ReportTable } from '../model/report.ts';
import { qualifiedName, type Table } from '../model/table.ts';
import { renderTemplate } from '../support/templates.ts';
import type { Draft } from './plan.ts';
import { planRebuild, type RebuildOptions } from './rebuild.ts';

/** Plans the layout that `by` names, or else the recommended one. It also gives every candidate, for comparison. */
export function planRepartition(
  table: Table,
  by: string | undefined,
  options: RebuildOptions,
): { draft: Draft; layouts: ReportTable } {
  const name = qualifiedName(table);
  if (table.keys.length === 0) throw new UsageError(`${name} has no partition keys; "plan compact" merges its files`);
  const assessment = assessLayouts(table, options.thresholds);
  const { current, candidates, recommended, reason, correctionUnit } = assessment;
  const chosen = by === undefined ? recommended : forecastLayout(table, layoutBy(table, by), options.thresholds);
  if (!chosen)
    throw new UsageError(`No other layout is recommended for ${name}. ${reason} To choose one anyway, use --by`);
  if (chosen.by === current.by) throw new UsageError(`${name} is partitioned by ${current.by} already`);

  const remarkOn = (own: string): string =>
    [own === current.by && 'today', own === recommended?.by && 'recommended', own === chosen.by && 'planned']
      .filter(Boolean)
      .join(', ');
  const all = [current, ...candidates, ...(candidates.some((layout) => layout.by === chosen.by) ? [] : [chosen])];
  const rows = all.map(({ keys: _keys, ...figures }) => ({ ...figures, remark: remarkOn(figures.by) }));
  const preface = renderTemplate('plan/layouts.md', { ...assessment, rows, chosen });
  return {
    draft: planRebuild(table, { kind: 'repartition', keys: chosen.keys, preface }, options),
    layouts: {
      key: 'layouts',
      title: `Layouts of ${name}`,
      note: reason,
      columns: [
        { key: 'by', label: '--by' },
        { key: 'partitions', label: 'Partitions', unit: 'count' },
        { key: 'files', label: 'Files', unit: 'count' },
        { key: 'medianBytes', label: 'Median', unit: 'bytes' },
        { key: 'largestBytes', label: 'Largest', unit: 'bytes' },
        { key: 'correctionBytes', label: `One ${correctionUnit}'s correction`, unit: 'bytes' },
        { key: 'remark', label: '' },
      ],
      rows,
    },
  };
}
