#!/usr/bin/env node
import { execute, settings } from '@oclif/core';

// The commands are compiled already, so oclif need not look for a TypeScript loader.
settings.enableAutoTranspile = false;
await execute({ dir: import.meta.url });
