import { baseName, isWithin, joinPath, parentOf } from '../../model/location.ts';
import { EXECUTE, READ, removeAcl, replaceAcl, WRITE } from './acl.ts';
import type { Call, Operation } from './call.ts';
import { Refusal } from './inode.ts';
import type { Attributes } from './namespace.ts';

const STORAGE_POLICIES: Readonly<Record<string, number>> = {
  PROVIDED: 1,
  COLD: 2,
  WARM: 5,
  HOT: 7,
  ONE_SSD: 10,
  ALL_SSD: 12,
  ALL_NVDIMM: 14,
  LAZY_PERSIST: 15,
};

function required({ parameters }: Call, name: string): string {
  const value = parameters[name];
  if (!value) throw new Refusal('IllegalArgumentException', `Required param ${name} is null or empty`);
  return value;
}

function newAttributes({ user, parameters: { permission } }: Call): Attributes {
  return { owner: user, ...(permission && { mode: Number.parseInt(permission, 8) }) };
}

function create(call: Call): void {
  const { caller, namespace, path, parameters } = call;
  caller.mayCreate(path);
  const existing = namespace.find(path);
  if (existing && parameters.overwrite !== 'true') {
    throw new Refusal('FileAlreadyExistsException', `${path} for client 127.0.0.1 already exists`);
  }
  if (existing) caller.need(existing, WRITE);
  const file = namespace.write(path, call.body, newAttributes(call));
  if (parameters.replication) file.replication = Number(parameters.replication);
}

/** The plain form moves the source into a directory that exists, and reports most failures as `false`. */
function renamePlainly({ caller, namespace, path }: Call, destination: string): boolean {
  const target = caller.find(destination)?.children ? joinPath(destination, baseName(path)) : destination;
  const source = caller.find(path);
  if (!source) return false;
  caller.mayRemove(source);
  caller.mayCreate(target);
  if (target === path) return true;
  if (isWithin(target, path) || namespace.find(target) || !namespace.find(parentOf(target))) return false;
  namespace.rename(path, target);
  return true;
}

function rename(call: Call): unknown {
  const { caller, namespace, path, parameters } = call;
  const destination = joinPath(required(call, 'destination'));
  if (call.behaviour.httpFs || !parameters.renameoptions) return { boolean: renamePlainly(call, destination) };
  const source = caller.get(path);
  caller.mayRemove(source);
  caller.mayCreate(destination);
  const existing = namespace.find(destination);
  if (existing && !existing.children !== !source.children) {
    throw new Refusal('IOException', `Source ${path} and destination ${destination} must both be directories`);
  }
  if (existing && existing !== source && /overwrite/i.test(parameters.renameoptions)) {
    if (existing.children?.size) throw new Refusal('IOException', `rename destination is not empty: ${destination}`);
    namespace.delete(destination);
  }
  return namespace.rename(path, destination);
}

function remove({ caller, namespace, path, parameters }: Call): unknown {
  const root = caller.find(path);
  if (root) caller.mayRemove(root);
  for (const inode of root?.subtree() ?? []) if (inode.children?.size) caller.need(inode, READ | WRITE | EXECUTE);
  if (root?.children?.size && parameters.recursive !== 'true') {
    throw new Refusal('PathIsNotEmptyDirectoryException', `\`${path} is non empty': Directory is not empty`);
  }
  return { boolean: namespace.delete(path) };
}

function setOwner({ caller, path, parameters: { owner, group } }: Call): void {
  const inode = caller.owned(path);
  if (!caller.isSuperuser) {
    if (owner && owner !== caller.user) caller.deny(`User ${caller.user} is not a super user`);
    if (group && !caller.groups.includes(group)) caller.deny(`User ${caller.user} does not belong to ${group}`);
  }
  inode.owner = owner || inode.owner;
  inode.group = group || inode.group;
}

function setXattr(call: Call): void {
  const inode = call.caller.get(call.path, WRITE);
  const name = required(call, 'xattr.name');
  if (!required(call, 'flag').includes(name in inode.xattrs ? 'REPLACE' : 'CREATE')) {
    throw new Refusal('IOException', `XAttr: ${name} does not allow that flag`);
  }
  const value = call.parameters['xattr.value'] ?? '';
  inode.xattrs = { ...inode.xattrs, [name]: /^0x/i.test(value) ? value : `0x${Buffer.from(value).toString('hex')}` };
}

const PUTS: Readonly<Record<string, Operation>> = {
  CREATE: create,
  MKDIRS: (call) => {
    if (!call.namespace.find(call.path)) call.caller.mayCreate(call.path);
    call.namespace.mkdirs(call.path, newAttributes(call));
    return { boolean: true };
  },
  RENAME: rename,
  SETOWNER: setOwner,
  SETPERMISSION: (call) => {
    call.caller.owned(call.path).mode = Number.parseInt(required(call, 'permission'), 8);
  },
  SETACL: (call) => replaceAcl(call.caller.owned(call.path), required(call, 'aclspec').split(',')),
  REMOVEACL: ({ caller, path }) => removeAcl(caller.owned(path)),
  SETTIMES: ({ caller, path, parameters }) => {
    const inode = caller.get(path, WRITE);
    const time = Number(parameters.modificationtime ?? -1);
    if (time >= 0) inode.modificationTime = time;
  },
  SETREPLICATION: (call) => {
    const inode = call.caller.find(call.path);
    if (!inode || inode.children) return { boolean: false };
    call.caller.need(inode, WRITE);
    inode.replication = Number(required(call, 'replication'));
    return { boolean: true };
  },
  SETSTORAGEPOLICY: (call) => {
    const id = STORAGE_POLICIES[required(call, 'storagepolicy').toUpperCase()];
    if (id === undefined) throw new Refusal('HadoopIllegalArgumentException', 'Cannot find that storage policy');
    call.caller.get(call.path, WRITE).storagePolicy = id;
  },
  SETXATTR: setXattr,
};

/** The operations that change the namespace, by HTTP method. */
export const WRITES: Readonly<Record<string, Readonly<Record<string, Operation>>>> = {
  PUT: PUTS,
  POST: {
    UNSETSTORAGEPOLICY: ({ caller, path }) => {
      caller.get(path, WRITE).storagePolicy = 0;
    },
    APPEND: ({ caller, namespace, path, body }) => namespace.append(caller.get(path, WRITE).path, body),
  },
  DELETE: { DELETE: remove },
};
