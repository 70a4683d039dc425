import { readFile } from 'node:fs/promises';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { messageOf } from '../../model/errors.ts';
import type { Catalog } from './catalog.ts';
import { ROW_TABLES, RowWriter } from './rows.ts';

const SCHEMA = new URL('../../../templates/demo/metastore.sql', import.meta.url);
const MAX_CONNECTIONS = 1000;
/** First bytes of messages with more to follow: a start-up, and Parse, Bind, Describe, Execute, Close and Flush. */
const MID_EXCHANGE = new Set(Buffer.from('\0PBDECH'));

/** A PostgreSQL server on loopback whose rows follow a catalog. */
export interface EmbeddedMetastore {
  readonly url: string;
  close(): Promise<void>;
}

export async function startMetastore(catalog: Catalog): Promise<EmbeddedMetastore> {
  const db = await PGlite.create();
  await db.exec(await readFile(SCHEMA, 'utf8'));
  const rows = new RowWriter();
  const server = new PGLiteSocketServer({
    db: sharedSession(db, () => writeChanges(db, catalog, rows)),
    host: '127.0.0.1',
    port: 0,
    maxConnections: MAX_CONNECTIONS,
  });
  await server.start();
  return {
    // The socket server never answers a request for TLS.
    url: `postgres://reader@${server.getServerConn()}/metastore?sslmode=disable`,
    close: async () => {
      await server.stop();
      await db.close();
    },
  };
}

type Session = Pick<PGlite, 'waitReady' | 'isInTransaction' | 'runExclusive' | 'execProtocolRaw' | 'exec'>;

/**
 * PGlite has one session. Its socket server keeps other connections out only during a transaction, so that two
 * clients could bind each other's statements. Here an unfinished exchange counts as a transaction too.
 * `catchUp` runs between exchanges, which lets the catalog be changed synchronously and written in bulk.
 */
function sharedSession(db: PGlite, catchUp: () => Promise<void>): PGlite {
  let midExchange = false;
  const session: Session = {
    waitReady: db.waitReady,
    isInTransaction: () => midExchange || db.isInTransaction(),
    runExclusive: async (work) => {
      if (!session.isInTransaction()) await catchUp();
      return db.runExclusive(work);
    },
    execProtocolRaw: (message) => {
      midExchange = MID_EXCHANGE.has(message[0] ?? 0);
      return db.execProtocolRaw(message);
    },
    // The server calls this only to roll back after a client that went away.
    exec: (statement) => {
      midExchange = false;
      return db.exec(statement);
    },
  };
  return session as PGlite;
}

async function writeChanges(db: PGlite, catalog: Catalog, rows: RowWriter): Promise<void> {
  if (catalog.changed.size === 0) return;
  const ids = new Set(catalog.changed);
  catalog.changed.clear();
  const lines = rows.rowsOf(catalog, ids);
  const deletions = ROW_TABLES.map((table) => `DELETE FROM "${table}" WHERE part_of IN (${[...ids].join()});`);
  try {
    await db.transaction(async (transaction) => {
      await transaction.exec(`SET TRANSACTION READ WRITE; SET LOCAL ROLE NONE; ${deletions.join(' ')}`);
      for (const [table, text] of lines) {
        await transaction.query(`COPY "${table}" FROM '/dev/blob'`, [], { blob: new Blob([text.join('')]) });
      }
    });
  } catch (error) {
    // The socket server would only drop the connection.
    process.emitWarning(`The embedded metastore could not store a change: ${messageOf(error)}`);
    throw error;
  }
}
