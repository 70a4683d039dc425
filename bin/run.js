#!/usr/bin/env node
import { run, settings } from '@oclif/core';

// The commands are compiled already, so oclif need not look for a TypeScript loader.
settings.enableAutoTranspile = false;

// A reader that goes away, as in `2>&1 | head`, must not end a run in the middle of a swap. oclif's own listener throws.
process.stderr.on('error', () => {});
process.stdout.removeAllListeners('error').on('error', (error) => {
  if (error.code === 'EPIPE') return;
  process.stderr.write(`Error: Cannot write the output: ${error.message}\n`);
  process.once('exit', () => {
    process.exitCode = 1;
  });
});

const typed = process.argv.slice(2);
const args = typed[0] === 'help' ? [...typed.slice(1), '--help'] : typed;
// BaseCommand reports its own errors, so one that gets here is about the arguments.
await run(args, import.meta.url).catch(async (error) => {
  const { reportUnknownCommand } = await import('../dist/cli/unknown-command.js');
  await reportUnknownCommand(error, args);
});
