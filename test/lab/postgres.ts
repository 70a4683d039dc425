import { copyFileSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureCertificates } from './certificates.ts';
import { copyRows } from './copy-rows.ts';
import type { Layout } from './layout.ts';
import type { MariaDb } from './mariadb.ts';
import { run, succeeds } from './process.ts';
import { type SchemaVersion, schemaScript } from './schemas.ts';
import { ensurePackages } from './software.ts';

const VERSIONS = '/usr/lib/postgresql';
const IS_ROOT = process.getuid?.() === 0;
const ACCESS_RULES = 'host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n';

/** PostgreSQL refuses to run as root. */
function serverProgram(name: string): string[] {
  const newest = Math.max(...readdirSync(VERSIONS).map(Number));
  const dropRoot = IS_ROOT ? ['setpriv', '--reuid=postgres', '--regid=postgres', '--init-groups'] : [];
  return [...dropRoot, join(VERSIONS, String(newest), 'bin', name)];
}

export class Postgres {
  private readonly data: string;

  constructor(
    private readonly layout: Layout,
    private readonly mariadb: MariaDb,
  ) {
    this.data = join(layout.run, 'postgres');
  }

  /** The address of a database for the read-only account. */
  url(database = 'metastore'): string {
    return `postgres://reader:reader@127.0.0.1:${this.layout.ports.postgres}/${database}`;
  }

  /** The client, as the superuser. */
  command(): string[] {
    return ['psql', '-X', '-h', '127.0.0.1', '-p', String(this.layout.ports.postgres), '-U', 'postgres'];
  }

  /** Runs statements as the superuser, and returns tab-separated rows with no header. */
  sql(text: string, database = 'metastore'): Promise<string> {
    return run([...this.command(), '-qAt', '-F', '\t', '-v', 'ON_ERROR_STOP=1', database], { input: text });
  }

  /** Starts the server, which has no metastore until one is created or copied. */
  async up(): Promise<void> {
    const { daemons, ports, tls } = this.layout;
    const fresh = !existsSync(this.data);
    if (fresh) await this.initialize();
    const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', `ssl=${tls}`];
    await daemons.start({
      name: 'postgres',
      argv: [
        ...serverProgram('postgres'),
        '-D',
        this.data,
        `--port=${ports.postgres}`,
        ...settings.map((s) => `--${s}`),
      ],
      port: ports.postgres,
      ready: () => succeeds(this.sql('select 1', 'postgres')),
    });
    if (fresh) await this.sql("create user reader password 'reader'", 'postgres');
  }

  down(): Promise<void> {
    // SIGTERM would wait for every client to leave.
    return this.layout.daemons.stop('postgres', 'SIGINT');
  }

  async restart(): Promise<void> {
    await this.down();
    await this.up();
  }

  /** Replaces a database with an empty metastore of the stock schema, and returns its read-only URL. */
  async createMetastore(database: string, version: SchemaVersion): Promise<string> {
    await this.up();
    await this.sql(`drop database if exists ${database} with (force); create database ${database};`, 'postgres');
    const grant = 'grant usage on schema public to reader; grant select on all tables in schema public to reader;';
    await this.sql(`${await schemaScript('postgres', version)}\n${grant}`, database);
    return this.url(database);
  }

  /** Replaces a database with the rows of a MariaDB metastore, and returns its read-only URL. */
  async copyFromMariaDb(database: string, source = 'metastore'): Promise<string> {
    const version = (await this.mariadb.sql('select SCHEMA_VERSION from VERSION', source)).slice(0, 3);
    const url = await this.createMetastore(database, version as SchemaVersion);
    await copyRows(this.mariadb.url(source), url.replace('reader:reader', 'postgres'));
    return url;
  }

  private async initialize(): Promise<void> {
    await ensurePackages('postgresql');
    mkdirSync(this.data, { recursive: true });
    await this.giveToServer();
    await run([...serverProgram('initdb'), '-D', this.data, '-U', 'postgres', '-E', 'UTF8', '--no-sync'], { cwd: '/' });
    writeFileSync(join(this.data, 'pg_hba.conf'), ACCESS_RULES);
    if (!this.layout.tls) return;
    const { certificate, key } = await ensureCertificates(this.layout.run);
    copyFileSync(certificate, join(this.data, 'server.crt'));
    copyFileSync(key, join(this.data, 'server.key'));
    await this.giveToServer();
  }

  private async giveToServer(): Promise<void> {
    if (!IS_ROOT) return;
    await run(['chmod', 'o+x', this.layout.run]);
    await run(['chown', '-R', 'postgres:', this.data]);
  }
}
