import { hash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { KB } from '../support/units.ts';
import { DamageError, namesIn, readIfPresent, writeWhole } from './files.ts';

const NAME_LENGTH = 24;
const SUFFIX = '.json.gz';
/** Large enough for most chunks to pass through zlib's thread in one turn. */
const BUFFER_SIZE = 256 * KB;

/** Immutable gzipped JSON documents, each named by the hash of its content. */
export class Chunks {
  constructor(private readonly dir: string) {}

  async read<T>(name: string): Promise<T> {
    const file = join(this.dir, name + SUFFIX);
    const packed = await readIfPresent(file);
    const bytes = packed && (await promisify(gunzip)(packed, { chunkSize: BUFFER_SIZE }).catch(() => undefined));
    if (!bytes?.length) {
      throw new DamageError(
        `${file} is ${packed ? 'damaged' : 'missing'}; run "impala-ops scan" to mend the inventory`,
      );
    }
    return JSON.parse(bytes.toString());
  }

  /** Gives the chunk's name. One of `intact`, which are known to be stored, is not written again. */
  async write(document: unknown, intact: readonly string[] = []): Promise<string> {
    const bytes = Buffer.from(JSON.stringify(document));
    const name = hash('sha256', bytes).slice(0, NAME_LENGTH);
    if (!intact.includes(name)) {
      const packed = await promisify(gzip)(bytes, { level: constants.Z_BEST_SPEED, chunkSize: BUFFER_SIZE });
      await writeWhole(join(this.dir, name + SUFFIX), packed);
    }
    return name;
  }

  /** Also clears away what a killed scan left. */
  async keepOnly(names: readonly string[]): Promise<void> {
    const kept = new Set(names.map((name) => name + SUFFIX));
    for (const file of await namesIn(this.dir)) if (!kept.has(file)) await rm(join(this.dir, file), { force: true });
  }
}
