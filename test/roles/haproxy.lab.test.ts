import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { cli, tempDir } from '../helpers/cli.ts';
import { ensurePackages, Lab, run } from '../lab/index.ts';
import { saved } from './fixtures.ts';

const HAPROXY = '/usr/sbin/haproxy';
const PROXY = '127.0.27.100';
const COORDINATORS = ['127.0.27.1', '127.0.27.2'];
const PORTS = { beeswax: 27000, hs2: 27050, 'hs2-shell': 27052, 'hs2-http': 27080 };
const COORDINATOR_PORT = 27150;
const lab = new Lab();

beforeAll(() => ensurePackages('haproxy'));

/** Gives the lab's HiveServer2 the address of a coordinator, and counts what clients send there. */
async function coordinator(address: string) {
  const sockets = new Set<Socket>();
  const state = { bytes: 0, kill: () => {} };
  const server = createServer((client) => {
    sockets.add(client.on('error', () => {}));
    // HAProxy's health checks send nothing, and need not reach Hive.
    client.once('data', (first) => {
      const hive = connect(lab.ports.hive, '127.0.0.1').on('error', () => {});
      sockets.add(hive);
      state.bytes += first.length;
      hive.write(first);
      client.pipe(hive).pipe(client);
    });
  }).listen(COORDINATOR_PORT, address);
  await once(server, 'listening');
  state.kill = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(state.kill);
  return state;
}

async function render() {
  const out = tempDir();
  const hosts = saved('hosts.csv', ['host,memory_gb', ...[1, 2, 3, 4].map((n) => `127.0.27.${n},64`)].join('\n'));
  const { code } = await cli([
    ...['roles', 'render', '--hosts', hosts, '--out', out, '--coordinators', '2', '--impala-version', '4.5'],
    ...['--proxy-bind', PROXY, ...Object.entries(PORTS).map(([name, port]) => `--proxy-port=${name}=${port}`)],
    ...[`hs2=${COORDINATOR_PORT}`, 'beeswax=27100', 'hs2-http=27180'].map((port) => `--impala-port=${port}`),
  ]);
  expect(code).toBe(0);
  return join(out, 'haproxy.cfg');
}

function query(port: number) {
  return run([...lab.engineCommand('impala'), '-i', `${PROXY}:${port}`, '--quiet', '-B', '-q', 'SELECT 6 * 7'], {
    cwd: tempDir(),
  });
}

it('real HAProxy accepts the file, carries a query, and routes around a dead coordinator', async () => {
  const file = await render();
  // With -dW a warning is an error.
  await run([HAPROXY, '-c', '-dW', '-f', file]);

  const coordinators = await Promise.all(COORDINATORS.map(coordinator));
  // The test reads the log, and may not be root.
  const config = readFileSync(file, 'utf8')
    .replace('/dev/log', 'stdout')
    .replace(/^ +(user|group) haproxy\n/gm, '');
  const haproxy = spawn(HAPROXY, ['-db', '-f', saved('haproxy.cfg', config)]);
  onTestFinished(() => void haproxy.kill());
  let log = '';
  for (const stream of [haproxy.stdout, haproxy.stderr]) stream.on('data', (chunk) => (log += chunk));
  const logged = (text: string) => vi.waitFor(() => expect(log).toContain(text), { timeout: 60_000 });
  // Nothing answers for Beeswax, so this also shows that HAProxy is up.
  await logged('impala-beeswax/127.0.27.1 is DOWN');

  expect(await query(PORTS.hs2)).toBe('42\n');
  expect(await query(PORTS.hs2)).toBe('42\n');
  const used = coordinators.filter(({ bytes }) => bytes > 0);
  expect(used, 'one client stays on one coordinator').toHaveLength(1);

  used[0]!.kill();
  expect(await query(PORTS.hs2), 'before the health check notices').toBe('42\n');
  await logged(`impala-hs2-shell/${COORDINATORS[coordinators.indexOf(used[0]!)]} is DOWN`);
  expect(await query(PORTS['hs2-shell'])).toBe('42\n');
  expect(coordinators.filter(({ bytes }) => bytes > 0)).toHaveLength(2);
});
