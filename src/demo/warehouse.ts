import { parseLocation } from '../model/location.ts';
import { type Content, Namespace } from './hdfs/namespace.ts';
import {
  Catalog,
  type CatalogPartition,
  type CatalogTable,
  type PartitionRef,
  type PartitionSpec,
  type TableSpec,
} from './metastore/catalog.ts';

export const FILESYSTEM = 'hdfs://demo';

/** Contents by path, relative to a location. A list gets the names that Hive would give. */
export type Files = Readonly<Record<string, Content>> | readonly Content[];

/** A catalog and a namespace, with the calls that change both as an engine would. */
export class Warehouse {
  readonly namespace = new Namespace();
  readonly catalog = new Catalog(`${FILESYSTEM}/warehouse`);

  addTable(table: string, spec: Partial<TableSpec> = {}, files: Files = []): CatalogTable {
    const added = this.catalog.addTable(table, spec);
    this.addFiles(added.location, files, added.owner);
    return added;
  }

  addPartition(table: string, ref: PartitionRef, files: Files, spec: Partial<PartitionSpec> = {}): CatalogPartition {
    const added = this.catalog.addPartition(table, ref, spec);
    this.addFiles(added.location, files, this.catalog.table(table).owner);
    return added;
  }

  /** Makes the directory too. A location on another filesystem is left alone. */
  addFiles(location: string | null, files: Files, owner = 'etl'): void {
    if (!location?.startsWith('/') && !location?.startsWith(`${FILESYSTEM}/`)) return;
    const { path } = parseLocation(location);
    const existing = this.namespace.mkdirs(path, { owner }).children?.size ?? 0;
    for (const [key, content] of Object.entries(files)) {
      const name = Array.isArray(files) ? `${String(existing + Number(key)).padStart(6, '0')}_0` : key;
      this.namespace.write(`${path}/${name}`, content, { owner });
    }
  }

  /** Empties both. Ids are never used again. */
  clear(): void {
    this.catalog.clear();
    this.namespace.root.children?.clear();
    this.namespace.groups.clear();
  }
}
