import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '../lab.ts';
import { ImageWriter } from './image-writer.ts';
import { RowFiles } from './rows.ts';
import { type GrowOptions, type TableTruth, Warehouse } from './warehouse.ts';

function truthFile(lab: Lab): string {
  return join(lab.run, 'grow/truth.tsv');
}

/** Each table's figures, as they were when the lab was grown. */
export function readTruth(lab: Lab): TableTruth[] {
  const lines = readFileSync(truthFile(lab), 'utf8').trimEnd().split('\n');
  return lines.map((line) => {
    const [table = '', partitions, files, bytes] = line.split('\t');
    return { table, partitions: Number(partitions), files: Number(files), bytes: Number(bytes) };
  });
}

export function totalOf(tables: TableTruth[]): Omit<TableTruth, 'table'> {
  const sum = (figure: 'partitions' | 'files' | 'bytes'): number =>
    tables.reduce((total, table) => total + table[figure], 0);
  return { partitions: sum('partitions'), files: sum('files'), bytes: sum('bytes') };
}

/** Replaces all that the lab holds with a large warehouse, and starts it. */
export async function grow(lab: Lab, options: GrowOptions): Promise<TableTruth[]> {
  await lab.reset();
  await lab.mariadb.up();
  await lab.hdfs.format();
  const rowFolder = join(lab.run, 'grow/rows');
  mkdirSync(rowFolder, { recursive: true });

  const [image, rows] = [new ImageWriter(lab.hdfs.latestImage()), new RowFiles(rowFolder)];
  const truth = new Warehouse(options, lab.fsUri, image, rows).write();
  writeFileSync(truthFile(lab), truth.map((table) => `${Object.values(table).join('\t')}\n`).join(''));
  await image.finish(lab.hdfs.identity());

  const catalog = `insert ignore into CTLGS (CTLG_ID, NAME, LOCATION_URI) values (1, 'hive', '${lab.fsUri}/warehouse');`;
  await Promise.all([lab.sql(catalog + rows.finish()), lab.hdfs.up()]);
  rmSync(rowFolder, { recursive: true });
  return truth;
}

/** Writes the warehouse's image alone, with no server. */
export async function growImage(file: string, options: GrowOptions): Promise<TableTruth[]> {
  const image = new ImageWriter(file);
  const truth = new Warehouse(options, '', image, { add: () => {} }).write();
  await image.finish();
  return truth;
}
