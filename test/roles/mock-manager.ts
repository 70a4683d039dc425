import { text } from 'node:stream/consumers';
import { GB } from '../../src/support/units.ts';
import { nodeName, serve } from './fixtures.ts';

type Values = Record<string, string>;
export interface Group {
  roleType: string;
  base: boolean;
  config: Values;
}

export const BASE = 'impala-IMPALAD-BASE';
export const CATALOG = 'impala-CATALOGSERVER-BASE';
export const VALVE = 'impalad_cmd_args_safety_valve';
export const CATALOG_VALVE = 'catalogd_cmd_args_safety_valve';
export const SERVICE_PATH = '/clusters/Cluster%201/services/impala';
export const LOGIN = { user: 'viewer', password: 'p4ss-word' };

const KEYS: Record<string, string[]> = {
  IMPALAD: [
    VALVE,
    'impalad_specialization',
    'impalad_memory_limit',
    'impalad_embedded_jvm_heapsize',
    'impalad_idle_query_timeout',
    'impalad_idle_session_timeout',
    'impalad_load_balancer',
    'impala_hdfs_site_conf_safety_valve',
    'hs2_port',
    'scratch_dirs',
    'log_dir',
    'webserver_htpassword_password',
  ],
  CATALOGSERVER: [CATALOG_VALVE, 'catalogd_embedded_jvm_heapsize'],
};

const itemsOf = (values: Values) => ({ items: Object.entries(values).map(([name, value]) => ({ name, value })) });

/**
 * A Cloudera Manager by the rules of its API documentation: a PUT merges by key, null erases a key, a value is
 * replaced whole, a new group inherits nothing, and only an empty group that is not a base group can be deleted.
 */
export class MockManager {
  groups: Record<string, Group> = {
    [BASE]: {
      roleType: 'IMPALAD',
      base: true,
      config: { scratch_dirs: '/data/1,/data/2', [VALVE]: '# tuned\n--fe_service_threads=256' },
    },
    [CATALOG]: {
      roleType: 'CATALOGSERVER',
      base: true,
      config: { [CATALOG_VALVE]: '-load_catalog_in_background=false' },
    },
  };
  roles: Record<string, { type: string; host: number; group: string; config: Values }> = {
    catalogd: { type: 'CATALOGSERVER', host: 0, group: CATALOG, config: {} },
  };
  /** Gigabytes, by host number. Host 0 runs catalogd. */
  memory = [64];
  withoutDataNode: number[] = [];
  hdfsConfig: Values = {};
  serviceConfig: Values = {};
  requests: string[] = [];

  constructor(
    daemons: number,
    readonly release = '7.1.1',
  ) {
    for (let added = 0; added < daemons; added++) this.addDaemon();
  }

  addDaemon(gigabytes = 256) {
    const host = this.memory.push(gigabytes) - 1;
    this.roles[`impalad-${host}`] = { type: 'IMPALAD', host, group: BASE, config: {} };
  }

  snapshot() {
    return structuredClone({ groups: this.groups, roles: this.roles });
  }

  /** What the daemon on this host would start with. */
  configOn(name: string) {
    const role = Object.values(this.roles).find(({ host }) => nodeName(host) === name)!;
    return { ...this.groups[role.group]!.config, ...role.config };
  }

  deployment() {
    const hosts = this.memory.map((gigabytes, host) => ({
      hostId: `id-${host}`,
      hostname: nodeName(host),
      rackId: `/rack${host % 3}`,
      numCores: 32,
      totalPhysMemBytes: gigabytes * GB,
    }));
    const impala = {
      name: 'impala',
      type: 'IMPALA',
      config: itemsOf(this.serviceConfig),
      roles: Object.entries(this.roles).map(([name, { type, host, group, config }]) => ({
        name,
        type,
        hostRef: { hostId: `id-${host}` },
        roleConfigGroupRef: { roleConfigGroupName: group },
        config: itemsOf(config),
      })),
      roleConfigGroups: Object.entries(this.groups).map(([name, group]) => ({
        name,
        ...group,
        config: itemsOf(group.config),
      })),
    };
    const datanodes = hosts
      .filter((_, host) => host > 0 && !this.withoutDataNode.includes(host))
      .map(({ hostId }) => ({ name: `datanode-${hostId}`, type: 'DATANODE', hostRef: { hostId } }));
    const hdfs = { name: 'hdfs', type: 'HDFS', config: itemsOf(this.hdfsConfig), roles: datanodes };
    return {
      hosts,
      clusters: [{ name: 'Cluster 1', services: [impala, hdfs] }],
      versionInfo: { version: this.release },
      managerSettings: itemsOf({ SECURITY_REALM: 'EXAMPLE.COM' }),
    };
  }

