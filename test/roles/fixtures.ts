import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Cluster, Host } from '../../src/roles/cluster.ts';
import { readCluster } from '../../src/roles/read-cluster.ts';
import { GB } from '../../src/support/units.ts';
import { tempDir } from '../helpers/cli.ts';

export const ACCESS = { timeout: 20_000, loginAdvice: 'log in' };

export const nodeName = (number: number) => `node${number}.example.com`;

export const version = (text: string) => ({ major: Number(text.split('.')[0]), minor: Number(text.split('.')[1]) });

/** Hosts of 256 GB, numbered from 1. */
export function cluster(size: number, more: (number: number) => Partial<Host> = () => ({})): Cluster {
  const host = (number: number) => ({ name: nodeName(number), origin: `row ${number + 1}`, memory: 256 * GB });
  return { hosts: Array.from({ length: size }, (_, at) => ({ ...host(at + 1), ...more(at + 1) })), warnings: [] };
}

export function metadata(bytes: number) {
  return { tables: 17_000, partitions: 6_000_000, files: 7_000_000, bytes, largest: { name: 'ods.log', bytes: GB } };
}

export function saved(name: string, content: unknown, folder = tempDir()) {
  const file = join(folder, name);
  writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return file;
}

export function read(content: unknown, name = 'hosts', more = {}) {
  return readCluster({ hosts: saved(name, content), access: ACCESS, ...more });
}

/** Serves on loopback until the test ends. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
