import { parseColumns, typeFamilies } from '../model/column-type.ts';
import { type ImpalaVersion, isAtLeast } from '../model/impala-version.ts';
import type { Writer } from '../model/listing.ts';
import { type Column, ENGINES, type Engine, type FileFormat, type Partition } from '../model/table.ts';

/** What an engine would be asked to do. */
export interface Job {
  readonly from: FileFormat;
  readonly to: FileFormat;
  readonly columns: readonly Column[];
  readonly writer: Writer;
  /** Text whose first or last lines are not rows. */
  readonly hasHeader: boolean;
  /** Text in which a value can hold an escaped line end. */
  readonly hasEscapes: boolean;
  /** Whether the location needs an escape in a literal. */
  readonly needsEscapes: boolean;
}

export interface EngineOptions {
  /** The engines to choose from; all without it. */
  readonly engines?: readonly Engine[];
  readonly impalaVersion?: ImpalaVersion;
}

interface Facts extends Job {
  readonly has: (...families: readonly string[]) => boolean;
  readonly version: ImpalaVersion | undefined;
}

/** When an engine must not be used, and why. A checksum taken by the same engine would show none of these. */
type Limit = readonly [applies: (job: Facts) => boolean, reason: string];

const ESCAPED_LINES: Limit = [
  ({ hasEscapes }) => hasEscapes,
  'it ends a row at an escaped line end, where Impala does not',
];

const LIMITS: Readonly<Record<Engine, readonly Limit[]>> = {
  impala: [
    [({ to }) => to === 'text', 'its text writer does not keep every value'],
    [({ to }) => to !== 'parquet', 'it writes only Parquet'],
    [({ from }) => !['parquet', 'text'].includes(from), 'it is not known to read this format unchanged'],
    [({ has }) => has('array', 'map', 'struct'), 'it cannot write nested types'],
    [({ has, version }) => has('date') && !isAtLeast(version, 3, 3), 'DATE needs --impala-version 3.3 or later'],
    [({ has, version }) => has('binary') && !isAtLeast(version, 4, 2), 'BINARY needs --impala-version 4.2 or later'],
    [({ hasHeader }) => hasHeader, 'it reads footer lines as rows'],
    [({ needsEscapes }) => needsEscapes, 'it cannot spell this location'],
  ],
  hive: [
    ESCAPED_LINES,
    [({ to, has }) => to === 'parquet' && has('array', 'map'), 'in Parquet it confuses empty and NULL collections'],
  ],
  spark: [
    ESCAPED_LINES,
    [({ from }) => !['parquet', 'orc', 'avro', 'text'].includes(from), 'it is not known to read this format unchanged'],
    [({ from, has }) => from !== 'parquet' && has('timestamp'), 'it cuts timestamps to microseconds'],
    [({ from, has }) => ['orc', 'avro'].includes(from) && has('date'), 'it reads old dates by another calendar'],
    [({ from, has }) => from !== 'parquet' && has('char', 'varchar'), 'it pads or cuts CHAR and VARCHAR values'],
    [({ hasHeader }) => hasHeader, 'it reads header lines as rows'],
  ],
};

export const ENGINE_NAMES: Readonly<Record<Engine, string>> = { impala: 'Impala', hive: 'Hive', spark: 'Spark' };

/** Heavy inserts belong in Hive, away from the queries that Impala serves. */
const PREFERENCE: readonly Engine[] = ['hive', 'spark', 'impala'];

function engineOf(writer: Writer): Engine | undefined {
  return ENGINES.find((engine) => engine === writer);
}

/** For each engine that may be used, the writer's own first: why it cannot do the job, or undefined if it can. */
export function rankEngines(job: Job, options: EngineOptions): Map<Engine, string | undefined> {
  const fields = parseColumns(job.columns);
  const families = typeFamilies('unknown' in fields ? [] : fields);
  const facts: Facts = {
    ...job,
    version: options.impalaVersion,
    has: (...names) => names.some((name) => families.has(name)),
  };
  const author = engineOf(job.writer);

  function refusal(engine: Engine): string | undefined {
    if ('unknown' in fields) return `the name or type of column ${fields.unknown.name} is not understood`;
    // Readers decide by a Parquet file's writer whether to shift its timestamps.
    if (job.from === 'parquet' && facts.has('timestamp') && author && author !== engine) {
      return `it would change how the timestamps that ${ENGINE_NAMES[author]} wrote are read`;
    }
    return LIMITS[engine].find(([applies]) => applies(facts))?.[1];
  }

  const allowed = PREFERENCE.filter((engine) => options.engines?.includes(engine) ?? true);
  const ordered = allowed.toSorted((a, b) => Number(b === author) - Number(a === author));
  return new Map(ordered.map((engine) => [engine, refusal(engine)]));
}

/** The first engine that can, or why none can. */
export function chooseEngine(
  ranking: ReadonlyMap<Engine, string | undefined>,
  remembered: Partition['refusals'] = {},
): Engine | { readonly refusal: string } {
  const reasons: string[] = [];
  for (const [engine, limit] of ranking) {
    const reason = limit ?? (remembered[engine]?.mayRetry ? undefined : remembered[engine]?.reason);
    if (reason === undefined) return engine;
    reasons.push(`not by ${ENGINE_NAMES[engine]}: ${reason}`);
  }
  return { refusal: reasons.join('; ') };
}
