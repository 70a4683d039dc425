import { onTestFinished } from 'vitest';
import type { Filesystem } from '../../src/hdfs/filesystem.ts';
import { walk } from '../../src/hdfs/walk.ts';
import type { Cluster } from '../helpers/cluster.ts';
import { Daemons } from '../lab/daemons.ts';
import { HADOOP_CLASSES, hadoopJava, LIGHT_JVM } from '../lab/hadoop.ts';
import type { SecureLab } from '../lab/index.ts';
import { PRINCIPALS, REALM } from '../lab/realm.ts';
import { FakeEngine } from './fake-engine.ts';

/** Gives the pair a DataNode until the test ends. `ready` says whether it serves yet. */
export async function startDataNode({ run, conf, realm }: SecureLab, ready: () => Promise<boolean>) {
  const settings = Object.entries({
    'dfs.datanode.data.dir': `${run}/data`,
    'dfs.datanode.address': 'localhost:0',
    'dfs.datanode.http.address': 'localhost:0',
    'dfs.datanode.ipc.address': 'localhost:0',
    'dfs.datanode.hostname': 'localhost',
    'dfs.datanode.kerberos.principal': `${PRINCIPALS.hdfs}@${REALM}`,
    'dfs.datanode.keytab.file': realm.keytab,
    // Otherwise it needs privileged ports or TLS. It still demands a delegation token for each read and write.
    'ignore.secure.ports.for.testing': true,
  }).map(([name, value]) => `-D${name}=${value}`);
  const java = hadoopJava(conf, '-Xmx512m', ...LIGHT_JVM, `-Djava.security.krb5.conf=${realm.config}`);
  const daemons = new Daemons(run);
  onTestFinished(() => daemons.stop('datanode', 'SIGKILL'));
  await daemons.start({ name: 'datanode', argv: [...java, HADOOP_CLASSES.datanode, ...settings], ready });
}

/** The stand-in engine on a real filesystem: each script runs on a copy of `root`, and what it adds is written back. */
export class MirroredEngine extends FakeEngine {
  private rows: string[][] = [];

  constructor(
    private readonly mirror: Cluster,
    private readonly fs: Filesystem,
    private readonly root: string,
  ) {
    super(mirror);
  }

  override run() {
    return this.rows;
  }

  override serve(before: (sql: string) => unknown = () => {}) {
    const { fs, root } = this;
    const { namespace } = this.mirror;
    return super.serve(async (sql) => {
      await before(sql);
      namespace.delete(root);
      for (const { path, status } of (await walk(fs, root))!) {
        if (status.type === 'FILE') namespace.write(`${root}/${path}`, (await fs.read(`${root}/${path}`))!);
        else namespace.mkdirs(`${root}/${path}`);
      }
      const copied = new Set(namespace.get(root).subtree());
      this.rows = super.run(sql);
      for (const inode of namespace.get(root).subtree()) {
        if (!copied.has(inode)) await (inode.children ? fs.mkdirs(inode.path) : fs.create(inode.path, inode.content!));
      }
    });
  }
}
