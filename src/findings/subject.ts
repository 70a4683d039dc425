import { assessCompaction, type CompactionAssessment } from '../assess/compaction.ts';
import { convertRefusal } from '../assess/rewrite.ts';
import type { ImpalaVersion } from '../model/impala-version.ts';
import { qualifiedName, type Table } from '../model/table.ts';
import type { Thresholds, ThresholdsFor } from '../model/thresholds.ts';
import { type Census, takeCensus } from './census.ts';

export interface RuleOptions {
  readonly thresholds: ThresholdsFor;
  readonly impalaVersion?: ImpalaVersion;
  /** The flags that a remedy's command, such as `plan compact`, needs in order to see what the report saw. */
  readonly sharedFlags?: (command: string) => readonly string[];
}

/** A table under examination. The planners' own assessments are made once, so a finding and its plan agree. */
export class Subject {
  readonly name: string;
  readonly thresholds: Thresholds;
  readonly census: Census;
  readonly compaction: CompactionAssessment;

  constructor(
    readonly table: Table,
    readonly options: RuleOptions,
  ) {
    const { impalaVersion } = options;
    this.name = qualifiedName(table);
    this.thresholds = options.thresholds(this.name);
    this.census = takeCensus(table, this.thresholds.smallFile);
    this.compaction = assessCompaction(table, { thresholds: this.thresholds, impalaVersion });
  }

  /** Whether `plan convert` and `plan repartition` can copy it. */
  get rebuildable(): boolean {
    return convertRefusal(this.table, { impalaVersion: this.options.impalaVersion }) === undefined;
  }
}
