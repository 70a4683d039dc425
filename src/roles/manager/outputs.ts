import { basename } from 'node:path/posix';
import { renderTemplate } from '../../support/templates.ts';
import { jsonOutput, type Output } from '../folder.ts';
import { changedKeys, creation, editsBetween, type Script, scriptsFor } from './calls.ts';
import { LABELS } from './config.ts';
import { type Config, groupNamed, type ManagedService } from './service.ts';
import type { Staged } from './stages.ts';

const FOLDER = 'cloudera-manager';
/** Payloads repeat whole safety valves, and sites keep keys in those. */
const PRIVATE = 0o600;
const EXECUTABLE = 0o755;

/**
 * Without the service's state there are no role names to move, and no settings to carry over. The console can copy
 * a group by itself, so its steps are complete even then.
 */
export function managerOutputs(staged: Staged): Output[] {
  const [today, first] = staged.states;
  const steps = { path: `${FOLDER}/console.md`, content: renderTemplate('roles/console.md', consoleSteps(staged)) };
  if (!staged.known) return [steps, jsonOutput(`${FOLDER}/new-groups.json`, creation(today, first)[0]?.body)];
  return [steps, ...Object.entries(scriptsFor(staged)).flatMap(([name, script]) => scriptOutputs(name, script, today))];
}

function scriptOutputs(name: string, { checks, calls }: Script, service: ManagedService): Output[] {
  const action = basename(name);
  const numberedChecks = checks.map((check, at) => ({ ...check, file: `check-${at + 1}.json` }));
  const numberedCalls = calls.map((call, at) => ({ ...call, file: call.body && `call-${at + 1}.json` }));
  const content = renderTemplate('roles/send.sh', {
    action,
    servicePath: `/clusters/${encodeURIComponent(service.cluster)}/services/${encodeURIComponent(service.name)}`,
    checks: numberedChecks,
    calls: numberedCalls,
  });
  const payload = (file: string, value: unknown): Output => ({
    ...jsonOutput(`${FOLDER}/${name}/${file}`, value),
    mode: PRIVATE,
  });
  return [
    { path: `${FOLDER}/${name}.sh`, content, mode: EXECUTABLE },
    ...numberedChecks.map(({ file, accepted }) => payload(file, accepted)),
    ...numberedCalls.flatMap(({ file, body }) => (file ? [payload(file, body)] : [])),
  ];
}

interface FieldChange {
  readonly label: string;
  readonly key: string;
  readonly isValve: boolean;
  /** Values, or lines of a safety valve. Lines that stay are not shown: they may hold secrets. */
  readonly removed: readonly string[];
  readonly added: readonly string[];
}

function fieldChanges(before: Config, after: Config): FieldChange[] {
  return changedKeys(before, after).map((key) => {
    const [old = [], wanted = []] = [before[key], after[key]].map((value) => value?.split(/\r?\n/).filter(Boolean));
    return {
      label: LABELS[key] ?? key,
      key,
      isValve: key.endsWith('_safety_valve'),
      removed: old.filter((line) => !wanted.includes(line)),
      added: wanted.filter((line) => !old.includes(line)),
    };
  });
}

function consoleSteps({ states: [today, first, second], placements, known }: Staged): object {
  const edits = (from: ManagedService, to: ManagedService): object[] =>
    editsBetween(from, to).map(({ kind, name, before, after }) => ({
      kind,
      name: kind === 'group' ? groupNamed(to, name)?.displayName : to.roles.find((role) => role.name === name)?.host,
      fields: fieldChanges(before, after),
    }));
  const copies = placements.flatMap(({ name, copyOf, group }) => {
    if (!copyOf) return [];
    const fields = fieldChanges(copyOf.config, groupNamed(first, name)?.config ?? {});
    return [{ name, source: copyOf.displayName, hosts: group.hosts, fields }];
  });
  return { known, copies, firstEdits: edits(today, first), secondEdits: edits(first, second) };
}
