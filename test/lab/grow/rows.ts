import { appendFileSync } from 'node:fs';
import { join } from 'node:path';

const COLUMNS = {
  DBS: 'DB_ID,NAME,DB_LOCATION_URI,CTLG_NAME',
  TBLS: 'TBL_ID,DB_ID,SD_ID,TBL_NAME,TBL_TYPE,OWNER,CREATE_TIME',
  TABLE_PARAMS: 'TBL_ID,PARAM_KEY,PARAM_VALUE',
  CDS: 'CD_ID',
  COLUMNS_V2: 'CD_ID,COLUMN_NAME,TYPE_NAME,INTEGER_IDX',
  SERDES: 'SERDE_ID,SLIB',
  SDS: 'SD_ID,SERDE_ID,CD_ID,LOCATION,INPUT_FORMAT,OUTPUT_FORMAT,NUM_BUCKETS',
  PARTITION_KEYS: 'TBL_ID,PKEY_NAME,PKEY_TYPE,INTEGER_IDX',
  PARTITIONS: 'PART_ID,TBL_ID,SD_ID,PART_NAME,CREATE_TIME',
  PARTITION_KEY_VALS: 'PART_ID,PART_KEY_VAL,INTEGER_IDX',
  PARTITION_PARAMS: 'PART_ID,PARAM_KEY,PARAM_VALUE',
};

const FLUSH_LINES = 2000;

export type MetastoreTable = keyof typeof COLUMNS;

export interface RowSink {
  add(table: MetastoreTable, ...values: (string | number)[]): void;
}

/** Metastore rows as tab-separated files, which MariaDB loads far faster than statements. */
export class RowFiles implements RowSink {
  private readonly pending = new Map<MetastoreTable, string[]>();

  constructor(private readonly folder: string) {}

  add(table: MetastoreTable, ...values: (string | number)[]): void {
    if (!this.pending.has(table)) this.pending.set(table, []);
    if (this.pending.get(table)!.push(`${values.join('\t')}\n`) >= FLUSH_LINES) this.flush(table);
  }

  /** Completes the files, and returns the statements that load them. */
  finish(): string {
    const loads = [...this.pending.keys()].map((table) => {
      const load = `load data local infile '${this.flush(table)}' into table \`${table}\` (${COLUMNS[table]});`;
      return `${load} analyze table \`${table}\`;`;
    });
    return ["set sql_mode='', foreign_key_checks=0, unique_checks=0;", ...loads].join('\n');
  }

  private flush(table: MetastoreTable): string {
    const file = join(this.folder, `${table}.tsv`);
    appendFileSync(file, this.pending.get(table)!.splice(0).join(''));
    return file;
  }
}
