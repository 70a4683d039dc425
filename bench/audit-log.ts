import { closeSync, openSync, writeSync } from 'node:fs';
import { DAY } from '../src/support/units.ts';

export const STATEMENTS_A_DAY = 100_000;
const START = Date.UTC(2026, 0, 5);
const COLUMNS = 'user_id order_id amount status city channel device price quantity referrer session_id'.split(' ');

interface Logged {
  readonly sql: string;
  readonly type: string;
  readonly tables: readonly string[];
}

/** A seeded mix of what a busy warehouse runs: 200 users, 2,000 tables, and a few harmful habits. */
class Mix {
  private state = 1;

  below(limit: number): number {
    this.state = (this.state * 48_271) % 0x7fff_ffff;
    return this.state % limit;
  }

  /** Low numbers are far likelier, as busy users and tables are. */
  skewed(limit: number): number {
    return this.below(1 + this.below(1 + this.below(limit)));
  }

  /** `alias` is a word to put in the statement, which can make its shape one of a kind. */
  next(user: number, alias: string): Logged {
    const number = (user * 10 + this.skewed(10)) % 2000;
    const [table, other] = [`db${number % 290}.events_${number}`, `dim.catalog_${number % 50}`];
    const [a, b, c] = [0, 3, 5].map((step) => COLUMNS[(number + step) % COLUMNS.length]);
    const day = `'2026-01-${10 + this.below(20)}'`;
    const ids = Array.from({ length: 1 + this.below(12) }, () => this.below(1e6)).join(', ');
    const query = (sql: string, ...tables: string[]): Logged => ({ sql, type: 'QUERY', tables });
    const report = `SELECT t.${a}, d.name, count(DISTINCT t.${b}) AS ${alias}, sum(CASE WHEN t.${c} > ${this.below(500)} THEN 1 ELSE 0 END) AS large   FROM ${table} t   JOIN ${other} d ON d.id = t.${a}   WHERE t.day >= ${day} AND t.${c} IN (${ids}) AND d.region <> 'north'   GROUP BY t.${a}, d.name ORDER BY 3 DESC LIMIT 100`;

    const roll = this.below(100);
    if (roll < 40) return query(report, table, other);
    if (roll < 60) return query(`select ${a}, count(*) as ${alias} from ${table} where day = ${day} group by 1`, table);
    if (roll < 70)
      return query(`SELECT ${a}, ${b} AS ${alias} FROM ${table} WHERE order_id = ${this.below(1e9)}`, table);
    if (roll < 78)
      return query(`/* dashboard ${this.below(99)} */ WITH recent AS (${report}) SELECT * FROM recent`, table, other);
    const write = (sql: string): Logged => ({ sql, type: 'DML', tables: [table] });
    if (roll < 83) return write(`INSERT OVERWRITE ${table} PARTITION (day=${day}) ${report}`);
    if (roll < 86) return write(`insert into ${table} (${a}, ${alias}) values (${this.below(1e6)}, ${day})`);
    const reset = (sql: string): Logged => ({ sql, type: 'RESET_METADATA', tables: [table] });
    if (alias !== 'total') return reset(`REFRESH ${table}_${alias}`);
    if (roll < 91) return reset(`REFRESH ${table} PARTITION (day=${day})`);
    if (roll < 93) return reset(roll === 91 ? `refresh ${table}` : `INVALIDATE METADATA ${table}`);
    return { sql: `USE db${number % 290}`, type: 'USE', tables: [] };
  }
}

/** Writes an audit log. With `allDifferent`, no two statements have one shape. */
export function writeAuditLog(file: string, days: number, allDifferent: boolean): void {
  const mix = new Mix();
  const descriptor = openSync(file, 'w');
  let lines = '';
  for (let index = 0; index < days * STATEMENTS_A_DAY; index++) {
    const time = START + Math.floor((index * DAY) / STATEMENTS_A_DAY);
    const user = mix.skewed(200);
    const { sql, type, tables } = mix.next(user, allDifferent ? `total_${index}` : 'total');
    const hex = (): string =>
      mix
        .below(2 ** 30)
        .toString(16)
        .padStart(8, '0');
    const event = {
      query_id: `${hex()}${hex()}:${hex()}00000000`,
      session_id: `${hex()}${hex()}:${hex()}${hex()}`,
      start_time: `${new Date(time).toISOString().replace('T', ' ').slice(0, 23)}000000`,
      authorization_failure: false,
      status: '',
      user: `user${user}`,
      impersonator: null,
      statement_type: type,
      network_address: `192.0.2.${user}:${30_000 + mix.below(30_000)}`,
      sql_statement: sql,
      catalog_objects: tables.map((name) => ({ name, object_type: 'TABLE', privilege: 'SELECT' })),
    };
    lines += `{"${time}":${JSON.stringify(event)}}\n`;
    if (index % 1000 === 999) {
      writeSync(descriptor, lines);
      lines = '';
    }
  }
  closeSync(descriptor);
}
