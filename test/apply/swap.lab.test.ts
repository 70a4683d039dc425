import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { connectHdfs } from '../../src/hdfs/connect.ts';
import { walk } from '../../src/hdfs/walk.ts';
import { startCli } from '../helpers/cli.ts';
import { lab, RealWarehouse, sortedLines } from './real.ts';

const PARTITIONS = ['k=a%3Ab c+é', 'k=2', 'k=3', 'k=4'];
const FAULTS = ['kill before', 'kill after', 'lose the reply to'] as const;

let warehouse: RealWarehouse;
let table: string;

/** Passes calls to the real NameNode, except the next one that `fault.matches`. */
const fault = { matches: (_call: string) => false, kind: FAULTS[0] as (typeof FAULTS)[number], strike: async () => {} };
const proxy = createServer(async (request, response) => {
  const isHit = request.method !== 'GET' && fault.matches(decodeURIComponent(request.url!));
  if (isHit) fault.matches = () => false;
  const cut = () => fault.strike().then(() => request.socket.destroy());
  if (isHit && fault.kind === 'kill before') return cut();
  const onward = forward(lab.hdfs.url + request.url, { method: request.method, headers: request.headers }, (reply) => {
    if (isHit) return void reply.resume().on('end', cut);
    reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
  });
  request.pipe(onward);
});

const CALLS = {
  'the first rename': (call: string) => /op=RENAME/.test(call) && /destination=[^&]*\/backups\//.test(call),
  'the second rename': (call: string) =>
    /op=RENAME/.test(call) &&
    /^\/webhdfs\/v1\/work\/[^?]*\/\.[^/?]*\?/.test(call) &&
    /destination=\/warehouse/.test(call),
  "the marker's move": (call: string) => /_SUCCESS\?.*op=RENAME/.test(call),
};

function rowsOf(partition: string) {
  return [1, 2, 3].map((file) => `${partition.length} ${file}`);
}

async function linesBelow(path: string) {
  const files = ((await walk(warehouse.fs, path)) ?? []).filter(({ status }) => status.type === 'FILE');
  const contents = await Promise.all(files.map((file) => warehouse.fs.read(`${path}/${file.path}`)));
  return sortedLines(contents.join(''));
}

async function fill(name: string) {
  table = `${warehouse.root}/${name}`;
  for (const partition of PARTITIONS) {
    for (const [file, row] of rowsOf(partition).entries())
      await warehouse.fs.create(`${table}/${partition}/part-${file}`, `${row}\n`);
    await warehouse.fs.create(`${table}/${partition}/_SUCCESS`, '');
  }
  return (await warehouse.plan('compact', '--table', `${warehouse.db}.${name}`)).dir as string;
}

async function expectWhole(files: number) {
  for (const partition of PARTITIONS) {
    expect(await linesBelow(`${table}/${partition}`)).toEqual(rowsOf(partition));
    expect(await warehouse.fs.list(`${table}/${partition}`)).toHaveLength(files + 1);
  }
  const { items } = await warehouse.run(['status']);
  expect(items.filter(({ kind }: { kind: string }) => kind !== 'backup')).toEqual([]);
}

/** Runs the command once for each fault at each call. Each run first has to recover from the one before. */
async function strikeEach(args: string[], calls: (keyof typeof CALLS)[]) {
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  for (const call of calls) {
    for (const kind of FAULTS) {
      const { child, done } = startCli([...args, '--execute'], { env: { ...warehouse.env, IMPALA_OPS_WEBHDFS: url } });
      let struck = false;
      let isSwapping = false;
      fault.kind = kind;
      // Recovery makes the same calls, so the fault waits for a new swap to make its backup's directory.
      fault.matches = (made) => {
        isSwapping ||= /\/backups\/[^?]+\?.*op=MKDIRS/.test(made);
        return isSwapping && CALLS[call](made);
      };
      fault.strike = async () => {
        struck = true;
        if (kind !== 'lose the reply to' && child.kill('SIGKILL')) await done;
      };
      const { stderr } = await done;
      expect(struck, `${kind} ${call}\n${stderr}`).toBe(true);
      const everywhere = [...(await linesBelow(table)), ...(await linesBelow(`/work/${warehouse.db}/backups`))];
      expect(everywhere).toEqual(expect.arrayContaining(PARTITIONS.flatMap(rowsOf)));
      if (kind === 'lose the reply to' && call !== calls.at(-1)) await rewind(args);
    }
  }
}

/** A run that only loses a reply goes on to the other partitions, and would leave none for the next fault. */
async function rewind([command, dir]: string[]) {
  await warehouse.run([command === 'apply' ? 'undo' : 'apply', dir!, '--execute']);
}

beforeAll(async () => {
  warehouse = await RealWarehouse.create('swaps');
  const create = (name: string) => `CREATE TABLE ${name} (s string) PARTITIONED BY (k string);
    ALTER TABLE ${name} ADD PARTITION (k='a:b c+\\u00e9') PARTITION (k='2') PARTITION (k='3') PARTITION (k='4');`;
  await warehouse.hive(['killed', 'gateway', 'theirs'].map(create).join('\n'));
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
});
afterAll(async () => {
  proxy.close().closeAllConnections();
  await warehouse.drop();
});

it('survives kill -9 and a lost reply at each point of a swap, and leaves no lock for a person', async () => {
  const dir = await fill('killed');
  await strikeEach(['apply', dir], ['the first rename', 'the second rename']);
  await warehouse.run(['apply', dir, '--execute']);
  await expectWhole(1);

  await strikeEach(['undo', dir], ["the marker's move"]);
  await warehouse.run(['undo', dir, '--execute']);
  await expectWhole(3);
});

it('applies, undoes and purges through HttpFS, where no stranger can read a backup', async () => {
  await lab.httpfs.up();
  const env = { IMPALA_OPS_WEBHDFS: lab.httpfs.url };
  const dir = await fill('gateway');
  expect((await warehouse.run(['apply', dir, '--execute'], 0, env)).counts.done).toBe(4);
  await expectWhole(1);

  const backups = `/work/${warehouse.db}/backups`;
  const backup = (await walk(warehouse.fs, backups))!.find(({ status }) => status.type === 'FILE')!;
  const stranger = await connectHdfs({ webhdfs: [lab.hdfs.url], hdfsUser: 'stranger' });
  await expect(stranger.primary.read(`${backups}/${backup.path}`)).rejects.toThrow(/Permission denied/);
  await expect(stranger.primary.list(`/work/${warehouse.db}/staging-hive`)).rejects.toThrow(/Permission denied/);
  await stranger.close();

  await warehouse.run(['undo', dir, '--execute'], 0, env);
  await expectWhole(3);
  await warehouse.run(['purge', '--retention', '0', '--execute'], 0, env);
  expect(await warehouse.fs.list(backups)).toEqual([]);
});

it('refuses an account that cannot restore the owner, before anything is staged', async () => {
  const dir = await fill('theirs');
  await warehouse.fs.setPermission(`/work/${warehouse.db}`, '777');
  const before = await walk(warehouse.fs, `/work/${warehouse.db}`);
  const { targets } = await warehouse.run(['apply', dir, '--execute'], 4, { IMPALA_OPS_HDFS_USER: 'stranger' });
  expect(targets).toMatchObject(
    PARTITIONS.map(() => ({ state: 'skipped', detail: expect.stringMatching(/cannot be restored/) })),
  );
  expect(await walk(warehouse.fs, `/work/${warehouse.db}`)).toEqual(before);
});
