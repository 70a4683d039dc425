import { nearestExisting, zoneRoot } from '../hdfs/ancestors.ts';
import type { Filesystem, Place } from '../hdfs/filesystem.ts';
import { OpsError } from '../model/errors.ts';
import type { FileStatus } from '../model/listing.ts';
import { baseName, isWithin, joinPath, parentOf } from '../model/location.ts';
import type { Engine } from '../model/table.ts';
import { stagingFolder } from '../plan/work-dir.ts';
import { formatBytes } from '../support/units.ts';
import { placeOf, type Site } from './run.ts';

const PRIVATE = '700';
/** The engine must pass through to its own folder. Nobody else can list it, or enter anything in it. */
const PASS_THROUGH = '711';

/** The accounts that the engines usually write as. Spark, and Hive with impersonation, write as the operator. */
const SERVICE_ACCOUNTS: Partial<Record<Engine, string>> = { impala: 'impala', hive: 'hive' };

/** `--work-dir` for one step, and what this account may do. */
export interface WorkArea extends Place {
  readonly account: string;
  readonly isSuperuser: boolean;
  /** Only the engine's account can enter. */
  readonly staging: string;
  /** Only this account can enter these two. */
  readonly ready: string;
  readonly backups: string;
  /** The nearest directory of the path that exists. */
  readonly existing: { readonly path: string; readonly status: FileStatus };
}

/** Changes nothing. It throws if the work area is unusable. */
export async function examineWorkArea(site: Site, workDir: string, engine: Engine): Promise<WorkArea> {
  const { filesystem, path } = placeOf(site, workDir);
  const existing = await nearestExisting({ filesystem, path });
  const { path: nearest, status } = existing;
  if (status.type !== 'DIRECTORY' || !(await filesystem.canAccess(nearest, '-wx'))) {
    throw new OpsError(
      `this account cannot write in ${nearest}; create ${path} for it, or plan with another --work-dir`,
    );
  }
  if (status.ecPolicy)
    throw new OpsError(`${nearest} is erasure-coded, and the data is not; plan with another --work-dir`);
  return {
    filesystem,
    path,
    account: baseName(await filesystem.home()),
    // HDFS has no call that says so. A wrong yes is found out when the replacement is given its owner, before staging.
    isSuperuser: await filesystem.canAccess('/', 'rwx'),
    staging: joinPath(path, stagingFolder(engine)),
    ready: joinPath(path, 'ready'),
    backups: joinPath(path, 'backups'),
    existing,
  };
}

/** Why new files could not be given this owner, if so. */
export function ownerRefusal(site: Site, area: WorkArea, engine: Engine, owner: string): string | undefined {
  const writer = site.engineUser(engine) ?? (engine === 'impala' ? SERVICE_ACCOUNTS.impala : area.account);
  if (area.isSuperuser || (owner === area.account && writer === owner)) return undefined;
  const cause = owner === area.account ? `${engine} writes as ${writer}` : `this account is ${area.account}`;
  return `the owner ${owner} cannot be restored, because ${cause}; run as the HDFS superuser`;
}

/** Why files cannot move between a directory and the work area, or would lose their encryption there, if so. */
export async function placeRefusal(area: WorkArea, directory: Place, status: FileStatus): Promise<string | undefined> {
  if (directory.filesystem.uri !== area.filesystem.uri)
    return `${area.path} is in another namespace; plan with a --work-dir for each`;
  if (isWithin(area.path, directory.path)) return `${area.path} lies inside the data; plan with another --work-dir`;
  const zone = status.encBit ? await zoneRoot(directory) : undefined;
  const sameZone = zone ? zone !== directory.path && isWithin(area.existing.path, zone) : !area.existing.status.encBit;
  return sameZone
    ? undefined
    : `${area.path} is not in the data's encryption zone; plan with a --work-dir for each zone`;
}

/** The NameNode walks the whole of a directory that has no quota when it is asked, so each is asked only once. */
const withoutQuota = new WeakMap<Filesystem, Set<string>>();

/**
 * Throws unless the quotas on the work area, and on the home around it, have room. A home that holds the data too, as
 * `/user/hive` does, is not asked about: that could walk the warehouse.
 */
export async function checkQuotas(
  { filesystem, path: workDir }: WorkArea,
  needed: { readonly space: number; readonly names: number; readonly dataPath: string },
): Promise<void> {
  const unlimited = withoutQuota.get(filesystem) ?? new Set();
  withoutQuota.set(filesystem, unlimited);
  for (const path of [workDir, parentOf(workDir)]) {
    if (unlimited.has(path) || isWithin(needed.dataPath, path)) continue;
    const usage = await filesystem.quotaUsage(path).catch(() => undefined);
    if (!usage || (usage.quota < 0 && usage.spaceQuota < 0)) unlimited.add(path);
    if (usage && usage.spaceQuota >= 0 && usage.spaceConsumed + needed.space > usage.spaceQuota) {
      throw new OpsError(`the space quota of ${path} has no room for ${formatBytes(needed.space)}; purge, or raise it`);
    }
    if (usage && usage.quota >= 0 && usage.fileAndDirectoryCount + needed.names > usage.quota) {
      throw new OpsError(`the name quota of ${path} has no room for ${needed.names} more; purge, or raise it`);
    }
  }
}

/** Makes the folders, and closes them to everyone else, before anything is put in them. */
export async function prepareWorkArea(site: Site, area: WorkArea, engine: Engine): Promise<void> {
  const { filesystem } = area;
  if (area.existing.path !== area.path) await filesystem.mkdirs(area.path, PASS_THROUGH);
  const writer = site.engineUser(engine) ?? SERVICE_ACCOUNTS[engine];
  await makePrivate(filesystem, area.ready, area.account);
  await makePrivate(filesystem, area.backups, area.account);
  await makePrivate(filesystem, area.staging, (area.isSuperuser && writer) || area.account);
}

async function makePrivate(filesystem: Filesystem, path: string, owner: string): Promise<void> {
  let status = await filesystem.status(path);
  if (!status) {
    await filesystem.mkdirs(path, PRIVATE);
    status = await filesystem.status(path);
  }
  // An inherited ACL would let others in, and would pass to the files.
  if (status?.aclBit) await filesystem.removeAcl(path);
  if (status?.aclBit || status?.permission !== PRIVATE) await filesystem.setPermission(path, PRIVATE);
  if (status?.owner !== owner) await filesystem.setOwner(path, { owner });
}
