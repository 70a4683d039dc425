import type { Setting } from './setting.ts';

export const connectionSettings = {} as const satisfies Record<string, Setting>;
