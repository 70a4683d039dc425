import { formatBytes, MB } from '../../../support/units.ts';
import { sqlName, withCommand } from '../../remedies.ts';
import { counterOf, labelOf } from '../query.ts';
import { at, describeRates, mattersToExecution, partOfScan, percent, type Rule, scansLimitedBy } from './rule.ts';

/** From this many bytes, Impala itself warns of stale block locations. */
const UNEXPECTED_BYTES = 64 * MB;

export const remoteReads: Rule = (query) =>
  scansLimitedBy(query, 'remote-reads').flatMap(({ scan, reading }) => {
    const { remoteBytes, bytesRead, storageWaitMs, perThreadBytesPerSecond } = reading;
    const costMs = partOfScan(scan, reading, storageWaitMs);
    if (!mattersToExecution(costMs, query)) return [];
    const unexpectedBytes = Math.round(counterOf(scan, 'BytesReadRemoteUnexpected'));
    const stale = unexpectedBytes >= UNEXPECTED_BYTES;
    return {
      rule: 'remote-reads',
      ...at(scan, { remoteBytes, unexpectedBytes, bytesRead, storageWaitMs, perThreadBytesPerSecond }),
      costMs,
      message: `${labelOf(scan)} read ${formatBytes(remoteBytes)}, ${percent(remoteBytes, bytesRead)} of its bytes, over the network${stale ? `; it expected ${formatBytes(unexpectedBytes)} of that to be local` : ''}. ${describeRates(reading)}`,
      consequence: 'Remote reads are slower than local ones, and share the network with every exchange.',
      ...(stale && scan.table
        ? withCommand(
            'Blocks have moved since Impala listed the files, as after a balancer run. Reload their locations once',
            `INVALIDATE METADATA ${sqlName(scan.table)};`,
          )
        : { remedy: 'Run executors on the DataNodes, or give them a data cache (--data_cache, from Impala 3.3).' }),
    };
  });