  /** Answers a call below the Impala service, or gives undefined for "not found". */
  call(method: string, path: string, body?: any): unknown {
    const [kind, name = '', part] = path.split('/').slice(1).map(decodeURIComponent);
    const group = kind === 'roleConfigGroups' ? this.groups[name] : undefined;
    const role = kind === 'roles' ? this.roles[name] : undefined;
    if (method === 'POST' && path === '/commands/restart') return { id: 7, active: true };
    if (method === 'POST' && path === '/roleConfigGroups') {
      for (const { name, roleType, base, config } of body.items) {
        if (base || this.groups[name]) throw new Error(`${name} cannot be created`);
        this.groups[name] = { roleType, base, config: this.merged({}, config, roleType) };
      }
      return body;
    }
    if (method === 'PUT' && (path === '/roleConfigGroups/roles' || (group && part === 'roles'))) {
      for (const moved of body.items) this.roles[moved]!.group = group ? name : BASE;
      return body;
    }
    if (method === 'DELETE' && group) {
      if (group.base || Object.values(this.roles).some((each) => each.group === name))
        throw new Error(`${name} is in use`);
      delete this.groups[name];
      return {};
    }
    const owner = group ?? role;
    if (!owner || part !== 'config') return undefined;
    const roleType = group?.roleType ?? role!.type;
    if (method === 'PUT') owner.config = this.merged(owner.config, body, roleType);
    return { items: this.keys(roleType).map((key) => ({ name: key, value: owner.config[key] })) };
  }

  serve() {
    return serve(async (request, response) => {
      const { method = '', url = '', headers } = request;
      this.requests.push(`${method} ${url}`);
      const body = await text(request);
      if (headers.authorization !== `Basic ${btoa(`${LOGIN.user}:${LOGIN.password}`)}`)
        return void response.writeHead(401).end();
      if (url === '/api/version') return void response.end('v41');
      try {
        const answer = this.route(method, url.replace(/^\/api\/v41|\?.*/g, ''), body && JSON.parse(body));
        response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}, null, 1));
      } catch (error) {
        response.writeHead(400).end(JSON.stringify({ message: String(error) }));
      }
    });
  }

  private route(method: string, path: string, body: unknown) {
    const { hosts, clusters } = this.deployment();
    const bare = (items: any[]) => ({
      items: items.map(({ config, roles, roleConfigGroups, services, ...rest }) => rest),
    });
    const services: any[] = clusters[0]!.services;
    const pages: Record<string, unknown> = {
      '/hosts': { items: hosts },
      '/clusters': bare(clusters),
      '/clusters/Cluster%201/services': bare(services),
      [`${SERVICE_PATH}/roleConfigGroups`]: bare(services[0].roleConfigGroups),
      '/commands/7': { id: 7, active: false, success: true },
    };
    for (const { name, config, roles } of services) {
      pages[`/clusters/Cluster%201/services/${name}/config`] = config;
      pages[`/clusters/Cluster%201/services/${name}/roles`] = bare(roles);
    }
    return (method === 'GET' && pages[path]) || this.call(method, path.replace(SERVICE_PATH, ''), body);
  }

  private keys(roleType: string) {
    return KEYS[roleType]!.filter((key) => key !== 'impalad_specialization' || !this.release.startsWith('5.'));
  }

  private merged(config: Values, { items }: { items: { name: string; value: unknown }[] }, roleType: string) {
    const result = { ...config };
    for (const { name, value } of items) {
      if (!this.keys(roleType).includes(name)) throw new Error(`Unknown configuration attribute ${name}`);
      if (value === null) delete result[name];
      else if (typeof value === 'string') result[name] = value;
      else throw new Error(`${name} is not a string`);
    }
    return result;
  }
}
