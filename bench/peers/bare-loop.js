// The limit for a scan by listing: one request for each location, and nothing done but adding up.
// Arguments: URL USER PATHS_FILE CONNECTIONS DEPTH. Prints: files, bytes.
import { readFileSync } from 'node:fs';
import { Pool } from 'undici';

const [url, user, pathsFile, connections, depth] = process.argv.slice(2);
const pool = new Pool(url, { connections: Number(connections), pipelining: Number(depth) });
const paths = readFileSync(pathsFile, 'utf8').trimEnd().split('\n').values();
let files = 0;
let bytes = 0;

async function work() {
  for (const location of paths) {
    const path = `/webhdfs/v1${location}?op=LISTSTATUS&user.name=${user}`;
    const { body } = await pool.request({ method: 'GET', path, blocking: false });
    for (const { length } of (await body.json()).FileStatuses.FileStatus) {
      files++;
      bytes += length;
    }
  }
}

await Promise.all(Array.from({ length: connections * depth }, work));
await pool.close();
console.log(files, bytes);
