import { formatBytes, formatDuration } from '../../../support/units.ts';
import { labelOf } from '../query.ts';
import { SLOW_READ_RATE } from '../scan.ts';
import { at, describeRates, mattersToExecution, partOfScan, percent, type Rule, scansLimitedBy } from './rule.ts';
import { readsSmallFiles } from './small-files.ts';

export const slowStorage: Rule = (query, layouts) =>
  [...scansLimitedBy(query, 'slow-storage'), ...scansLimitedBy(query, 'opening-files')].flatMap(({ scan, reading }) => {
    const { storageWaitMs, scannerMs, bytesRead, readMs, openMs, perThreadBytesPerSecond } = reading;
    const costMs = partOfScan(scan, reading, storageWaitMs);
    // Small files read slowly from any storage.
    if (!mattersToExecution(costMs, query) || readsSmallFiles(scan, layouts)) return [];
    return {
      rule: 'slow-storage',
      ...at(scan, { storageWaitMs, scannerMs, bytesRead, readMs, openMs, perThreadBytesPerSecond }),
      costMs,
      message: `The scanners of ${labelOf(scan)} waited for storage ${percent(storageWaitMs, scannerMs)} of their time: ${formatDuration(readMs)} to read ${formatBytes(bytesRead)}, and ${formatDuration(openMs)} to open files. ${describeRates(reading)}`,
      consequence: 'Every query that reads from this storage waits for it too.',
      remedy:
        openMs > readMs
          ? "Check the NameNode's RPC queue time, and that the file handle cache is on (--max_cached_file_handles)."
          : `A healthy disk gives over ${formatBytes(SLOW_READ_RATE)}/s. Look for busy or failing disks, and check that short-circuit reads are on.`,
    };
  });
