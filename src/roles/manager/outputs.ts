import { basename } from 'node:path/posix';
import { shellWord } from '../../support/escape.ts';
import { renderTemplate } from '../../support/templates.ts';
import { jsonOutput, type Output } from '../folder.ts';
import { type Call, type Check, groupPath, type Script, scriptsFor } from './calls.ts';
import { consoleSteps } from './console-steps.ts';
import { ASSUMED_GROUPS, type Staged } from './stages.ts';

const FOLDER = 'cloudera-manager';
/** Payloads repeat whole safety valves, and sites keep keys in those. */
const PRIVATE = 0o600;
const EXECUTABLE = 0o755;

/** A script, with the names of its files. */
interface Numbered {
  readonly checks: readonly (Check & { readonly file: string })[];
  readonly calls: readonly (Call & { readonly file: string | undefined })[];
}

/** How fill.jq completes one file, from the config at `path` or else from the service's daemons. */
interface Fill {
  readonly kind: 'copy' | 'set' | 'restore' | 'check' | 'move';
  readonly file: string;
  readonly path?: string;
}

export function managerOutputs(staged: Staged): Output[] {
  const scripts = scriptsFor(staged);
  return [
    { path: `${FOLDER}/console.md`, content: renderTemplate('roles/console.md', consoleSteps(staged)) },
    ...(staged.known ? [] : [{ path: `${FOLDER}/fill.jq`, content: renderTemplate('roles/fill.jq', {}) }]),
    ...Object.keys(scripts).flatMap((name) => scriptOutputs(name, scripts, staged)),
  ];
}

function numbered({ checks, calls }: Script = { checks: [], calls: [] }): Numbered {
  return {
    checks: checks.map((check, at) => ({ ...check, file: `check-${at + 1}.json` })),
    calls: calls.map((call, at) => ({ ...call, file: call.body && `call-${at + 1}.json` })),
  };
}

function scriptOutputs(name: string, scripts: Readonly<Record<string, Script>>, staged: Staged): Output[] {
  const [today] = staged.states;
  const action = basename(name);
  const script = numbered(scripts[name]);
  const looksUp = !staged.known && action === 'apply';
  // Values that are read just before they are sent need no check.
  const checks = looksUp ? [] : script.checks;
  const content = renderTemplate('roles/send.sh', {
    action,
    known: staged.known,
    servicePath: `/clusters/${encodeURIComponent(today.cluster)}/services/${encodeURIComponent(today.name)}`,
    checks,
    calls: script.calls,
    assumedGroups: ASSUMED_GROUPS,
    shellWord,
    ...(looksUp && lookUp(script, numbered(scripts[name.replace('apply', 'rollback')]), staged)),
  });
  const payload = (file: string, value: unknown): Output => ({
    ...jsonOutput(`${FOLDER}/${name}/${file}`, value),
    mode: PRIVATE,
  });
  return [
    { path: `${FOLDER}/${name}.sh`, content, mode: EXECUTABLE },
    ...checks.map(({ file, accepted }) => payload(file, accepted)),
    ...script.calls.flatMap(({ file, body }) => (file ? [payload(file, body)] : [])),
  ];
}

/** What apply.sh must look up when the service was only assumed: it completes its own files and its rollback's. */
function lookUp(apply: Numbered, rollback: Numbered, { states: [today, , last] }: Staged): object {
  const fillsOf = (folder: string, { calls }: Numbered, edit: Fill['kind']): Fill[] =>
    calls.flatMap(({ method, path, file: name }): Fill[] => {
      if (!name) return [];
      const file = `${folder}/${name}`;
      if (method === 'POST') return [{ kind: 'copy', file, path: `${groupPath(ASSUMED_GROUPS.IMPALAD)}/config` }];
      return [path.endsWith('/config') ? { kind: edit, file, path } : { kind: 'move', file }];
    });
  return {
    daemons: today.roles.length,
    isSplit: !apply.calls.some(({ method }) => method === 'POST'),
    keys: [...new Set(last.groups.flatMap(({ config }) => Object.keys(config)))],
    fills: [
      ...fillsOf('apply', apply, 'set'),
      ...fillsOf('rollback', rollback, 'restore'),
      ...rollback.checks.map(({ file, path }): Fill => ({ kind: 'check', file: `rollback/${file}`, path })),
    ],
  };
}
