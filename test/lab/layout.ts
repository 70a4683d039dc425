import { join } from 'node:path';
import { Daemons } from './daemons.ts';

export interface Ports {
  postgres: number;
  mariadb: number;
  httpfs: number;
  rpc: number;
  /** The NameNode's web port, which speaks HTTPS in a lab with TLS. */
  http: number;
  metastore: number;
  hive: number;
}

/** Where one lab keeps its files and listens. */
export interface Layout {
  run: string;
  conf: string;
  ports: Ports;
  fsUri: string;
  tls: boolean;
  daemons: Daemons;
}

export function layoutOf(run: string, base: number, tls: boolean): Layout {
  const ports = {
    postgres: base + 5,
    mariadb: base + 6,
    httpfs: base + 14,
    rpc: base + 20,
    http: base + 70,
    metastore: base + 83,
    hive: base + 100,
  };
  return {
    run,
    conf: join(run, 'conf'),
    ports,
    fsUri: `hdfs://localhost:${ports.rpc}`,
    tls,
    daemons: new Daemons(run),
  };
}
