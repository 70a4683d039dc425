import { z } from 'zod';
import { type Config, REDACTED } from './service.ts';

const SECRET_KEY = /password|passwd|secret/i;

function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** A misspelt type would silently leave a daemon out. */
const roleType = z.string().regex(/^[A-Z0-9_-]+$/, 'must be a role type such as IMPALAD');

const configItem = z.object({
  name: z.string(),
  value: z.union([z.string(), z.number(), z.boolean()]).nullish(),
  sensitive: z.boolean().nullish(),
});

/** Secrets are dropped as they are read, so that none can reach a file. */
const config = z
  .object({ items: list(configItem) })
  .nullish()
  .transform(
    (given): Config =>
      Object.fromEntries(
        (given?.items ?? []).flatMap(({ name, value, sensitive }) => {
          if (value === undefined || value === null) return [];
          const secret = sensitive || SECRET_KEY.test(name) || String(value).includes(REDACTED);
          return [[name, secret ? REDACTED : String(value)]];
        }),
      ),
  );

export const apiHost = z.object({
  hostId: z.string().nullish(),
  hostname: z.string(),
  rackId: z.string().nullish(),
  numCores: z.coerce.number().nullish(),
  totalPhysMemBytes: z.coerce.number().nullish(),
  commissionState: z.string().nullish(),
  maintenanceMode: z.boolean().nullish(),
  clusterRef: z.object({ clusterName: z.string() }).nullish(),
  roleRefs: list(z.object({ clusterName: z.string().nullish(), roleName: z.string() })),
});

const apiService = z.object({
  name: z.string(),
  type: z.string(),
  config,
  roles: list(
    z.object({
      name: z.string(),
      type: roleType,
      hostRef: z.object({ hostId: z.string() }),
      roleConfigGroupRef: z.object({ roleConfigGroupName: z.string() }).nullish(),
      config,
    }),
  ),
  roleConfigGroups: list(
    z.object({
      name: z.string(),
      displayName: z.string().nullish(),
      roleType,
      base: z.boolean().nullish(),
      config,
    }),
  ),
});

export const apiDeployment = z.object({
  hosts: z.array(apiHost),
  clusters: z.array(z.object({ name: z.string(), displayName: z.string().nullish(), services: list(apiService) })),
  versionInfo: z.object({ version: z.string() }).nullish(),
  managerSettings: config,
});

export type ApiHost = z.output<typeof apiHost>;
export type ApiDeployment = z.output<typeof apiDeployment>;
