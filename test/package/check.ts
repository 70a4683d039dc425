// Installs the package outside the checkout, from `npm pack` and from a git URL, and runs its demo.
// Run it with `npx tsx test/package/check.ts`. The git URL gives the last commit, not the working tree.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { TOUR } from '../../src/demo/tour.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'impala-ops-package-'));

function run(cwd: string, program: string, ...args: string[]) {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

function check(name: string, source: string) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  run(project, 'npm', 'install', '--engine-strict', '--no-audit', '--no-fund', '--prefer-offline', source);
  const started = performance.now();
  const output = run(project, join(project, 'node_modules/.bin/impala-ops'), 'demo');
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  assert.match(output, /medium_data\.tv_data/);
  for (const { out } of TOUR) assert.ok(existsSync(join(project, 'impala-ops-demo', out)), `The demo wrote no ${out}`);
  console.log(`Installed from ${name}: the demo ran in ${seconds} s`);
}

try {
  run(root, 'npm', 'pack', '--silent', '--pack-destination', scratch);
  check('tarball', join(scratch, readdirSync(scratch)[0]!));
  check('git', `git+${pathToFileURL(root).href}#${run(root, 'git', 'rev-parse', 'HEAD').trim()}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
