import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Daemons } from './daemons.ts';
import { run } from './process.ts';
import { ensurePackages } from './software.ts';

export const REALM = 'LAB.TEST';

/** `hdfs` is the HDFS superuser, and `ops` an ordinary user who may act for others. */
export const PRINCIPALS = { hdfs: 'hdfs/localhost', http: 'HTTP/localhost', ops: 'ops' } as const;

export type Account = 'hdfs' | 'ops';

/** A Kerberos realm with one keytab for all its principals. */
export class Realm {
  readonly config: string;
  readonly keytab: string;

  constructor(
    private readonly folder: string,
    private readonly port: number,
    private readonly daemons: Daemons,
  ) {
    this.config = join(folder, 'krb5.conf');
    this.keytab = join(folder, 'keytab');
  }

  ticket(account: Account): string {
    return join(this.folder, `${account}.ticket`);
  }

  env(account: Account): Record<string, string> {
    return { KRB5_CONFIG: this.config, KRB5CCNAME: this.ticket(account) };
  }

  /** Gets a fresh ticket, and returns its file. The lifetime is as `kinit -l` takes it, such as `5s`. */
  async kinit(account: Account, { ticket = this.ticket(account), lifetime = '24h' } = {}): Promise<string> {
    await run(['kinit', '-l', lifetime, '-c', ticket, '-kt', this.keytab, PRINCIPALS[account]], {
      env: this.env(account),
    });
    return ticket;
  }

  async up(): Promise<void> {
    const env = { KRB5_CONFIG: this.config, KRB5_KDC_PROFILE: this.config };
    if (!existsSync(this.keytab)) await this.create(env);
    await this.daemons.start({ name: 'kdc', argv: ['/usr/sbin/krb5kdc', '-n'], port: this.port, env });
    await this.kinit('hdfs');
    await this.kinit('ops');
  }

  private async create(env: Record<string, string>): Promise<void> {
    await ensurePackages('krb5-kdc', 'krb5-admin-server', 'krb5-user', 'curl');
    writeFileSync(this.config, this.configText());
    await run(['/usr/sbin/kdb5_util', 'create', '-s', '-P', 'lab'], { env });
    for (const principal of Object.values(PRINCIPALS)) {
      await run(['/usr/sbin/kadmin.local', 'addprinc', '-randkey', principal], { env });
      await run(['/usr/sbin/kadmin.local', 'ktadd', '-k', this.keytab, principal], { env });
    }
  }

  private configText(): string {
    const address = `127.0.0.1:${this.port}`;
    return `[libdefaults]
default_realm=${REALM}
dns_lookup_kdc=false
dns_lookup_realm=false
dns_canonicalize_hostname=false
rdns=false
qualify_shortname=""
udp_preference_limit=1
[realms]
${REALM}={
kdc=${address}
database_name=${join(this.folder, 'principals')}
key_stash_file=${join(this.folder, 'stash')}
}
[kdcdefaults]
kdc_listen=${address}
kdc_tcp_listen=${address}
`;
  }
}
