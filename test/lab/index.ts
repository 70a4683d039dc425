export type { EngineName } from './engines.ts';
export { grow, growImage, readTruth, totalOf } from './grow/index.ts';
export type { GrowOptions, TableTruth } from './grow/warehouse.ts';
export { Lab, type LabOptions } from './lab.ts';
export { listens, run } from './process.ts';
export type { SchemaVersion } from './schemas.ts';
export { SecureLab } from './secure.ts';
export { ensurePackages } from './software.ts';
