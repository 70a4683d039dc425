import { join } from 'node:path';
import { Daemons } from './daemons.ts';

export interface Ports {
  postgres: number;
  mariadb: number;
  httpfs: number;
  rpc: number;
  http: number;
  https: number;
  metastore: number;
  hive: number;
}

/** Where one lab keeps its files and listens. */
export interface Layout {
  run: string;
  conf: string;
  ports: Ports;
  fsUri: string;
  daemons: Daemons;
}

export function layoutOf(run: string, base: number): Layout {
  const ports = {
    postgres: base + 5,
    mariadb: base + 6,
    httpfs: base + 14,
    rpc: base + 20,
    http: base + 70,
    https: base + 71,
    metastore: base + 83,
    hive: base + 100,
  };
  return { run, conf: join(run, 'conf'), ports, fsUri: `hdfs://localhost:${ports.rpc}`, daemons: new Daemons(run) };
}
