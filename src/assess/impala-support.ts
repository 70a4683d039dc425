import { formatVersion, type ImpalaVersion, isAtLeast } from '../model/impala-version.ts';
import { DEFAULT_CATALOG, type Table, type TableKind, type TableName } from '../model/table.ts';

type Since = readonly [major: number, minor: number];

const FOREIGN_KINDS: readonly TableKind[] = ['delta', 'symlink', 'index', 'storage-handler'];

/** Impala has its own readers, so it takes only the SerDes whose files they match. */
const KNOWN_SERDE = /\.(LazySimpleSerDe|AvroSerDe|ColumnarSerDe|OrcSerde|ParquetHiveSerDe|serde2\.JsonSerDe)$/;

const KIND_SINCE: Readonly<Partial<Record<TableKind, Since>>> = {
  'insert-only': [3, 3],
  hudi: [3, 4],
  acid: [4, 0],
  iceberg: [4, 0],
  paimon: [5, 0],
};

/** Why no Impala statement can name this table, if so. */
export function nameRefusal({ catalog, db, name }: TableName): string | undefined {
  if (catalog !== DEFAULT_CATALOG) return `it is in the catalog ${catalog}, which Impala does not see`;
  return /^\w+\.\w+$/.test(`${db}.${name}`) ? undefined : 'Impala takes only letters, digits and _ in its name';
}

/** What the table uses that Impala has not always read, with the release that first did. */
function laterFeatures({ kind, keys, storage }: Table): [string, Since | undefined][] {
  const isJson = storage.serde?.endsWith('JsonSerDe');
  return [
    [`${kind} tables`, KIND_SINCE[kind]],
    ['ORC', storage.format === 'orc' ? [3, 0] : undefined],
    ['JSON', isJson ? [4, 3] : undefined],
    ['DATE keys', keys.some(({ type }) => /^date$/i.test(type)) ? [3, 3] : undefined],
  ];
}

/** Why Impala cannot load this table, if so: a statement on it would fail, and stop its script. */
export function impalaRefusal(table: Table, version: ImpalaVersion | undefined): string | undefined {
  const { kind, keys, storage } = table;
  const unnamed = nameRefusal(table);
  if (unnamed) return unnamed;
  if (FOREIGN_KINDS.includes(kind)) return `Impala does not read ${kind} tables`;
  const oddKey = keys.find(({ name, type }) => !/^\w+$/.test(name) || /^(timestamp|binary)/i.test(type));
  if (oddKey) return `Impala does not take the partition key ${oddKey.name} ${oddKey.type}`;
  if (kind === 'spark-datasource' && /SequenceFile/.test(storage.inputFormat ?? '')) {
    return 'Spark stored it in a form that only Spark reads';
  }
  const isOdd = storage.format === 'unknown' || !KNOWN_SERDE.test(storage.serde ?? '');
  if (kind === 'plain' && isOdd) return `Impala does not read ${storage.serde ?? 'its file format'}`;
  // Without a version, a table is taken to be readable: leaving it out would hide its changes from Impala.
  if (!version) return undefined;
  const tooNew = laterFeatures(table).find(([, since]) => since && !isAtLeast(version, ...since));
  return tooNew && `Impala ${formatVersion(version)} does not read ${tooNew[0]}`;
}
