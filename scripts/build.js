// Compiles src, then writes oclif's manifest, with which a run loads only the command that it needs.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Plugin, settings } from '@oclif/core';
import writeFileAtomic from 'write-file-atomic';

const root = fileURLToPath(new URL('..', import.meta.url));
const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
execFileSync(process.execPath, [tsc, '--noCheck', '--incremental', '--tsBuildInfoFile', 'dist/.tsbuildinfo'], {
  cwd: root,
  stdio: 'inherit',
});

settings.enableAutoTranspile = false;
const plugin = new Plugin({ root, type: 'core', isRoot: true, ignoreManifest: true });
await plugin.load();
await writeFileAtomic(`${root}oclif.manifest.json`, JSON.stringify(plugin.manifest));
