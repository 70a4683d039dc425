import { execFileSync } from 'node:child_process';

/** Commands are tested through the real binary, so it is built first. */
export default function build() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
}
