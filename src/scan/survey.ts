import { type Filesystem, type Hdfs, RemoteError } from '../hdfs/filesystem.ts';
import { OpsError } from '../model/errors.ts';
import type { Listing } from '../model/listing.ts';
import type { TableDefinition } from '../model/table.ts';
import { keepsFiles } from '../model/table-kind.ts';
import { Directory } from './directory.ts';
import { Earlier } from './earlier.ts';
import { type Exploration, Explorer } from './explorer.ts';
import type { Image } from './image.ts';
import type { LastScan } from './last-scan.ts';
import { verify } from './verify.ts';

/** From this many locations, listing their parent and checking it costs less than listing each. */
const MIN_SIBLINGS = 8;
/** Unless the parent is mostly other people's. */
const MAX_CHILDREN_FOR_EACH_SIBLING = 100;
/** The entries in a page of a listing. Below this, listing a location costs no more than asking if it has changed. */
const PAGE = 1000;

export interface SurveyOptions extends Exploration {
  readonly hdfs: Hdfs;
  /** Of the default filesystem. */
  readonly image: Image;
}

interface Tree {
  readonly root: Directory;
  readonly locations: Directory[];
}

/** Reads from HDFS every directory that belongs to one table. */
export class Survey {
  readonly tableDirectory: Directory | undefined;
  /** For each partition, its directory or why it has none. */
  readonly places: readonly (Directory | Listing)[];
  private readonly trees = new Map<Filesystem, Tree>();
  private readonly tableTree: Tree | undefined;
  private readonly tablePrefix: string;
  private repeated = false;

  constructor(
    table: TableDefinition,
    private readonly last: LastScan | undefined,
    private readonly options: SurveyOptions,
  ) {
    const place = table.location !== null && keepsFiles(table.kind) ? options.hdfs.resolve(table.location) : undefined;
    if (place && 'path' in place) {
      this.tableTree = this.treeOf(place.filesystem);
      this.tableDirectory = this.tableTree.root.plan(place.path);
      this.tableDirectory.isTableDirectory = true;
    }
    this.tablePrefix = `${table.location}/`;
    this.places = table.partitions.map(({ location }, index) => this.place(location, last?.partitions[index]?.listing));
  }

  get roots(): Directory[] {
    return [...this.trees.values()].map(({ root }) => root);
  }

  /** Whether one of the table's locations is another, or lies in another. */
  get overlaps(): boolean {
    const nested = (location: Directory): boolean => location.above(({ isLocation }) => isLocation) !== undefined;
    return this.repeated || [...this.trees.values()].some(({ locations }) => locations.some(nested));
  }

  async run(): Promise<void> {
    const { hdfs, image } = this.options;
    for (const [filesystem, { root, locations }] of this.trees) {
      const earlier = new Earlier(this.last?.stamped ?? [], filesystem === hdfs.primary ? image : {});
      const explorer = new Explorer(filesystem, earlier, this.options);
      let starts = await startingPoints(explorer, root);
      for (; starts.length > 0; starts = leftOver(locations)) await visit(explorer, starts);
    }
  }

  private treeOf(filesystem: Filesystem): Tree {
    const tree = this.trees.get(filesystem) ?? { root: new Directory(undefined, '', true), locations: [] };
    this.trees.set(filesystem, tree);
    return tree;
  }

  private place(location: string | null, before: Listing | undefined): Directory | Listing {
    if (location === null) return { state: 'missing' };
    if (this.tableTree && this.tableDirectory && location.startsWith(this.tablePrefix)) {
      return this.claim(this.tableTree, this.tableDirectory.plan(location, this.tablePrefix.length), before);
    }
    const place = this.options.hdfs.resolve(location);
    if ('outOfScope' in place) return { state: 'out-of-scope', reason: place.outOfScope };
    const tree = this.treeOf(place.filesystem);
    return this.claim(tree, tree.root.plan(place.path), before);
  }

  private claim(tree: Tree, directory: Directory, before: Listing | undefined): Directory {
    if (directory.isLocation) this.repeated = true;
    else tree.locations.push(directory);
    directory.isLocation = true;
    directory.before = before;
    return directory;
  }
}

/** The outermost directories that are worth listing: the table's, its locations, and the parents of many of those. */
async function startingPoints(explorer: Explorer, directory: Directory): Promise<Directory[]> {
  if (directory.isTableDirectory || directory.isLocation) return [directory];
  const children = [...(directory.children?.values() ?? [])];
  if (children.length >= MIN_SIBLINGS) {
    const status = await explorer.attempt(() => explorer.filesystem.status(directory.path));
    const size = status instanceof OpsError ? undefined : status?.childrenNum;
    if (size !== undefined && size <= children.length * MAX_CHILDREN_FOR_EACH_SIBLING) return [directory];
  }
  const starts: Directory[][] = [];
  for (const child of children) starts.push(await startingPoints(explorer, child));
  return starts.flat();
}

async function visit(explorer: Explorer, starts: readonly Directory[]): Promise<void> {
  const { workers } = explorer.options;
  await workers.forEach(starts.filter(mayBeLarge), (location) => explorer.sight(location));
  await explorer.explore(starts.filter(({ recalled }) => !recalled));
  await workers.forEach(starts, (start) => verify(explorer, start));
}

function mayBeLarge({ isLocation, before, parent }: Directory): boolean {
  const small = before && (before.state !== 'read' || before.lengths.length < PAGE);
  return isLocation && !small && parent?.state !== 'read';
}

/**
 * The outermost locations that no listing has shown, and that must be asked for by name: one may be a file, lie below
 * a directory that cannot be listed, or have been absent for a moment while it was replaced. The rest are missing.
 */
function leftOver(locations: readonly Directory[]): Directory[] {
  const starts: Directory[] = [];
  for (const location of locations) {
    if (location.state !== 'unseen') continue;
    const nearest = location.above(({ state, isLocation }) => state !== 'unseen' || isLocation);
    if (nearest?.state === 'unseen') continue;
    const stillAbsent = location.before?.state === 'missing' && nearest?.state === 'read' && nearest.files === 0;
    if (nearest?.state === 'missing' || stillAbsent) location.state = 'missing';
    // A refusal may concern that directory alone. A server that kept failing would only fail for each of these too.
    else if (nearest?.failure && !(nearest.failure instanceof RemoteError)) location.fail(nearest.failure);
    else starts.push(location);
  }
  const undecided = starts.length === 0 && locations.some(({ state }) => state === 'unseen');
  return undecided ? leftOver(locations) : starts;
}
