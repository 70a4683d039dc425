import type { Setting } from './setting.ts';

export const reportingSettings = {} as const satisfies Record<string, Setting>;
