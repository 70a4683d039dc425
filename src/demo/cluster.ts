import { SUPERUSER } from './hdfs/namespace.ts';
import { type StandIn, startStandIn } from './hdfs/stand-in.ts';
import { startMetastore } from './metastore/embedded.ts';
import type { Warehouse } from './warehouse.ts';

/** A warehouse behind its two servers. */
export interface EmbeddedCluster {
  readonly hdfs: StandIn;
  /** The variables that point the product at it. */
  readonly env: Readonly<Record<string, string>>;
  close(): Promise<void>;
}

export async function serveWarehouse(warehouse: Warehouse): Promise<EmbeddedCluster> {
  const metastore = await startMetastore(warehouse.catalog);
  const hdfs = await startStandIn(warehouse.namespace);
  return {
    hdfs,
    env: { IMPALA_OPS_METASTORE: metastore.url, IMPALA_OPS_WEBHDFS: hdfs.url, IMPALA_OPS_HDFS_USER: SUPERUSER },
    close: async () => {
      await Promise.all([hdfs.close(), metastore.close()]);
    },
  };
}
