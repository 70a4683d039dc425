import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeSite } from '../lab/hadoop.ts';
import { type Lab, listens, run } from '../lab/index.ts';
import { ensureJars, JAVA_8 } from '../lab/software.ts';

export const KNOX_PASSWORD = 'knox-password';

const PACKAGE = 'org.apache.knox.gateway';
const FOLDERS = [
  'conf/topologies',
  'conf/descriptors',
  'conf/shared-providers',
  'conf/META-INF/services',
  'data/applications',
];

function topology(user: string, backend: string) {
  const provider = (role: string, name: string, parameters = '') =>
    `<provider><role>${role}</role><name>${name}</name><enabled>true</enabled>${parameters}</provider>`;
  const login = `<param name="users.${user}" value="${KNOX_PASSWORD}"/><param name="urls./**" value="authcBasic"/>`;
  return `<topology>
    <gateway>${provider('authentication', 'ShiroProvider', login)}${provider('identity-assertion', 'Default')}</gateway>
    <service><role>WEBHDFS</role><url>${backend}/webhdfs</url></service>
  </topology>`;
}

/** Apache Knox, as the lab's daemon `knox`, with one topology for each WebHDFS server. */
export async function startKnox(lab: Lab, backends: Record<string, string>) {
  const jars = await ensureJars('knox', new URL('knox.pom.xml', import.meta.url));
  const home = join(lab.run, 'knox');
  const port = lab.ports.http + 1;
  for (const folder of FOLDERS) mkdirSync(join(home, folder), { recursive: true });
  writeSite(join(home, 'conf/gateway-site.xml'), { 'gateway.host': '127.0.0.1', 'gateway.port': port });
  // Knox's release archive, which Maven Central lacks, has this registration and the unpacked service definitions.
  const services = `${PACKAGE}.services`;
  writeFileSync(join(home, `conf/META-INF/services/${services}.GatewayServices`), `${services}.DefaultGatewayServices`);
  const definitions = readdirSync(jars).find((jar) => jar.startsWith('gateway-service-definitions'))!;
  await run(['jar', 'xf', join(jars, definitions), 'services/webhdfs'], { cwd: join(home, 'data') });
  for (const [name, backend] of Object.entries(backends)) {
    writeFileSync(join(home, `conf/topologies/${name}.xml`), topology(lab.user, backend));
  }

  const java = [
    JAVA_8,
    '-Xmx512m',
    '-XX:TieredStopAtLevel=1',
    `-DGATEWAY_HOME=${home}`,
    '-cp',
    `${home}/conf:${jars}/*`,
  ];
  await run([...java, `${PACKAGE}.util.KnoxCLI`, 'create-master', '--master', 'lab-master'], { cwd: home });
  const argv = [...java, `${PACKAGE}.GatewayServer`];
  await lab.layout.daemons.start({ name: 'knox', argv, port, ready: () => listens(port) });

  // It makes itself a certificate at the first start.
  const caFile = join(home, 'certificate.pem');
  writeFileSync(caFile, await run(['openssl', 's_client', '-connect', `127.0.0.1:${port}`], { input: '' }));
  return { url: `https://localhost:${port}/gateway`, caFile };
}
