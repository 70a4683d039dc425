// Builds profiles from a plan and a few figures, and prints them in each form that Impala has.
import { deflateSync } from 'node:zlib';
import thrift from 'thrift';

type Counters = Record<string, number>;
type Info = Record<string, string>;

export interface Node {
  name: string;
  info?: Info;
  /** Times in milliseconds. */
  counters?: Counters;
  timelines?: Record<string, [string, number][]>;
  children?: Node[];
}

export interface Ran {
  /** Each instance's time; there is one instance on each host. */
  ms?: number[];
  /** Each instance's rows, or one number for all. */
  rows?: number | number[];
  /** The same in every instance. */
  counters?: Counters;
  info?: Info;
  children?: Node[];
}

export interface Spec {
  id?: string;
  sql?: string;
  user?: string;
  plan?: string;
  /** By operator id. One that is left out takes 10 ms on each of two hosts. */
  ran?: Record<number, Ran>;
  writer?: Counters;
  info?: Info;
  ms?: Partial<Record<'metadata' | 'planning' | 'queued' | 'execution' | 'client', number>>;
}

export const ID = 'a1b2c3d4e5f60718:293a4b5c00000000';

const UNITS = { UNIT: 0, BYTES: 3, BYTES_PER_SECOND: 4, TIME_NS: 5 };

function unitOf(name: string) {
  if (/Time/.test(name)) return 'TIME_NS';
  if (/Throughput/.test(name)) return 'BYTES_PER_SECOND';
  return /Bytes/.test(name) ? 'BYTES' : 'UNIT';
}

const raw = (name: string, value: number) => Math.round(unitOf(name) === 'TIME_NS' ? value * 1e6 : value);

function time(ms: number) {
  if (ms >= 3_600_000) return `${Math.floor(ms / 3_600_000)}h${Math.floor((ms % 3_600_000) / 60_000)}m`;
  if (ms >= 60_000) return `${Math.floor(ms / 60_000)}m${Math.floor((ms % 60_000) / 1000)}s`;
  if (ms >= 1000) return `${Math.floor(ms / 1000)}s${String(Math.floor(ms % 1000)).padStart(3, '0')}ms`;
  return ms === 0 ? '0.000ns' : `${ms.toFixed(3)}ms`;
}

function scaled(value: number, base: number, names: string[]) {
  const power = Math.min(3, Math.floor(Math.log(Math.max(1, value)) / Math.log(base) + 1e-9));
  return power === 0 && base === 1000 ? String(value) : `${(value / base ** power).toFixed(2)}${names[power]}`;
}
const bytes = (value: number) => scaled(value, 1024, [' B', ' KB', ' MB', ' GB']);
const count = (value: number) => scaled(value, 1000, ['', 'K', 'M', 'B']);
const mean = (values: number[]) => values.reduce((all, value) => all + value, 0) / values.length;

