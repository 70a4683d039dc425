import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Random } from '../../test/lab/grow/random.ts';
import { type Lab, run } from '../../test/lab/index.ts';

export interface Totals {
  files: number;
  bytes: number;
}

export const TV_DATA = { table: 'medium_data.tv_data', path: '/warehouse/medium_data.db/tv_data' };

const CHANGED_SHARE = 0.01;
const PATHS_PER_COMMAND = 5000;
const WARM_UP_LOCATIONS = 50_000;

/** A grown lab, with what the contestants need to know of it. */
export class BenchWarehouse {
  readonly folder: string;
  /** The peers get their locations for nothing, while the product reads the metastore in its own time. */
  readonly locationsFile: string;
  readonly warmUpFile: string;
  private readonly random = new Random(1);

  constructor(readonly lab: Lab) {
    this.folder = join(lab.run, 'bench');
    this.locationsFile = join(this.folder, 'locations');
    this.warmUpFile = join(this.folder, 'warm-up');
  }

  async prepare(): Promise<void> {
    mkdirSync(this.folder, { recursive: true });
    // The path of each partition and each unpartitioned table.
    const select = `select substring(LOCATION, ${this.lab.fsUri.length + 1}) from SDS
      where SD_ID not in (select SD_ID from TBLS join PARTITION_KEYS using (TBL_ID)) order by SD_ID`;
    const client = [...this.lab.mariadb.command(), '--quick', '--batch', '-N', '-e', select, 'metastore'];
    await run(client, { stdoutFile: this.locationsFile });
    writeFileSync(this.warmUpFile, this.locations().slice(0, WARM_UP_LOCATIONS).join('\n'));
  }

  /** The NameNode's own figures, which every contestant must match. */
  async totals(path = '/warehouse'): Promise<Totals> {
    const { ContentSummary } = await this.lab.hdfs.call('GET', path, { op: 'GETCONTENTSUMMARY' });
    return { files: ContentSummary.fileCount, bytes: ContentSummary.length };
  }

  /** Adds an empty file to one location in a hundred, anywhere in the warehouse. */
  async addFiles(): Promise<void> {
    const name = `part-${Date.now()}.snappy.parquet`;
    const chosen = this.locations().filter(() => this.random.below(1 / CHANGED_SHARE) === 0);
    const files = chosen.map((location) => `${location}/${name}`);
    while (files.length > 0) await this.lab.dfs('-touchz', ...files.splice(0, PATHS_PER_COMMAND));
  }

  private locations(): string[] {
    return readFileSync(this.locationsFile, 'utf8').trimEnd().split('\n');
  }
}
