import fc from 'fast-check';
import { expect, it } from 'vitest';
import { hooks } from '../helpers/cluster.ts';
import { linesIn } from './fake-engine.ts';
import { rowsOf, states, TABLE, WORK, Workshop } from './workshop.ts';

const shop = Workshop.open();
const LIVE = `${TABLE}/ds=1`;
const ACTIONS = ['new file', 'append', 'open append', 'open new file', 'overwrite', 'recreate'] as const;
type Action = (typeof ACTIONS)[number];

/** A writer that knows nothing of the compaction, and what its table should hold afterwards. */
class Writer {
  expected = rowsOf('ds=1');
  private serial = 0;
  private readonly closers: (() => void)[] = [];

  act(action: Action) {
    const { namespace } = shop;
    const row = `written ${++this.serial}`;
    const name = `${LIVE}/late-${this.serial}`;
    const existing = namespace
      .files(LIVE)
      .find((file) => !file.open && !file.name.startsWith('_') && file.parent?.path === LIVE);
    if (action === 'overwrite' || action === 'recreate') {
      for (const path of action === 'recreate' ? [LIVE] : namespace.files(LIVE).map((file) => file.path))
        namespace.delete(path);
      this.expected = [];
    }
    if (action.endsWith('append') && !existing) return;
    const writer = namespace.open(action.endsWith('append') ? existing!.path : name);
    writer.write(`${row}\n`);
    this.expected.push(row);
    if (action.startsWith('open')) this.closers.push(writer.close);
    else writer.close();
  }

  finish() {
    for (const close of this.closers) close();
  }
}

/** Runs an operation with the writer's actions before the requests of these numbers. It gives the requests' ops. */
async function interleave(
  operation: () => ReturnType<Workshop['apply']>,
  moves: { at: number; action: Action }[],
  writer: Writer,
) {
  const ops: string[] = [];
  const before = ({ op, path }: { op: string; path: string }) => {
    for (const { at, action } of moves) if (at === ops.length) writer.act(action);
    ops.push(`${op} ${path}`);
    return undefined;
  };
  shop.cluster.hdfs.intercept = hooks({ before });
  const execution = await operation();
  shop.cluster.hdfs.intercept = undefined;
  writer.finish();
  return { execution, ops };
}

async function start(operation: 'apply' | 'undo', httpFs = false) {
  shop.reset();
  shop.cluster.hdfs.httpFs = httpFs;
  shop.fill('ds=1');
  await shop.plan();
  if (operation === 'undo') await shop.apply();
  return () => shop[operation]();
}

/** Gives the partition's state. */
async function check(operation: 'apply' | 'undo', moves: { at: number; action: Action }[], httpFs = false) {
  const writer = new Writer();
  const { execution } = await interleave(await start(operation, httpFs), moves, writer);
  expect(execution.error).toBeUndefined();
  const state = states(execution)['ds=1'];
  if (state === 'conflict') {
    const kept = [...shop.namespace.files(LIVE), ...shop.namespace.files(`${WORK}/backups`)].flatMap(({ content }) =>
      `${content}`.split('\n'),
    );
    expect(kept).toEqual(expect.arrayContaining(writer.expected));
    const before = shop.snapshot(`${WORK}/backups`);
    expect(states(await shop.purge())['ds=1']).toBe('conflict');
    expect(shop.snapshot(`${WORK}/backups`)).toEqual(before);
  } else {
    await shop.purge();
    expect(linesIn(shop.cluster, LIVE)).toEqual(writer.expected.sort());
  }
  shop.expectTidy();
  return state;
}

/** The number of the request that renames the live directory away, and how many requests there are. */
async function landmarks(operation: 'apply' | 'undo') {
  const { ops } = await interleave(await start(operation), [], new Writer());
  return { swap: ops.indexOf(`RENAME ${LIVE}`), total: ops.length, ops };
}

it.each(['apply', 'undo'] as const)(
  'keeps each row exactly once, or reports a conflict, whatever writers do during %s',
  async (operation) => {
    const { swap, total } = await landmarks(operation);
    const at = fc.oneof(
      { arbitrary: fc.integer({ min: swap - 3, max: swap + 22 }), weight: 4 },
      { arbitrary: fc.nat(total), weight: 1 },
    );
    const moves = fc.array(fc.record({ at, action: fc.constantFrom(...ACTIONS) }), { minLength: 1, maxLength: 3 });
    const seen = new Set<string | undefined>();
    await fc.assert(
      fc.asyncProperty(
        moves,
        fc.boolean(),
        async (chosen, httpFs) => void seen.add(await check(operation, chosen, httpFs)),
      ),
      { numRuns: Number(process.env.TEST_RUNS ?? 60) },
    );
    expect([...seen]).toEqual(expect.arrayContaining(['done', 'skipped']));
  },
);

it.each([
  ['new file', 'done'],
  ['open new file', 'done'],
  ['append', 'skipped'],
  ['open append', 'skipped'],
  ['overwrite', 'skipped'],
  ['recreate', 'skipped'],
] as const)('%s between the last check and the first rename ends as %s', async (action, state) => {
  const { swap } = await landmarks('apply');
  expect(await check('apply', [{ at: swap, action }])).toBe(state);
});

it('makes no other call while the directory is absent', async () => {
  const { swap, ops } = await landmarks('apply');
  expect(ops[swap + 1]).toMatch(/^RENAME \/work\/ready\//);
});

it.each([
  ['merge', false, [...rowsOf('ds=1'), 'written 1']],
  ['merge', true, [...rowsOf('ds=1'), 'written 1']],
  ['keep-new', false, ['written 1']],
] as const)(
  'settles a directory recreated between the renames by %s (HttpFS: %s)',
  async (resolution, httpFs, rows) => {
    const { swap } = await landmarks('apply');
    expect(await check('apply', [{ at: swap + 1, action: 'new file' }], httpFs)).toBe('conflict');
    expect(shop.names('ds=1')).toEqual(['late-1']);
    expect(states(await shop.apply())).toEqual({ 'ds=1': 'conflict' });

    expect(states(await shop.resolve(resolution))).toEqual({ 'ds=1': 'done' });
    expect(shop.engine.scripts.at(-1)).toContain('REFRESH');
    await shop.purge();
    expect(shop.lines('ds=1')).toEqual(rows);
    expect(shop.namespace.get(`${WORK}/backups`).children?.size).toBe(0);
  },
);
