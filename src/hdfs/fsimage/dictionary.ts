import { damaged } from './damage.ts';
import type { ImageFile } from './image-file.ts';
import { Message } from './protobuf.ts';
import { forEachMessage } from './region.ts';

const STRING_TABLE = { maskBits: 2 };
const STRING = { id: 1, text: 2 };
const POLICIES = 1;
const POLICY = { name: 1, id: 4 };
const SNAPSHOTTABLE_DIRECTORIES = 2;

/** An image names only the erasure coding policies that a site added. */
const BUILT_IN_POLICIES: [number, string][] = [
  [1, 'RS-6-3-1024k'],
  [2, 'RS-3-2-1024k'],
  [3, 'RS-LEGACY-6-3-1024k'],
  [4, 'XOR-2-1-1024k'],
  [5, 'RS-10-4-1024k'],
];

/** Later releases number each kind of string separately, and put the kind in the top bits of the id. */
const STRING_KIND = { user: 1, group: 2, attribute: 3 };

export type Names = ReadonlyMap<number, string>;

/** What the numbers in an inode stand for. */
export interface Dictionary {
  readonly users: Names;
  readonly groups: Names;
  readonly attributes: Names;
  readonly ecPolicies: Names;
  readonly snapshottable: ReadonlySet<number>;
}

function namesOfKind([header, ...entries]: Message[], kind: number): Names {
  const maskBits = (header ?? damaged('it has no table of names')).number(STRING_TABLE.maskBits);
  const base = maskBits ? kind * 2 ** (32 - maskBits) : 0;
  return new Map(entries.map((entry) => [(entry.number(STRING.id) ?? 0) - base, entry.text(STRING.text) ?? '']));
}

async function readPolicies(image: ImageFile): Promise<Names> {
  const names = new Map(BUILT_IN_POLICIES);
  const [section] = await image.messages('ERASURE_CODING');
  for (const policy of section?.messages(POLICIES) ?? []) {
    const name = policy.text(POLICY.name);
    if (name) names.set(policy.number(POLICY.id) ?? 0, name);
  }
  return names;
}

/** The section's first message lists the directories. The snapshots that follow are no part of the live view. */
async function readSnapshottable(image: ImageFile): Promise<Set<number>> {
  let ids: number[] | undefined;
  await forEachMessage(await image.section('SNAPSHOT'), (pbf, end) => {
    ids ??= Message.at(pbf, end).numbers(SNAPSHOTTABLE_DIRECTORIES);
  });
  return new Set(ids);
}

export async function readDictionary(image: ImageFile): Promise<Dictionary> {
  const strings = await image.messages('STRING_TABLE');
  return {
    users: namesOfKind(strings, STRING_KIND.user),
    groups: namesOfKind(strings, STRING_KIND.group),
    attributes: namesOfKind(strings, STRING_KIND.attribute),
    ecPolicies: await readPolicies(image),
    snapshottable: await readSnapshottable(image),
  };
}
