import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HADOOP_CLASSES, hadoopJava, LIGHT_JVM, proxyUser, USER, writeSite } from './hadoop.ts';
import type { Layout } from './layout.ts';

/** Hadoop's HttpFS gateway, in front of the lab's HDFS. */
export class HttpFs {
  readonly url: string;

  constructor(private readonly layout: Layout) {
    this.url = `http://localhost:${layout.ports.httpfs}`;
  }

  async up(): Promise<void> {
    const { conf, daemons, ports, run } = this.layout;
    const home = join(run, 'httpfs');
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, 'httpfs-signature.secret'), 'lab');
    writeSite(join(home, 'httpfs-site.xml'), {
      'httpfs.http.hostname': 'localhost',
      'httpfs.http.port': ports.httpfs,
      'httpfs.hadoop.config.dir': conf,
      ...proxyUser(USER, 'httpfs'),
    });
    const folders = ['home', 'config', 'log', 'temp'].map((name) => `-Dhttpfs.${name}.dir=${home}`);
    await daemons.start({
      name: 'httpfs',
      argv: [...hadoopJava(`${home}:${conf}`, '-Xmx512m', ...LIGHT_JVM, ...folders), HADOOP_CLASSES.httpfs],
      port: ports.httpfs,
      ready: () => this.serves(),
    });
  }

  down(): Promise<void> {
    return this.layout.daemons.stop('httpfs');
  }

  private async serves(): Promise<boolean> {
    const response = await fetch(`${this.url}/webhdfs/v1/?op=GETFILESTATUS&user.name=${USER}`).catch(() => undefined);
    await response?.body?.cancel();
    return response?.ok ?? false;
  }
}
