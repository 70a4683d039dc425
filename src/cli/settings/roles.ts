import type { Setting } from './setting.ts';

export const rolesSettings = {} as const satisfies Record<string, Setting>;
