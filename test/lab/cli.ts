import { spawnSync } from 'node:child_process';
import { HADOOP_CLASSES, hadoopJava, LIGHT_JVM } from './hadoop.ts';
import { Lab } from './lab.ts';
import { childEnvironment, shellQuote } from './process.ts';

type Command = (...args: string[]) => unknown;

const lab = new Lab();

function printVariables(env: Record<string, string>): void {
  for (const [name, value] of Object.entries(env)) console.log(`export ${name}=${shellQuote(value)}`);
}

/** A real client, on this terminal. */
function client([program = '', ...connection]: string[]): Command {
  return (...args) => {
    const result = spawnSync(program, [...connection, ...args], { stdio: 'inherit', env: childEnvironment() });
    if (result.error) throw result.error;
    process.exitCode = result.status ?? 1;
  };
}

const java = hadoopJava(lab.conf, ...LIGHT_JVM);

const commands: Record<string, Command> = {
  up: (...parts) => lab.up({ engines: parts.includes('engines') }),
  down: () => lab.down(),
  reset: () => lab.reset(),
  env: () => printVariables(lab.env),
  sql: client(lab.mariadb.command()),
  dfs: client([...java, HADOOP_CLASSES.dfs]),
  dfsadmin: client([...java, HADOOP_CLASSES.dfsadmin]),
  oiv: client([...java, HADOOP_CLASSES.oiv]),
  java: client(java),
  beeline: client(lab.engineCommand('hive')),
  'spark-sql': client(lab.engineCommand('spark')),
  'impala-shell': client(lab.engineCommand('impala')),
};

const [name = '', ...args] = process.argv.slice(2);
const command = commands[name];
if (command) await command(...args);
else {
  console.error(`Usage: npm run lab -- ${Object.keys(commands).join('|')}\nSee docs/lab.md.`);
  process.exitCode = 2;
}
