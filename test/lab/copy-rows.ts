import { type Connection, createConnection } from 'mysql2';
import pg from 'pg';

const BATCH_ROWS = 5000;

/** The columns of each table, by the table's name. */
async function columnsOf(target: pg.Client): Promise<Map<string, string[]>> {
  const { rows } = await target.query(`select table_name, array_agg(column_name::text) as columns
    from information_schema.columns where table_schema = 'public' group by table_name`);
  return new Map(rows.map((row) => [row.table_name, row.columns]));
}

/** PostgreSQL parses each value as text: a bit as 0 or 1, and bytes as hexadecimal. */
function connectSource(uri: string): Connection {
  return createConnection({
    uri,
    supportBigNumbers: true,
    typeCast: (field, next) => {
      if (field.type === 'BIT') return field.buffer()?.[0] ?? null;
      const value = next();
      return Buffer.isBuffer(value) ? `\\x${value.toString('hex')}` : value;
    },
  });
}

async function copyTable(
  source: Connection,
  target: pg.Client,
  from: string,
  to: string,
  columns: string[],
): Promise<void> {
  const [, fields] = await source.promise().query(`select * from \`${from}\` limit 0`);
  const shared = columns.filter((column) => fields.some((field) => field.name.toUpperCase() === column.toUpperCase()));
  const list = shared.map((column) => `"${column}"`).join();
  const insert = `insert into "${to}" (${list}) select ${list} from json_populate_recordset(null::"${to}", $1)`;
  const select = `select ${shared.map((column) => `\`${column}\` as \`${column}\``).join()} from \`${from}\``;
  await target.query(`delete from "${to}"`);
  const batch: unknown[] = [];
  const flush = (): Promise<unknown> => target.query(insert, [JSON.stringify(batch.splice(0))]);
  for await (const row of source.query(select).stream()) if (batch.push(row) === BATCH_ROWS) await flush();
  await flush();
}

/** Copies one consistent view of a MariaDB database into the tables and columns of the same names in PostgreSQL. */
export async function copyRows(mariadbUrl: string, postgresUrl: string): Promise<void> {
  const [source, target] = [connectSource(mariadbUrl), new pg.Client(postgresUrl)];
  try {
    await target.connect();
    // A replica checks no foreign keys, so the tables can come in any order.
    await target.query('set session_replication_role = replica');
    await source.promise().query('start transaction with consistent snapshot');
    const [rows] = await source.promise().query({ sql: 'show tables', rowsAsArray: true });
    const sourceTables = (rows as string[][]).flat();
    for (const [table, columns] of await columnsOf(target)) {
      const from = sourceTables.find((name) => name.toUpperCase() === table.toUpperCase());
      if (from) await copyTable(source, target, from, table, columns);
    }
    await target.query('analyze');
  } finally {
    source.destroy();
    await target.end();
  }
}
