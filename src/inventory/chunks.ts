import { hash, randomUUID } from 'node:crypto';
import { closeSync, fsync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { constants, gunzipSync, gzipSync } from 'node:zlib';
import { codeOf } from '../model/errors.ts';
import { KB } from '../support/units.ts';
import { DamageError, namesIn } from './files.ts';

const NAME_LENGTH = 24;
const SUFFIX = '.json.gz';
/** Large enough for most chunks to pass through zlib in one turn. */
const BUFFER_SIZE = 256 * KB;

/** Immutable gzipped JSON documents, each named by the hash of its content. */
export class Chunks {
  constructor(private readonly dir: string) {}

  /** It blocks, because handing so little work to a thread costs more than the work. */
  async read<T>(name: string): Promise<T> {
    const file = join(this.dir, name + SUFFIX);
    try {
      return JSON.parse(gunzipSync(readFileSync(file), { chunkSize: BUFFER_SIZE }).toString());
    } catch (error) {
      const code = codeOf(error);
      if (code !== undefined && code !== 'ENOENT' && !code.startsWith('Z_')) throw error;
      const state = code === 'ENOENT' ? 'missing' : 'damaged';
      throw new DamageError(`${file} is ${state}; run "impala-ops scan" to mend the inventory`);
    }
  }

  /** Gives the chunk's name. One of `intact`, which are known to be stored, is not written again. */
  async write(document: unknown, intact: readonly string[] = []): Promise<string> {
    const bytes = Buffer.from(JSON.stringify(document));
    const name = hash('sha256', bytes).slice(0, NAME_LENGTH);
    if (!intact.includes(name))
      await this.store(name, gzipSync(bytes, { level: constants.Z_BEST_SPEED, chunkSize: BUFFER_SIZE }));
    return name;
  }

  /** Also clears away what a killed scan left. */
  async keepOnly(names: readonly string[]): Promise<void> {
    const kept = new Set(names.map((name) => name + SUFFIX));
    for (const file of await namesIn(this.dir)) if (!kept.has(file)) rmSync(join(this.dir, file), { force: true });
  }

  /** Only the wait for the disk goes to a thread. A scan writes thousands, and each hand-over costs more than a call. */
  private async store(name: string, packed: Buffer): Promise<void> {
    mkdirSync(this.dir, { recursive: true });
    const draft = join(this.dir, `${name}.${randomUUID()}`);
    const descriptor = openSync(draft, 'w');
    try {
      writeFileSync(descriptor, packed);
      await promisify(fsync)(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, join(this.dir, name + SUFFIX));
  }
}
