export type { EngineName } from './engines.ts';
export { Lab, type LabOptions } from './lab.ts';
export { listens, run } from './process.ts';
export type { SchemaVersion } from './schemas.ts';
export { ensurePackages } from './software.ts';