export function profile({ id = ID, sql = 'select 1', user = 'analyst', plan, ran = {}, ...spec }: Spec): Node {
  const operators = [...(plan ?? '').matchAll(/^([ |-]*)(\d+):([A-Z][A-Z -]*[A-Z])(?: \[(.*)\])?$/gm)].map(
    ([, branch, number, name = '', detail = '']) => {
      const { ms = [10, 10], rows = 100, ...rest } = ran[Number(number)] ?? {};
      const each = ms.map((_, index) => (Array.isArray(rows) ? (rows[index] ?? 0) : rows));
      return { label: `${branch}${number}:${name}`, id: Number(number), name, detail, ms, rows: each, ...rest };
    },
  );
  const slowest = Math.max(0, ...operators.flatMap(({ ms }) => ms));
  const { metadata = 0, planning = 20, queued = 0, execution = slowest + 100, client = 5 } = spec.ms ?? {};
  const planned = metadata + planning;
  const summaryRows = operators.map(({ label, ms, rows, detail }) => {
    const figures = [ms.length, ms.length, time(mean(ms)), time(Math.max(...ms)), count(mean(rows) * rows.length)];
    return `${label.padEnd(20)}${[...figures, -1, '24.00 MB', '32.00 MB'].map((cell) => String(cell).padStart(11)).join('')}  ${detail.split(' ')[0]}`;
  });
  const header = ['#Hosts', '#Inst', 'Avg Time', 'Max Time', '#Rows', 'Est. #Rows', 'Peak Mem', 'Est. Peak Mem'];

  const fragments = operators.flatMap((operator, index): Node[] => {
    const type = operator.name.replace(/^SCAN (\w+)/, '$1 SCAN').replace(/[ -]/g, '_');
    const tree = (ms: number, rows: number, info?: Info): Node[] => [
      ...(index === 0 && spec.writer ? [{ name: 'HdfsTableSink', counters: spec.writer }] : []),
      {
        name: `${type}_NODE (id=${operator.id})`,
        info,
        counters: {
          ...(type.endsWith('SCAN') && { RowsRead: rows }),
          RowsReturned: rows,
          ...operator.counters,
          TotalTime: ms,
        },
        children: operator.children,
      },
    ];
    const fragment = `Fragment F${String(index).padStart(2, '0')}`;
    return [
      {
        name: `Averaged ${fragment}`,
        info: { 'num instances': String(operator.ms.length) },
        children: tree(mean(operator.ms), Math.floor(mean(operator.rows))),
      },
      {
        name: fragment,
        children: operator.ms.map((ms, host) => ({
          name: `Instance ${id.slice(0, -2)}${index}${host} (host=worker${host + 1}.example.com:27000)`,
          children: tree(ms, operator.rows[host] ?? 0, operator.info),
        })),
      },
    ];
  });
  const summary: Node = {
    name: 'Summary',
    info: {
      'Query Type': spec.writer ? 'DML' : 'QUERY',
      'Query State': 'FINISHED',
      'Impala Version': 'impalad version 3.4.0 RELEASE',
      User: user,
      'Delegated User': '',
      'Default Db': 'sales',
      'Sql Statement': sql,
      Coordinator: 'coordinator1.example.com:27000',
      ...(plan && {
        Plan: `\n----------------\n${plan.trim()}\n----------------`,
        ExecSummary: `\n${'Operator'.padEnd(20)}${header.map((cell) => ` ${cell}`.padStart(11)).join('')}  Detail\n${'-'.repeat(120)}\n${summaryRows.join('\n')}`,
      }),
      'Request Pool': 'root.default',
      ...spec.info,
    },
    timelines: {
      'Query Compilation': [
        ['Metadata load started', 0],
        ['Metadata load finished. loaded-tables=1/1 load-requests=1 catalog-updates=2', metadata],
        ['Planning finished', planned],
      ],
      'Query Timeline': [
        ['Query submitted', 0],
        ['Planning finished', planned],
        ['Submit for admission', planned],
        ['Completed admission', planned + queued],
        ['Unregister query', planned + queued + execution + client],
      ],
    },
  };
  const server = { name: 'ImpalaServer', counters: { ClientFetchWaitTimer: client } };
  const executed = plan ? [{ name: `Execution Profile ${id}`, children: fragments }] : [];
  return { name: `Query (id=${id})`, children: [summary, server, ...executed] };
}

function printed(name: string, value: number) {
  const forms = {
    TIME_NS: time(value),
    BYTES_PER_SECOND: `${bytes(value)}/sec`,
    BYTES: `${bytes(value)} (${value})`,
    UNIT: `${count(value)} (${value})`,
  };
  return forms[unitOf(name)];
}

export function asText({ name, info = {}, counters = {}, timelines = {}, children = [] }: Node, indent = ''): string {
  const { TotalTime, ...others } = counters;
  const lines = [
    `${name}:${TotalTime ? `(Total: ${time(TotalTime)}, non-child: ${time(TotalTime)}, % non-child: 100.00%)` : ''}`,
    ...Object.entries(info).map(([key, value]) => `  ${key}: ${value}`),
    ...Object.entries(timelines).flatMap(([title, events]) => [
      `  ${title}: ${time(events.at(-1)?.[1] ?? 0)}`,
      ...events.map(
        ([label, at], index) => `     - ${label}: ${time(at)} (${time(at - (events[index - 1]?.[1] ?? 0))})`,
      ),
    ]),
    ...Object.keys(others)
      .sort()
      .map((counter) => `   - ${counter}: ${printed(counter, others[counter] ?? 0)}`),
  ];
  const below = children.map((child) => asText(child, `${indent}  `));
  return [...lines.map((line) => `${indent}${line}\n`), ...below].join('');
}

