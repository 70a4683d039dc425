import fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeTempDirs } from './cli.ts';

afterAll(removeTempDirs);

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 1) });

// The developer's own cluster settings must never reach a test.
for (const name of Object.keys(process.env)) {
  if (/^(IMPALA_OPS_|HADOOP_CONF_DIR$|HIVE_CONF_DIR$)/.test(name)) delete process.env[name];
}
