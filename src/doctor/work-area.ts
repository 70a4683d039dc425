import { nearestExisting, zoneRoot } from '../hdfs/ancestors.ts';
import type { Hdfs, Place } from '../hdfs/filesystem.ts';
import type { TableHead } from '../hms/tables.ts';
import type { FileStatus } from '../model/listing.ts';
import { baseName, isWithin, joinPath, parentOf } from '../model/location.ts';
import { qualifiedName } from '../model/table.ts';
import { shellCommand } from '../support/escape.ts';
import { formatBytes } from '../support/units.ts';
import { failed, ok, skipped, type Verdict, warning } from './check.ts';
import type { Sample } from './locations.ts';
import type { DoctorSettings } from './settings.ts';

const DEFAULT_FOLDER = 'impala-ops';

/** The work folders, and whether each sample has one that its files can be renamed into. */
export async function checkWorkArea(
  hdfs: Hdfs,
  { workDir }: DoctorSettings,
  heads: readonly TableHead[],
  samples: readonly Sample[],
): Promise<Verdict[]> {
  const locations = workDir.length > 0 ? workDir : [joinPath(await hdfs.primary.home(), DEFAULT_FOLDER)];
  const verdicts: Verdict[] = [];
  const realms = new Set<string>();
  for (const location of locations) {
    const place = hdfs.resolve(location);
    if ('outOfScope' in place) {
      verdicts.push(failed(`${location}: ${place.outOfScope}`, 'pass a --work-dir on the same HDFS as the data'));
      continue;
    }
    const existing = await nearestExisting(place);
    realms.add(await renameRealm({ ...place, ...existing }));
    verdicts.push(insideTable(hdfs, place, heads) ?? (await checkFolder(place, existing)));
  }
  for (const sample of samples) {
    const realm = await renameRealm(sample);
    if (realms.has(realm)) continue;
    realms.add(realm);
    verdicts.push(
      warning(`${sample.table} cannot be compacted: no work folder is in ${realm}`, 'add a --work-dir there'),
    );
  }
  // A site that only scans needs no work folder, so only one that was asked for can fail.
  return verdicts.map((verdict) =>
    verdict.status === 'failed' && workDir.length === 0 ? { ...verdict, status: 'warning' } : verdict,
  );
}

/** A rename stays within one namespace and one encryption zone. */
async function renameRealm(place: Place & { readonly status: FileStatus }): Promise<string> {
  const { uri } = place.filesystem;
  return place.status.encBit ? `the encryption zone ${uri}${await zoneRoot(place)}` : `the unencrypted part of ${uri}`;
}

function insideTable(hdfs: Hdfs, work: Place, heads: readonly TableHead[]): Verdict | undefined {
  const around = heads.find(({ definition: { location } }) => {
    const table = location ? hdfs.resolve(location) : undefined;
    return table && 'path' in table && table.filesystem === work.filesystem && isWithin(work.path, table.path);
  });
  if (!around) return undefined;
  const detail = `${work.path} lies inside ${qualifiedName(around.definition)}, whose queries would read its files`;
  return failed(detail, 'pass a --work-dir outside every table');
}

async function checkFolder(
  { filesystem, path }: Place,
  existing: { readonly path: string; readonly status: FileStatus },
): Promise<Verdict> {
  const another = 'pass another --work-dir';
  if (existing.status.type !== 'DIRECTORY') return failed(`${existing.path} is a file`, another);
  if (existing.status.ecPolicy) return failed(`${existing.path} is erasure-coded`, another);
  if (!(await filesystem.canAccess(existing.path, '-wx'))) {
    const make = shellCommand('hdfs', 'dfs', '-mkdir', '-p', filesystem.uri + path);
    const give = shellCommand('hdfs', 'dfs', '-chown', baseName(await filesystem.home()), filesystem.uri + path);
    return failed(`this account cannot write in ${existing.path}`, `as the HDFS superuser, run ${make} && ${give}`);
  }
  if (existing.path !== path) return ok(`${path} can be made`);
  // No folder above it is asked: without a quota there, the NameNode would walk all that it holds.
  const usage = await filesystem.quotaUsage(path);
  if (!usage || usage.spaceQuota < 0) return ok(`${path} is writable`);
  const room = usage.spaceQuota - usage.spaceConsumed;
  if (room > 0) return ok(`${path} is writable, with ${formatBytes(room)} left in its quota`);
  return warning(
    `the space quota of ${existing.path} is used up`,
    'run "impala-ops purge --execute", or raise the quota',
  );
}

/** Whether this account could swap the sampled directories, and give their replacements the same owner. */
export async function checkPrivileges(
  hdfs: Hdfs,
  settings: DoctorSettings,
  samples: readonly Sample[],
): Promise<Verdict> {
  const account = baseName(await hdfs.primary.home());
  // HDFS has no call that says so, and nobody else usually has this access.
  if (await hdfs.primary.canAccess('/', 'rwx')) return ok(`${account} can write in /, as the HDFS superuser does`);
  if (samples.length === 0) return skipped('no location was sampled');
  const fix =
    "to compact, run apply as the HDFS superuser, or as the data's owner with an engine that writes as that owner";
  const foreign = samples.filter(({ status }) => status.owner !== account);
  if (foreign[0]) {
    const { table, status } = foreign[0];
    const share = `${foreign.length} of ${samples.length} sampled locations`;
    return warning(`${account} cannot restore the owner of ${share}, such as ${status.owner} on ${table}`, fix);
  }
  for (const { filesystem, path } of samples) {
    if (await filesystem.canAccess(parentOf(path), '-wx')) continue;
    return warning(`${account} cannot rename ${path}`, `give it write access to ${parentOf(path)}`);
  }
  const { impala, hive, spark } = settings.engines;
  const writers = [
    impala && (impala.user ?? 'impala'),
    hive && (hive.user ?? account),
    spark && (spark.user ?? account),
  ];
  const stranger = writers.find((writer) => writer && writer !== account);
  if (stranger && !writers.includes(account))
    return warning(`the engine writes as ${stranger}, not as ${account}`, fix);
  return ok(`${account} owns the sampled locations, and can rename them`);
}