function jsonNode({ name, info = {}, counters = {}, timelines = {}, children = [] }: Node): object {
  return {
    profile_name: name,
    info_strings: Object.entries(info).map(([key, value]) => ({ key, value })),
    event_sequences: Object.values(timelines).map((events) => ({
      events: events.map(([label, at]) => ({ label, timestamp: at * 1e6 })),
    })),
    counters: Object.entries(counters).map(([key, value]) => ({
      counter_name: key,
      unit: unitOf(key),
      value: raw(key, value),
    })),
    child_profiles: children.map(jsonNode),
  };
}

export const asJson = (node: Node) => JSON.stringify({ contents: jsonNode(node) });

const { Type } = thrift.Thrift;
/** A Thrift value: its type, and how to write it. */
type Value = [thrift.Thrift.Type, (out: thrift.TCompactProtocol) => void];

const text = (value: string): Value => [Type.STRING, (out) => out.writeString(value)];
const int = (value: number): Value => [Type.I32, (out) => out.writeI32(value)];
const long = (value: number): Value => [Type.I64, (out) => out.writeI64(value)];
const bool = (value: boolean): Value => [Type.BOOL, (out) => out.writeBool(value)];
const list = (items: Value[]): Value => [
  Type.LIST,
  (out) => {
    out.writeListBegin(items[0]?.[0] ?? Type.STRUCT, items.length);
    for (const [, write] of items) write(out);
  },
];
const map = (entries: [string, Value][]): Value => [
  Type.MAP,
  (out) => {
    out.writeMapBegin(Type.STRING, entries[0]?.[1][0] ?? Type.STRING, entries.length);
    for (const [key, [, write]] of entries) {
      out.writeString(key);
      write(out);
    }
  },
];
const struct = (fields: Record<number, Value>): Value => [
  Type.STRUCT,
  (out) => {
    out.writeStructBegin('');
    for (const [id, [type, write]] of Object.entries(fields)) {
      out.writeFieldBegin('', type, Number(id));
      write(out);
    }
    out.writeFieldStop();
    out.writeStructEnd();
  },
];

/** With `present`, the fragments' nodes keep their counters by instance, as in the aggregated form. */
function thriftNodes(node: Node, present?: boolean[]): Value[] {
  const { name, info = {}, counters = {}, timelines = {}, children = [] } = node;
  const counter = (key: string, values: Record<number, Value>) =>
    struct({ 1: text(key), 2: int(UNITS[unitOf(key)]), ...values });
  const entries = Object.entries(counters);
  const own = struct({
    1: text(name),
    2: int(children.length),
    3: list(entries.map(([key, value]) => counter(key, { 3: long(raw(key, value)) }))),
    6: map(Object.entries(info).map(([key, value]) => [key, text(value)])),
    9: list(
      Object.entries(timelines).map(([title, events]) =>
        struct({
          1: text(title),
          2: list(events.map(([, at]) => long(at * 1e6))),
          3: list(events.map(([label]) => text(label))),
        }),
      ),
    ),
    ...(present &&
      /_NODE|^Fragment/.test(name) && {
        13: struct({
          1: int(present.length),
          3: list(
            entries.map(([key, value]) =>
              counter(key, { 3: list(present.map(bool)), 4: list(present.map(() => long(raw(key, value)))) }),
            ),
          ),
        }),
      }),
    99: text('a field from a later version'),
  });
  return [own, ...children.flatMap((child) => thriftNodes(child, present))];
}

export function asThrift(node: Node, present?: boolean[]) {
  let framed: Buffer = Buffer.alloc(0);
  const out = new thrift.TCompactProtocol(
    new thrift.TFramedTransport(undefined, (frame) => (framed = frame ?? framed)),
  );
  struct({ 1: list(thriftNodes(node, present)) })[1](out);
  out.flush();
  return framed.subarray(4);
}

/** One line of a profile log. */
export function asArchive(node: Node, at = 1_798_761_600_000) {
  return `${at} ${/id=(.*)\)/.exec(node.name)?.[1]} ${deflateSync(asThrift(node)).toString('base64')}\n`;
}
