import type { Finding } from '../../model/report.ts';
import { plural } from '../../support/units.ts';
import { HostIndex, someNames } from '../host-name.ts';
import { limitBytes } from '../memory.ts';
import type { Group } from '../roles-file.ts';
import type { Inspected, Observed } from './observe.ts';

/** Cloudera Manager keeps the keytab in a folder of its own, and spells out _HOST. The roles show in /backends. */
const NOT_COMPARED = ['keytab_file', 'be_principal', 'is_coordinator', 'is_executor'];

function finding(what: string, details: readonly string[], remedy: string): Finding[] {
  if (details.length === 0) return [];
  return [
    {
      rule: 'role-drift',
      severity: 'warning',
      message: `${what}: ${someNames(details)}`,
      consequence: 'The cluster is not the one that was reviewed, so its sizing and its balancer may no longer fit',
      remedy,
      evidence: { count: details.length, details },
    },
  ];
}

export function roleDrift({ roles, daemons, coordinators }: Observed): Finding[] {
  if (!roles) return [];
  const planned = roles.groups.flatMap((group) => group.hosts.map((name) => ({ name, group })));
  const index = new HostIndex(planned);
  const matches = daemons.map((daemon) => ({
    daemon,
    plan: index.find(daemon.name)[0] ?? index.find(daemon.address ?? '')[0],
  }));
  const running = new Set(matches.map(({ plan }) => plan));

  const wrong = matches.flatMap(({ daemon, plan }) =>
    plan && plan.group.role !== daemon.role ? [`${daemon.name} (${daemon.role}, not ${plan.group.role})`] : [],
  );
  const unplanned = matches.filter(({ plan }) => !plan).map(({ daemon }) => daemon.name);
  const absent = planned.filter((plan) => !running.has(plan)).map(({ name }) => name);
  const flags = coordinators.flatMap((daemon) => flagDrift(daemon, index.find(daemon.name)[0]?.group));
  return [
    ...finding(
      `${plural(wrong.length, 'daemon has', 'daemons have')} another role than in roles.json`,
      wrong,
      'Move each to its rendered group, and restart it',
    ),
    ...finding(
      `${plural(unplanned.length, 'daemon is', 'daemons are')} not in roles.json`,
      unplanned,
      'Add them to the hosts, and render again into the same folder, which keeps the coordinators',
    ),
    ...finding(
      `${plural(absent.length, 'host')} of roles.json ${absent.length > 1 ? 'run' : 'runs'} no daemon`,
      absent,
      'Start those daemons, or take them out of the hosts and render again',
    ),
    ...finding(
      'Flags differ from roles.json',
      flags,
      'Apply the rendered flags and restart, or render again to match the cluster',
    ),
  ];
}

/** The second stage is optional, so only the first is compared. */
function flagDrift({ name, flags }: Inspected, group: Group | undefined): string[] {
  if (group?.role !== 'coordinator') return [];
  const meaning = (flag: string, value: string | undefined): unknown =>
    flag === 'mem_limit' ? limitBytes(value, group.memory) : value;
  return Object.entries(group.stages[0].flags)
    .filter(
      ([flag, value]) =>
        !NOT_COMPARED.includes(flag) && flag in flags && meaning(flag, flags[flag]) !== meaning(flag, value),
    )
    .map(([flag, value]) => `${name} has ${flag}=${flags[flag]}, not ${value}`);
}
