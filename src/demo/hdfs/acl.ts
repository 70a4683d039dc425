import { compareText } from '../../support/collections.ts';
import { type Inode, Refusal } from './inode.ts';

export const READ = 4;
export const WRITE = 2;
export const EXECUTE = 1;
export const STICKY = 0o1000;

const DEFAULT = 'default:';
const OWNER = 'user:';
const GROUP = 'group:';
const MASK = 'mask:';
const OTHER = 'other:';
const KINDS = ['user', 'group', 'mask', 'other'];

/** Permission bits by whom they are for, such as `user:` or `group:etl`. */
type Grants = Map<string, number>;

export function parseBits(text: string): number {
  if (!/^[r-][w-][x-]$/.test(text)) throw new Refusal('IllegalArgumentException', `Invalid permission: ${text}`);
  return Number.parseInt(text.replace(/\w/g, '1').replaceAll('-', '0'), 2);
}

export function formatBits(bits: number): string {
  return `${bits & READ ? 'r' : '-'}${bits & WRITE ? 'w' : '-'}${bits & EXECUTE ? 'x' : '-'}`;
}

function grantsOf(entries: readonly string[], scope: '' | typeof DEFAULT): Grants {
  const inScope = entries.filter((entry) => entry.startsWith(DEFAULT) === (scope === DEFAULT));
  return new Map(inScope.map((entry) => [entry.slice(scope.length, -':rwx'.length), parseBits(entry.slice(-3))]));
}

function spell(grants: Grants, scope: string): string[] {
  const rank = (who: string): number => KINDS.indexOf(who.slice(0, who.indexOf(':')));
  return [...grants]
    .sort(([a], [b]) => rank(a) - rank(b) || compareText(a, b))
    .map(([who, bits]) => `${scope}${who}:${formatBits(bits)}`);
}

/** Named entries need a mask. Unless one is given, it lets through all that they and the group have. */
function withMask(grants: Grants): Grants {
  const masked = [...grants].filter(([who]) => who !== OWNER && who !== OTHER);
  if (grants.has(MASK) || masked.length <= 1) return grants;
  const mask = masked.reduce((all, [, bits]) => all | bits, 0);
  return new Map(grants).set(MASK, mask);
}

/** The owner's, the mask's and the others' bits live in the mode. The rest are the extended entries. */
function store(inode: Inode, access: Grants, defaults: Grants): void {
  const bits = (who: string): number => access.get(who) ?? 0;
  inode.mode = (inode.mode & STICKY) | (bits(OWNER) << 6) | (bits(access.has(MASK) ? MASK : GROUP) << 3) | bits(OTHER);
  const extended = access.has(MASK) ? [...access].filter(([who]) => ![OWNER, MASK, OTHER].includes(who)) : [];
  inode.acl = [...spell(new Map(extended), ''), ...spell(defaults, DEFAULT)];
}

/** The whole access ACL, the parts in the mode included. */
function accessGrants(inode: Inode): Grants {
  const grants = grantsOf(inode.acl, '');
  grants.set(grants.size > 0 ? MASK : GROUP, (inode.mode >> 3) & 7);
  return grants.set(OWNER, (inode.mode >> 6) & 7).set(OTHER, inode.mode & 7);
}

/** SETACL: replaces the access entries, the default entries or both, and keeps a scope that `entries` leaves out. */
export function replaceAcl(inode: Inode, entries: readonly string[]): void {
  const givenAccess = grantsOf(entries, '');
  const givenDefaults = grantsOf(entries, DEFAULT);
  const access = givenAccess.size > 0 ? givenAccess : accessGrants(inode);
  const defaults = givenDefaults.size > 0 ? givenDefaults : grantsOf(inode.acl, DEFAULT);
  if (defaults.size > 0 && !inode.children) {
    throw new Refusal('AclException', 'Invalid ACL: only directories may have a default ACL.');
  }
  for (const who of [OWNER, GROUP, OTHER]) {
    const bits = access.get(who);
    if (bits === undefined) {
      throw new Refusal('AclException', 'Invalid ACL: the user, group and other entries are required.');
    }
    if (defaults.size > 0 && !defaults.has(who)) defaults.set(who, bits);
  }
  store(inode, withMask(access), withMask(defaults));
}

/** REMOVEACL: the group's own bits take the place of the mask in the mode. */
export function removeAcl(inode: Inode): void {
  const access = accessGrants(inode);
  access.delete(MASK);
  store(inode, access, new Map());
}

/** Gives a new inode its parent's default ACL, cut down to the mode that it was created with. */
export function inheritAcl(inode: Inode, parent: Inode): void {
  const defaults = grantsOf(parent.acl, DEFAULT);
  if (defaults.size === 0) return;
  const access = new Map(defaults);
  [OTHER, access.has(MASK) ? MASK : GROUP, OWNER].forEach((who, digit) => {
    access.set(who, (access.get(who) ?? 0) & (inode.mode >> (3 * digit)));
  });
  store(inode, access, inode.children ? defaults : new Map());
}

/** Whether the mode and the ACL give this user all of `wanted`. */
export function permits(inode: Inode, user: string, groups: readonly string[], wanted: number): boolean {
  const grants = accessGrants(inode);
  const covers = (who: string, mask = 7): boolean => ((grants.get(who) ?? 0) & mask & wanted) === wanted;
  if (user === inode.owner) return covers(OWNER);
  if (grants.has(OWNER + user)) return covers(OWNER + user, grants.get(MASK));
  const matches = groups.flatMap((group) => (group === inode.group ? [GROUP, GROUP + group] : [GROUP + group]));
  const held = matches.filter((who) => grants.has(who));
  return held.length > 0 ? held.some((who) => covers(who, grants.get(MASK))) : covers(OTHER);
}
